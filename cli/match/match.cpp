// `headrace match`: rules in, files through the matcher, and a summary out.
#include <algorithm>
#include <csignal>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "../overwriting.hpp"
#include "../start.hpp"
#include "base/stopwatch.hpp"
#include "io/input_file.hpp"
#include "io/output.hpp"
#include "io/texts.hpp"
#include "match/rule_set_data.hpp"
#include "printer.hpp"

namespace headrace::cli {
namespace {

// A CPU thread matches a byte in about the time that it streams this many.
constexpr double traffic_per_byte = 100;
// As many as fill a GPU's bus from the page cache. The CPU's threads are better spent on matching.
constexpr int gpu_reading_threads = 8;

void require_sense(const MatchArguments& arguments) {
  const int sources = int{!arguments.patterns.empty()} + int{arguments.rules_file.has_value()} +
                      int{arguments.saved_rules.has_value()};
  if (sources != 1) throw InputError("give the rules in one way: -e PATTERN, -f RULES or --db FILE");
  const auto has_break = [](const std::string& pattern) { return pattern.find('\n') != std::string::npos; };
  if (!arguments.splits_at_nul && std::ranges::any_of(arguments.patterns, has_break))
    throw InputError(
        "a pattern holds a line break, which no line does; give each rule its own -e, or use -f");
  if ((arguments.inverts || arguments.counts_lines) && arguments.output != MatchOutput::lines)
    throw InputError("-v and -c go only with --output lines");
  if (arguments.saved_rules && (arguments.rule_options.ignore_case || arguments.rule_options.literal))
    throw InputError(
        "saved rules keep the -i and -F that they were compiled with; leave those out with --db");
  if ((arguments.rules_file == "-" || arguments.saved_rules == "-") &&
      std::ranges::count(arguments.files, "-") > 0)
    throw InputError("standard input cannot hold both the rules and the text; name a FILE");
}

void require_places_to_write(const CommonArguments& common, const MatchArguments& arguments) {
  Inputs inputs = {arguments.rules_file, arguments.saved_rules};
  refuse_overwriting("-", inputs);
  if (!arguments.save) return;
  const std::string& path = *arguments.save;
  if (path == "-" && (common.json || !arguments.files.empty()))
    throw InputError("--save - takes standard output, so it goes with neither --json nor a FILE");
  inputs.insert(inputs.end(), arguments.files.begin(), arguments.files.end());
  refuse_overwriting(path, inputs);
  io::refuse_other_kind(path, match::saved_magic, "a saved rule set");
  io::refuse_other_format(path, {".hrdb", ".db", ".bin"}, "rules", ".hrdb");
}

// A pipe's length is unknown, and counts as nothing.
Context context_for(const CommonArguments& common, const std::vector<std::string>& files) {
  double bytes = 0;
  for (const std::string& path : files) {
    if (const auto status = status_of_input(path)) bytes += static_cast<double>(status->st_size);
  }
  Context context = start_device(common, [&] {
    return Context(
        {.device = common.device, .threads = common.threads, .expected_traffic = traffic_per_byte * bytes});
  });
  if (context.parts() > 1) throw InputError("match runs on one device");
  return context;
}

class MatchRun {
 public:
  MatchRun(const CommonArguments& common, const MatchArguments& arguments, const Context& context,
           const RuleSet& rules)
      : common_(common),
        arguments_(arguments),
        context_(context),
        rules_(rules),
        printer_(arguments, rules, common.json) {}

  ExitStatus run(double compile_seconds) {
    Stopwatch stopwatch;
    if (!arguments_.files.empty()) scan_files();
    doubt_no_match();
    const MatchSummary summary = {context_, rules_, printer_.totals(), compile_seconds, stopwatch.lap()};
    const bool has_matched = printer_.totals().selected_lines > 0;
    Json object = {{"status", failure_                   ? "error"
                              : arguments_.files.empty() ? "saved"
                              : has_matched              ? "matched"
                                                         : "no_match"}};
    if (failure_) object["message"] = failure_->second;
    if (common_.json) object.update(with_start(summary.as_json()));
    printer_.finish(std::move(object));
    if (arguments_.shows_summary) print_summary(summary.as_text(), true);
    if (failure_) return failure_->first;
    return has_matched || arguments_.files.empty() ? success : answer_is_no;
  }

 private:
  // As grep does, it goes on after a file that it cannot read.
  void scan_files() {
    const bool first_only =
        arguments_.output == MatchOutput::lines || arguments_.output == MatchOutput::first;
    Matcher matcher(context_, rules_, {.memory = arguments_.rule_options.memory, .first_only = first_only});
    for (const std::string& path : arguments_.files) {
      try {
        scan_file(matcher, path);
      } catch (const InputError& error) {
        note_failure(bad_input, error.what());
      } catch (const std::exception& error) {
        return note_failure(machine_failed, error.what());
      }
    }
  }

  void scan_file(Matcher& matcher, const std::string& path) {
    if (is_written_by("-", path))
      throw InputError(fmt::format("{}: it is also the output", io::input_name(path)));
    const io::TextOptions options = {
        .is_utf8 = rules_.is_utf8(),
        .splits_at_nul = arguments_.splits_at_nul,
        .threads = context_.is_gpu() ? std::min(gpu_reading_threads, context_.threads()) : 1};
    const bool shares_terminal = printer_.lists_lines() && isatty(STDOUT_FILENO) != 0;
    ProgressBar progress("matching", common_.quiet || shares_terminal || !status_of_input(path));
    io::for_each_text(path, options, [&](io::Text& text) { scan_text(matcher, path, text, progress); });
  }

  void scan_text(Matcher& matcher, const std::string& path, io::Text& text, ProgressBar& progress) {
    const std::string name = name_of_text(io::input_name(path), text.member());
    printer_.start_file(path, text.member());
    std::int64_t lines = 0;
    try {
      matcher.scan_stream([&](std::span<char> buffer) { return text.read_some(buffer); },
                          [&](const LineBatch& batch) {
                            printer_.take(batch);
                            lines += batch.lines;
                            progress.update(text.fraction_read());
                          },
                          arguments_.delimiter());
    } catch (const RecordTooLong& error) {
      throw InputError(fmt::format("{}, line {}: {}", name, lines + 1, error.what()));
    }
    const bool is_binary = text.has_nul() && rules_.is_utf8() && !arguments_.splits_at_nul;
    if (is_binary || arguments_.counts_lines) progress.hide();
    printer_.end_file(is_binary);
    if (!is_binary) return;
    binary_ =
        name +
        ": it has NUL bytes, so it is binary or unmarked UTF-16; convert it to UTF-8, or pass --bytes or -z";
    if (!common_.quiet) print_message(binary_);
  }

  // "No line matches" may be the wrong answer for text in an unknown encoding.
  void doubt_no_match() {
    if (binary_.empty() || failure_ || printer_.totals().matched_lines > 0) return;
    if (common_.quiet) print_message(binary_);
    failure_ = {bad_input, binary_};
  }

  void note_failure(ExitStatus status, const char* message) {
    print_message(message);
    if (!failure_ || status > failure_->first) failure_ = {status, message};
  }

  const CommonArguments& common_;
  const MatchArguments& arguments_;
  const Context& context_;
  const RuleSet& rules_;
  MatchPrinter printer_;
  // What was said of the last text with NUL bytes.
  std::string binary_;
  std::optional<std::pair<ExitStatus, std::string>> failure_;
};

}  // namespace

ExitStatus run_match(const CommonArguments& common, MatchArguments arguments) {
  if (arguments.files.empty() && !arguments.save) arguments.files = {"-"};
  require_sense(arguments);
  require_places_to_write(common, arguments);
  const Context context = context_for(common, arguments.files);
  Stopwatch stopwatch;
  const RuleSet rules = rules_for(common, arguments);
  const double compile_seconds = stopwatch.lap();
  if (arguments.save) io::write_file(*arguments.save, [&](const io::Write& write) { write(rules.save()); });
  // Nothing is left to clean up, so a reader that has had enough ends it quietly, as it ends grep.
  std::signal(SIGPIPE, SIG_DFL);
  return MatchRun(common, arguments, context, rules).run(compile_seconds);
}

}  // namespace headrace::cli
