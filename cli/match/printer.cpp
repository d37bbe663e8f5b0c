#include "printer.hpp"

#include <ranges>

#include <nlohmann/json.hpp>

#include "json_text.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::cli {
namespace {

constexpr std::size_t most_pending_bytes = 64 << 10;

// grep's.
constexpr std::string_view match_colour = "01;31";
constexpr std::string_view name_colour = "35";
constexpr std::string_view number_colour = "32";
constexpr std::string_view separator_colour = "36";

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json label_of(const RuleSet& rules, std::int32_t rule) {
  return rules.name(rule).empty() ? Json(rule + 1) : Json(rules.name(rule));
}

std::string_view text_of(const PrintedLine& line, Span span) {
  return {line.text.data() + span.begin, line.text.data() + span.end};
}

}  // namespace

MatchPrinter::MatchPrinter(const MatchArguments& arguments, const RuleSet& rules, bool is_json)
    : arguments_(arguments),
      rules_(rules),
      is_json_(is_json),
      ending_(match::LineEnding::of(arguments.delimiter(), rules.is_utf8())),
      group_names_(rules.size()) {
  for (std::int32_t rule = 0; rule < rules.size(); ++rule) {
    labels_.push_back(rules.name(rule).empty() ? std::to_string(rule + 1)
                      : is_json                ? json_text(rules.name(rule))
                                               : printable(std::string(rules.name(rule))));
  }
}

void MatchPrinter::start_text(const std::string& name, bool shows_name) {
  name_ = name;
  shows_name_ = shows_name;
  next_line_.reset();
  if (is_json_) json_item_start_ = fmt::format(R"({{"file":{},"line":)", json_text(name));
}

void MatchPrinter::print_selected(const PrintedLine& line) {
  if (arguments_.output == MatchOutput::matches) return put_matches(line);
  if (arguments_.output != MatchOutput::lines) return put_rules(line);
  if (!is_json_) return put_line(line, ':');
  open_json_item(line.number);
  put(R"(,"text":)");
  put_quoted(record_of(line.text));
  put('}');
}

void MatchPrinter::print_context(const PrintedLine& line) { put_line(line, '-'); }

std::string_view MatchPrinter::record_of(std::string_view line) const {
  return line.substr(0, ending_.record_of(match::bytes_in(line)).size());
}

const std::vector<std::string>& MatchPrinter::groups_of(std::int32_t rule) {
  std::optional<std::vector<std::string>>& names = group_names_[rule];
  return names ? *names : names.emplace(rules_.group_names(rule));
}

std::span<const MatchPrinter::Match> MatchPrinter::matches_of(const PrintedLine& line) {
  matches_.clear();
  for (std::size_t i = 0; i + 1 < line.span_offsets.size(); ++i) {
    const std::int64_t width = 1 + std::ssize(groups_of(line.rules[i]));
    for (std::int64_t at = line.span_offsets[i]; at < line.span_offsets[i + 1]; at += width) {
      matches_.push_back({line.rules[i], line.spans + at});
      if (arguments_.wants_first_match) return matches_;
    }
  }
  // Of those that start together, -o takes the longest.
  const bool by_length = arguments_.output == MatchOutput::lines;
  std::ranges::sort(matches_, {}, [&](const Match& one) {
    return std::pair(one.spans->begin, by_length ? -one.spans->end : one.rule);
  });
  return matches_;
}

void MatchPrinter::put_line(const PrintedLine& line, char separator) {
  if (arguments_.has_context() && std::exchange(has_printed_, true) && next_line_ != line.number) {
    put_coloured(separator_colour, "--");
    put('\n');
  }
  next_line_ = line.number + 1;
  if (!arguments_.prints_only_matches) put_prefix(line.number, separator);
  if (arguments_.prints_only_matches || arguments_.colours) return put_parts(line, separator);
  put(line.text);
  if (!line.text.ends_with(arguments_.delimiter())) put(arguments_.delimiter());
}

void MatchPrinter::put_parts(const PrintedLine& line, char separator) {
  const bool is_whole = !arguments_.prints_only_matches;
  const std::int64_t length = std::ssize(record_of(line.text));
  std::int64_t done = 0;
  const auto put_part = [&](Span part) {
    part.end = std::min(part.end, length);
    if (part.begin < done || part.begin >= part.end) return;
    if (is_whole) put(text_of(line, {done, part.begin}));
    if (!is_whole) put_prefix(line.number, separator);
    put_coloured(match_colour, text_of(line, part));
    if (!is_whole) put(arguments_.delimiter());
    done = part.end;
  };
  put_part({0, line.covered});
  for (const Match& one : matches_of(line)) put_part(*one.spans);
  if (!is_whole) return;
  put(line.text.substr(done));
  if (!line.text.ends_with(arguments_.delimiter())) put(arguments_.delimiter());
}

void MatchPrinter::put_prefix(std::int64_t line, char separator) {
  const auto put_field = [&](std::string_view colour, std::string_view text) {
    put_coloured(colour, text);
    put_coloured(separator_colour, {&separator, 1});
  };
  if (shows_name_) put_field(name_colour, name_);
  if (arguments_.numbers_lines) put_field(number_colour, fmt::format_int(line + 1).c_str());
}

void MatchPrinter::put_rules(const PrintedLine& line) {
  // A match from an earlier line has only run on into it.
  if (line.rules.empty()) return;
  if (is_json_) {
    open_json_item(line.number);
    put(R"(,"rules":[)");
  } else {
    if (shows_name_) put(name_ + '\t');
    put_number(line.number + 1);
    put('\t');
  }
  for (const std::int32_t& rule :
       line.rules.first(arguments_.output == MatchOutput::first ? 1 : line.rules.size())) {
    if (&rule != line.rules.data()) put(',');
    put(labels_[rule]);
  }
  put(is_json_ ? "]}" : "\n");
}

void MatchPrinter::put_matches(const PrintedLine& line) {
  for (const Match& one : matches_of(line)) {
    if (is_json_) {
      put_match_as_json(line, one);
      continue;
    }
    put(name_);
    for (const std::int64_t number : {line.number + 1, one.spans->begin, one.spans->end}) {
      put('\t');
      put_number(number);
    }
    put('\t');
    put(labels_[one.rule]);
    put('\t');
    std::string_view text = text_of(line, *one.spans);
    for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos;
         text.remove_prefix(end + 1)) {
      put(record_of(text.substr(0, end + 1)));
      if (!arguments_.splits_at_nul) put("\\n");
    }
    put(text);
    put(arguments_.delimiter());
  }
}

void MatchPrinter::put_match_as_json(const PrintedLine& line, const Match& match) {
  const auto put_group = [&](std::size_t group) {
    const Span span = match.spans[group];
    span.begin < 0 ? put("null") : put_quoted(text_of(line, span));
  };
  open_json_item(line.number);
  put(R"(,"start":)");
  put_number(match.spans->begin);
  put(R"(,"end":)");
  put_number(match.spans->end);
  put(R"(,"rule":)");
  put(labels_[match.rule]);
  put(R"(,"text":)");
  put_group(0);
  put(R"(,"groups":[)");
  const std::vector<std::string>& names = groups_of(match.rule);
  for (std::size_t group = 0; group < names.size(); ++group) {
    if (group > 0) put(',');
    put_group(group + 1);
  }
  put(']');
  bool has_names = false;
  for (std::size_t group = 0; group < names.size(); ++group) {
    if (names[group].empty()) continue;
    // Of several groups of one name, the first that took part.
    const auto takes_its_place = [&](std::size_t other) {
      const bool took_part = match.spans[other + 1].begin >= 0;
      return names[other] == names[group] &&
             (took_part == (match.spans[group + 1].begin >= 0) ? other < group : took_part);
    };
    if (std::ranges::any_of(std::views::iota(std::size_t{0}, names.size()), takes_its_place)) continue;
    put(std::exchange(has_names, true) ? "," : R"(,"named":{)");
    put_quoted(names[group]);
    put(':');
    put_group(group + 1);
  }
  put(has_names ? "}}" : "}");
}

// By hand, since the list need not fit in memory.
void MatchPrinter::open_json_item(std::int64_t line) {
  put(std::exchange(has_printed_, true) ? std::string_view(",") : R"({"matches":[)");
  put(json_item_start_);
  put_number(line + 1);
}

void MatchPrinter::end_text(std::int64_t selected_lines, bool is_binary) {
  if (is_json_) return files_.push_back({name_, selected_lines, is_binary});
  if (arguments_.needs_one_line()) {
    if (arguments_.is_silent ||
        !(selected_lines > 0 ? arguments_.lists_matching_files : arguments_.lists_other_files))
      return;
    put_coloured(name_colour, name_);
    put('\n');
  } else if (arguments_.counts_lines) {
    if (shows_name_) put_coloured(name_colour, name_);
    if (shows_name_) put_coloured(separator_colour, ":");
    put_number(selected_lines);
    put('\n');
  }
}

void MatchPrinter::finish(Json summary, std::span<const std::int64_t> lines_by_rule) {
  Json counts = Json::array();
  for (std::int32_t rule = 0; rule < std::ssize(lines_by_rule); ++rule) {
    if (!rules_.is_compiled(rule)) continue;
    if (is_json_) {
      counts.push_back({{"rule", label_of(rules_, rule)}, {"lines", lines_by_rule[rule]}});
    } else {
      put(fmt::format("{}\t{}\n", labels_[rule], lines_by_rule[rule]));
    }
  }
  if (is_json_) {
    Json& files = summary["files"] = Json::array();
    for (const auto& [name, selected, is_binary] : files_)
      files.push_back({{"file", name}, {"matching_lines", selected}, {"binary", is_binary}});
    if (arguments_.output == MatchOutput::counts) summary["counts"] = std::move(counts);
    if (arguments_.lists_lines() && !has_printed_) summary["matches"] = Json::array();
    put(has_printed_ ? "]," : "{");
    put(std::string_view(json_text(summary)).substr(1));
    put('\n');
  }
  flush();
}

void MatchPrinter::put(std::string_view text) {
  if (pending_.size() + text.size() > most_pending_bytes) flush();
  if (text.size() > most_pending_bytes) return print_result(text);
  const std::size_t size = pending_.size();
  pending_.resize(size + text.size());
  text.copy(pending_.data() + size, text.size());
}

void MatchPrinter::put_number(std::int64_t number) {
  const fmt::format_int digits(number);
  put({digits.data(), digits.size()});
}

void MatchPrinter::put_coloured(std::string_view colour, std::string_view text) {
  if (arguments_.colours) put(fmt::format("\33[{}m\33[K", colour));
  put(text);
  if (arguments_.colours) put("\33[m\33[K");
}

// In pieces that end between characters, since a line may grow sixfold.
void MatchPrinter::put_quoted(std::string_view text) {
  put('"');
  while (!text.empty()) {
    std::size_t size = std::min(text.size(), most_pending_bytes);
    while (size < std::min(text.size(), most_pending_bytes + 3) && (text[size] & 0xC0) == 0x80) ++size;
    if (pending_.size() > most_pending_bytes) flush();
    append_escaped(text.substr(0, size), pending_);
    text.remove_prefix(size);
  }
  put('"');
}

void MatchPrinter::flush() {
  const std::string_view text(pending_.data(), pending_.size());
  pending_.clear();
  if (!text.empty()) print_result(text);
}

}  // namespace headrace::cli
