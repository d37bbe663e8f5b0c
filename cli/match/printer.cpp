#include "printer.hpp"

#include <nlohmann/json.hpp>

#include "match/walk/records.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::cli {
namespace {

constexpr std::size_t most_pending_bytes = 64 << 10;

std::string json_text(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace

std::string name_of_text(std::string file, const std::string& member) {
  return member.empty() ? std::move(file) : file + ':' + printable(member);
}

MatchPrinter::MatchPrinter(const MatchArguments& arguments, const RuleSet& rules, bool is_json)
    : arguments_(arguments), rules_(rules), is_json_(is_json), lines_by_rule_(rules.size()) {}

void MatchPrinter::start_file(const std::string& path, const std::string& member) {
  name_ = name_of_text(path == "-" ? "(standard input)" : path, member);
  shows_name_ = arguments_.files.size() > 1 || !member.empty();
  name_as_json_ = json_text(name_);
  selected_before_file_ = totals_.selected_lines;
}

void MatchPrinter::take(const LineBatch& batch) {
  totals_.bytes += std::ssize(batch.text);
  totals_.lines += batch.lines;
  totals_.matched_lines += std::ssize(batch.matched);
  totals_.selected_lines +=
      arguments_.inverts ? batch.lines - std::ssize(batch.matched) : std::ssize(batch.matched);
  if (arguments_.output == MatchOutput::counts) {
    for (const std::int32_t rule : batch.rules) ++lines_by_rule_[rule];
  }
  if (!lists_lines()) return;
  if (arguments_.inverts) {
    list_unmatched(batch);
  } else {
    for (const auto [line, begin, end, rules_begin, rules_end] : batch.matched)
      list(batch.first_line + line, batch.text.substr(begin, end - begin),
           batch.rules.subspan(rules_begin, rules_end - rules_begin));
  }
  flush();
}

void MatchPrinter::list_unmatched(const LineBatch& batch) {
  auto matched = batch.matched.begin();
  std::size_t begin = 0;
  for (std::int64_t line = 0; line < batch.lines; ++line) {
    if (matched != batch.matched.end() && matched->line == line) {
      begin = (matched++)->end;
      continue;
    }
    const std::size_t end =
        std::min(batch.text.find(arguments_.delimiter(), begin), batch.text.size() - 1) + 1;
    list(batch.first_line + line, batch.text.substr(begin, end - begin), {});
    begin = end;
  }
}

void MatchPrinter::list(std::int64_t line, std::string_view text, std::span<const std::int32_t> rules) {
  if (is_json_) return list_as_json(line, text, rules);
  const bool shows_text = arguments_.output == MatchOutput::lines;
  const std::string_view separator = shows_text ? ":" : "\t";
  if (shows_name_) {
    put(name_);
    put(separator);
  }
  if (!shows_text || arguments_.numbers_lines) {
    put_number(line + 1);
    put(separator);
  }
  if (shows_text) {
    put(text);
    if (!text.ends_with(arguments_.delimiter())) pending_.push_back(arguments_.delimiter());
  } else {
    put_rules(rules);
    pending_.push_back('\n');
  }
}

// By hand, since the list need not fit in memory.
void MatchPrinter::list_as_json(std::int64_t line, std::string_view text,
                                std::span<const std::int32_t> rules) {
  put(std::exchange(has_opened_json_, true) ? "," : R"({"matches":[)");
  put(fmt::format(R"({{"file":{},"line":{},)", name_as_json_, line + 1));
  if (arguments_.output == MatchOutput::lines) {
    const auto ending = match::LineEnding::of(arguments_.delimiter(), rules_.is_utf8());
    put(R"("text":")");
    put_escaped(text.substr(0, ending.record_of(match::bytes_in(text)).size()));
    put(R"("})");
  } else {
    put(R"("rules":[)");
    put_rules(rules);
    put("]}");
  }
}

void MatchPrinter::end_file(bool is_binary) {
  const std::int64_t selected = totals_.selected_lines - selected_before_file_;
  if (is_json_) files_.push_back({name_, selected, is_binary});
  if (arguments_.counts_lines && !is_json_)
    print_result(fmt::format("{}{}\n", shows_name_ ? name_ + ':' : "", selected));
}

void MatchPrinter::finish(Json summary) {
  Json counts = Json::array();
  for (std::int32_t rule = 0; arguments_.output == MatchOutput::counts && rule < rules_.size(); ++rule) {
    if (!rules_.is_compiled(rule)) continue;
    if (is_json_) {
      counts.push_back({{"rule", rule + 1}, {"lines", lines_by_rule_[rule]}});
    } else {
      put(fmt::format("{}\t{}\n", rule + 1, lines_by_rule_[rule]));
    }
  }
  if (is_json_) {
    Json& files = summary["files"] = Json::array();
    for (const auto& [name, selected, is_binary] : files_)
      files.push_back({{"file", name}, {"matching_lines", selected}, {"binary", is_binary}});
    if (arguments_.output == MatchOutput::counts) summary["counts"] = std::move(counts);
    if (lists_lines() && !has_opened_json_) summary["matches"] = Json::array();
    put(has_opened_json_ ? "]," : "{");
    put(std::string_view(json_text(summary)).substr(1));
    put("\n");
  }
  flush();
}

void MatchPrinter::put(std::string_view text) {
  if (pending_.size() + text.size() > most_pending_bytes) flush();
  if (text.size() > most_pending_bytes) return print_result(text);
  pending_.append(text);
}

// In pieces that end between characters, since a line may grow sixfold.
void MatchPrinter::put_escaped(std::string_view text) {
  while (!text.empty()) {
    std::size_t size = std::min(text.size(), most_pending_bytes);
    while (size < std::min(text.size(), most_pending_bytes + 3) && (text[size] & 0xC0) == 0x80) ++size;
    const std::string quoted = json_text(text.substr(0, size));
    put(std::string_view(quoted).substr(1, quoted.size() - 2));
    text.remove_prefix(size);
  }
}

void MatchPrinter::put_rules(std::span<const std::int32_t> rules) {
  for (const std::int32_t& rule : rules) {
    if (&rule != rules.data()) pending_.push_back(',');
    put_number(rule + 1);
  }
}

void MatchPrinter::flush() {
  const std::string_view text(pending_.data(), pending_.size());
  pending_.clear();
  if (!text.empty()) print_result(text);
}

}  // namespace headrace::cli
