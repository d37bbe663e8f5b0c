// Which lines of each text are selected, which stand around them, and when a text has told all that is asked.
#pragma once

#include <deque>

#include "printer.hpp"
#include "summary.hpp"

namespace headrace::cli {

// What a text's bytes have shown so far.
struct Nuls {
  // The offset of the first.
  std::optional<std::int64_t> first;
  // Whether those at its start fall as in UTF-16.
  bool look_like_utf16 = false;

  // As grep does, it looks this far ahead.
  static constexpr std::int64_t telling_bytes = 32 << 10;
  void judge(std::string_view start);
};

class LineSelector {
 public:
  LineSelector(const CommonArguments& common, const MatchArguments& arguments, const RuleSet& rules,
               bool names_files);

  // `member` is empty, or the text's path in that archive.
  void start_text(const std::string& path, const std::string& member);
  // A matched line may have no rules, where a match has run on into it. Returns whether more is wanted.
  bool take(const LineBatch& batch, const Nuls& nuls);
  void end_text(const Nuls& nuls);
  void flush() { printer_.flush(); }
  void finish(Json summary);

  const MatchTotals& totals() const { return totals_; }
  // With -q.
  bool has_its_answer() const { return arguments_.is_silent && totals_.selected_lines > 0; }
  // What was said of the last text whose encoding is in doubt.
  const std::string& doubt() const { return doubt_; }

 private:
  // It outlives its batch.
  struct KeptLine {
    explicit KeptLine(const PrintedLine& line);
    PrintedLine view() const { return {number, text, rules, span_offsets, spans.data()}; }

    std::int64_t number;
    std::string text;
    std::vector<std::int32_t> rules;
    std::vector<std::int64_t> span_offsets;
    std::vector<Span> spans;
  };

  void count(const LineBatch& batch);
  void take_every_line(const LineBatch& batch);
  PrintedLine line_of(const LineBatch& batch, const MatchedLine& matched);
  void select(const PrintedLine& line);
  void pass_over(const PrintedLine& line);
  bool is_full() const { return selected_ >= most_lines_; }

  const CommonArguments& common_;
  const MatchArguments& arguments_;
  MatchPrinter printer_;
  bool names_files_;
  bool minds_nuls_;
  bool spans_lines_;
  MatchTotals totals_;
  std::vector<std::int64_t> lines_by_rule_;
  std::string doubt_;

  // Of the present text.
  std::string name_;
  std::int64_t bytes_ = 0;
  std::int64_t selected_ = 0;
  std::int64_t most_lines_ = 0;
  // Within the batch: where lines start to count as binary, and where the matches so far end.
  const char* binary_from_ = nullptr;
  std::int64_t covered_until_ = 0;
  bool has_withheld_ = false;
  std::int64_t context_left_ = 0;
  std::deque<KeptLine> lines_before_;
};

// Such as "logs.zip:monday/server.log".
std::string name_of_text(std::string file, const std::string& member);

}  // namespace headrace::cli
