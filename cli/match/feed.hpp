// Takes the files through the matcher. A large text or a pipe goes as a stream. Small ones are read side by
// side and scanned together, since each alone would leave most threads idle.
#pragma once

#include "io/texts.hpp"
#include "paths.hpp"
#include "selector.hpp"
#include "whole_text.hpp"

namespace headrace::cli {

class TextFeed {
 public:
  struct Callbacks {
    std::function<void(const std::string& message)> on_bad_file;
    // Ends the process, where nothing more is wanted and a pipe would keep it waiting.
    std::function<void()> leave;
  };

  TextFeed(const CommonArguments& common, const MatchArguments& arguments, const Context& context,
           const RuleSet& rules, LineSelector& selector, Callbacks callbacks);

  void run(std::span<const TextPath> paths);

 private:
  struct HeldText {
    const TextPath* path;
    std::string member;
    HostArray<char> bytes;
    std::int64_t lines = 0;
    Nuls nuls;

    std::string_view text() const { return {bytes.data(), bytes.size()}; }
  };
  struct Enough : std::exception {};

  bool is_small(const TextPath& path) const;
  // Returns whether that was all of it.
  bool read_start(io::Text& text, std::int64_t most_bytes, HeldText& held) const;
  void read_together(std::span<const TextPath> paths);
  void read_alone(const TextPath& path);
  void stream(io::Text& text, const HeldText& start);
  void hold(HeldText text);
  void scan_held();
  void scan_held_lines(std::span<const HeldText> texts);
  void scan_held_wholes(WholeText& whole, std::span<const HeldText> texts);
  void report(const std::string& fault);

  const MatchArguments& arguments_;
  const Context& context_;
  LineSelector& selector_;
  Callbacks callbacks_;
  Matcher matcher_;
  io::TextOptions text_options_;
  std::optional<WholeText> whole_;
  std::int64_t most_held_bytes_;
  std::int64_t most_small_bytes_;
  ProgressBar progress_;
  double all_bytes_ = 0;
  double done_bytes_ = 0;
  const TextPath* last_path_ = nullptr;

  std::vector<HeldText> held_;
  std::int64_t held_bytes_ = 0;
  HostArray<char> joined_;
};

}  // namespace headrace::cli
