#include "selector.hpp"

#include <nlohmann/json.hpp>

#include "runtime/descriptions.hpp"

namespace headrace::cli {

std::string name_of_text(std::string file, const std::string& member) {
  return member.empty() ? std::move(file) : file + ':' + printable(member);
}

// There, nearly all fall on every other byte, and one follows or leads each line break.
void Nuls::judge(std::string_view start) {
  start = start.substr(0, 4096);
  std::int64_t by_parity[2] = {};
  for (std::size_t i = 0; i < start.size(); ++i) by_parity[i % 2] += start[i] == '\0' ? 1 : 0;
  const auto [fewer, more] = std::minmax(by_parity[0], by_parity[1]);
  const auto has = [&](char one, char next) {
    return start.find(std::string{one, next}) != std::string_view::npos;
  };
  look_like_utf16 = more > 16 * fewer &&
                    (3 * more > std::ssize(start) || (more > 1 && (has('\n', '\0') || has('\0', '\n'))));
}

LineSelector::KeptLine::KeptLine(const PrintedLine& line)
    : number(line.number), text(line.text), rules(line.rules.begin(), line.rules.end()) {
  for (const std::int64_t offset : line.span_offsets)
    span_offsets.push_back(offset - line.span_offsets.front());
  if (!span_offsets.empty())
    spans.assign(line.spans + line.span_offsets.front(), line.spans + line.span_offsets.back());
}

LineSelector::LineSelector(const CommonArguments& common, const MatchArguments& arguments,
                           const RuleSet& rules, bool names_files)
    : common_(common),
      arguments_(arguments),
      printer_(arguments, rules, common.json),
      names_files_(names_files),
      minds_nuls_((rules.is_utf8() || arguments.skips_binary) && !arguments.splits_at_nul &&
                  !arguments.takes_binary_as_text),
      spans_lines_(rules.options().multi_line),
      lines_by_rule_(arguments.output == MatchOutput::counts && !arguments.needs_one_line() ? rules.size()
                                                                                            : 0) {}

void LineSelector::start_text(const std::string& path, const std::string& member) {
  name_ = name_of_text(path == "-" ? "(standard input)" : path, member);
  printer_.start_text(name_, arguments_.names_files.value_or(names_files_ || !member.empty()));
  bytes_ = selected_ = context_left_ = 0;
  most_lines_ =
      std::min(arguments_.most_lines.value_or(INT64_MAX), arguments_.needs_one_line() ? 1 : INT64_MAX);
  has_withheld_ = false;
  lines_before_.clear();
}

bool LineSelector::take(const LineBatch& batch, const Nuls& nuls) {
  const std::int64_t first_nul = !minds_nuls_ || !nuls.first         ? INT64_MAX
                                 : *nuls.first < Nuls::telling_bytes ? 0
                                                                     : *nuls.first;
  if (first_nul == 0 && arguments_.skips_binary) return false;
  binary_from_ = batch.text.data() + std::clamp<std::int64_t>(first_nul - bytes_, 0, std::ssize(batch.text));
  bytes_ += std::ssize(batch.text);
  covered_until_ = 0;
  totals_.bytes += std::ssize(batch.text);
  totals_.lines += batch.lines;
  totals_.matched_lines += std::ssize(batch.matched);
  if (arguments_.inverts || (arguments_.has_context() && arguments_.lists_lines())) {
    take_every_line(batch);
  } else if (!arguments_.lists_lines() && most_lines_ == INT64_MAX && !arguments_.skips_binary) {
    count(batch);
  } else {
    for (auto matched = batch.matched.begin(); matched != batch.matched.end() && !is_full(); ++matched)
      select(line_of(batch, *matched));
  }
  return !is_full() || context_left_ > 0;
}

void LineSelector::count(const LineBatch& batch) {
  selected_ += std::ssize(batch.matched);
  totals_.selected_lines += std::ssize(batch.matched);
  if (lines_by_rule_.empty() || batch.matched.empty()) return;
  const std::int64_t first = batch.matched.front().rules_begin;
  for (const std::int32_t rule : batch.rules.subspan(first, batch.matched.back().rules_end - first))
    ++lines_by_rule_[rule];
}

void LineSelector::take_every_line(const LineBatch& batch) {
  auto matched = batch.matched.begin();
  std::size_t begin = 0;
  for (std::int64_t number = 0; number < batch.lines && (!is_full() || context_left_ > 0); ++number) {
    const bool is_matched = matched != batch.matched.end() && matched->line == number;
    const std::size_t end =
        is_matched ? matched->end
                   : std::min(batch.text.find(arguments_.delimiter(), begin), batch.text.size() - 1) + 1;
    const PrintedLine line =
        is_matched ? line_of(batch, *matched++)
                   : PrintedLine{batch.first_line + number, batch.text.substr(begin, end - begin)};
    is_matched != arguments_.inverts && !is_full() ? select(line) : pass_over(line);
    begin = end;
  }
}

PrintedLine LineSelector::line_of(const LineBatch& batch, const MatchedLine& matched) {
  const std::int64_t count = matched.rules_end - matched.rules_begin;
  PrintedLine line = {batch.first_line + matched.line,
                      batch.text.substr(matched.begin, matched.end - matched.begin),
                      batch.rules.subspan(matched.rules_begin, count)};
  if (batch.span_offsets.empty()) return line;
  line.span_offsets = batch.span_offsets.subspan(matched.rules_begin, count + 1);
  line.spans = batch.spans.data();
  if (!spans_lines_) return line;
  line.covered = covered_until_ - matched.begin;
  for (std::int64_t i = line.span_offsets.front(); i < line.span_offsets.back(); ++i)
    covered_until_ = std::max(covered_until_, matched.begin + line.spans[i].end);
  return line;
}

void LineSelector::select(const PrintedLine& line) {
  const bool is_binary = line.text.data() + line.text.size() > binary_from_;
  const bool prints_text =
      arguments_.lists_lines() && arguments_.output == MatchOutput::lines && !common_.json;
  if (is_binary && (prints_text || arguments_.skips_binary)) {
    most_lines_ = context_left_ = 0;
    if (arguments_.skips_binary) return;
    has_withheld_ = true;
  }
  ++selected_;
  ++totals_.selected_lines;
  for (std::size_t i = 0; i < line.rules.size() && !lines_by_rule_.empty(); ++i)
    ++lines_by_rule_[line.rules[i]];
  if (has_withheld_ || !arguments_.lists_lines()) return;
  for (; !lines_before_.empty(); lines_before_.pop_front())
    printer_.print_context(lines_before_.front().view());
  printer_.print_selected(line);
  context_left_ = arguments_.context_after();
}

void LineSelector::pass_over(const PrintedLine& line) {
  if (line.text.data() + line.text.size() > binary_from_) context_left_ = 0;
  if (context_left_ > 0) {
    --context_left_;
    // As in grep, a line past -m's count is not marked.
    printer_.print_context(arguments_.inverts ? line : PrintedLine{line.number, line.text});
  } else if (arguments_.context_before() > 0) {
    lines_before_.emplace_back(line);
    if (std::ssize(lines_before_) > arguments_.context_before()) lines_before_.pop_front();
  }
}

void LineSelector::finish(Json summary) { printer_.finish(std::move(summary), lines_by_rule_); }

void LineSelector::end_text(const Nuls& nuls) {
  const bool is_binary = minds_nuls_ && nuls.first;
  printer_.end_text(selected_, is_binary);
  const bool is_in_doubt = is_binary && nuls.look_like_utf16 && !arguments_.skips_binary;
  if (has_withheld_ || is_in_doubt) printer_.flush();
  if (has_withheld_) print_message(name_ + ": binary file matches");
  if (!is_in_doubt) return;
  doubt_ =
      name_ +
      ": it has NUL bytes, so it is binary or unmarked UTF-16; convert it to UTF-8, or pass --bytes or -z";
  if (!common_.quiet) print_message(doubt_);
}

}  // namespace headrace::cli
