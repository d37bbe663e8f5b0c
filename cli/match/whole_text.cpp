#include "whole_text.hpp"

#include <algorithm>

namespace headrace::cli {

void WholeText::append_record(std::string_view text, HostArray<char>& records) const {
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, rules_.is_utf8() ? text.find("\r\n") : text.size());
    records.resize(records.size() + piece.size());
    piece.copy(records.data() + records.size() - piece.size(), piece.size());
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
}

std::int64_t WholeText::in_text(std::int64_t in_record) const {
  return in_record + (std::ranges::lower_bound(dropped_, in_record) - dropped_.begin());
}

void WholeText::collect(std::string_view text, const Matches& matches, std::int64_t record) {
  dropped_.clear();
  for (auto at = text.find("\r\n"); rules_.is_utf8() && at != std::string_view::npos;
       at = text.find("\r\n", at + 2))
    dropped_.push_back(static_cast<std::int64_t>(at - dropped_.size()));
  found_.clear();
  for (std::int64_t pair = matches.offsets[record]; pair < matches.offsets[record + 1]; ++pair) {
    const std::int32_t rule = matches.rules[pair];
    if (widths_[rule] == 0) widths_[rule] = 1 + std::ssize(rules_.group_names(rule));
    for (std::int64_t at = matches.span_offsets[pair]; at < matches.span_offsets[pair + 1];
         at += widths_[rule])
      found_.push_back(
          {in_text(matches.spans[at].begin), rule, std::span(matches.spans).subspan(at, widths_[rule])});
  }
  std::ranges::sort(found_, {}, &Found::begin);
}

LineBatch WholeText::lines_of(std::string_view text, std::int64_t lines, const Matches& matches,
                              std::int64_t record) {
  if (matches.offsets[record] == matches.offsets[record + 1]) return {.text = text, .lines = lines};
  collect(text, matches, record);
  matched_.clear();
  line_rules_.clear();
  span_offsets_.assign(1, 0);
  spans_.clear();
  auto next = found_.begin();
  for (std::int64_t line = 0, begin = 0, covered = 0;
       line < lines && (next != found_.end() || covered > begin); ++line) {
    const auto line_break = static_cast<std::int64_t>(std::min(text.find('\n', begin), text.size()));
    const std::int64_t end = std::min(line_break + 1, std::ssize(text));
    const auto last =
        std::find_if(next, found_.end(), [&](const Found& one) { return one.begin > line_break; });
    const bool is_matched = covered > begin || next != last;
    const std::int64_t first_rule = std::ssize(line_rules_);
    std::ranges::sort(next, last, {}, [](const Found& one) { return std::pair(one.rule, one.begin); });
    for (; next != last; ++next) {
      if (std::ssize(line_rules_) == first_rule || line_rules_.back() != next->rule) {
        line_rules_.push_back(next->rule);
        span_offsets_.emplace_back();
      }
      for (const Span span : next->spans)
        spans_.push_back(span.begin < 0 ? span
                                        : Span{in_text(span.begin) - begin, in_text(span.end) - begin});
      span_offsets_.back() = std::ssize(spans_);
      covered = std::max(covered, in_text(next->spans[0].end));
    }
    if (is_matched) matched_.push_back({line, begin, end, first_rule, std::ssize(line_rules_)});
    begin = end;
  }
  return {text, 0, lines, matched_, line_rules_, span_offsets_, spans_};
}

}  // namespace headrace::cli
