// A checksum shows that a file is as it was written, not that it was written by us.
#include <algorithm>
#include <span>

#include "match/limits.hpp"
#include "match/rule_set_data.hpp"

namespace headrace::match {
namespace {

template <class Array>
bool holds(const Array& array, Count start, Count size) {
  return start >= 0 && size >= 0 && size <= std::ssize(array) && start <= std::ssize(array) - size;
}

template <class Array>
bool all_below(const Array& array, Count start, Count size, Count limit) {
  return holds(array, start, size) &&
         std::ranges::all_of(std::span(array).subspan(start, size),
                             [&](Count value) { return value >= 0 && value < limit; });
}

bool is_sound(const Program& program, const Rule& rule) {
  if (rule.states == 0) return true;
  const Count columns = rule.columns;
  const auto is_start = [&](unsigned state) { return state != matched_state && Count{state} < rule.states; };
  if (rule.states < 2 || !std::ranges::all_of(rule.starts, is_start) ||
      !all_below(program.byte_classes, rule.classes, 256, columns - 1) ||
      rule.states * columns > std::numeric_limits<Index>::max() ||
      !all_below(program.narrow, rule.table, rule.states * columns, rule.states))
    return false;
  return rule.sure_span == any_span || holds(program.nfas, rule.nfa, 1);
}

bool is_sound(const Program& program, const Nfa& nfa) {
  const Count words = nfa.words;
  if (words < 1 || !all_below(program.byte_classes, nfa.classes, 256, Count{nfa.columns} - 1) ||
      !holds(program.masks, nfa.masks, nfa.columns * (words + 1)) ||
      !all_below(program.first_moves, nfa.first_moves, words + 2, std::ssize(program.moves) + 1))
    return false;
  const auto firsts = std::span(program.first_moves).subspan(nfa.first_moves, words + 2);
  return std::ranges::is_sorted(firsts) &&
         std::all_of(
             program.moves.begin() + firsts.front(), program.moves.begin() + firsts.back(),
             [&](const Move& move) { return move.word >= 0 && move.word < words && move.turn < word_bits; });
}

bool is_sound(const Program& program, const Filter& filter) {
  const Count classes = filter.class_count;
  const Count row = classes + 2;
  const auto is_state = [&](std::uint32_t offset) { return offset < filter.entries && offset % row == 0; };
  if (!all_below(program.byte_classes, filter.classes, 256, classes) || filter.entries % row != 0 ||
      !holds(program.wide, filter.table, filter.entries) || !is_state(filter.start) || filter.reach < 0 ||
      filter.reach > longest_pattern)
    return false;
  for (Count at = filter.table; at < filter.table + filter.entries; at += row) {
    if (!std::ranges::all_of(std::span(program.wide).subspan(at, classes), is_state) ||
        !all_below(program.wide, at + classes, 2, std::ssize(program.findings)))
      return false;
  }
  return true;
}

bool is_sound(const Program& program, const Finding& finding) {
  return holds(program.triggers, finding.first_trigger,
               Count{finding.last_trigger} - finding.first_trigger) &&
         (finding.also == 0 || (finding.also > 0 && finding.also < &finding - program.findings.data()));
}

}  // namespace

bool is_sound(const Program& program) {
  const auto are_sound = [&](const auto& parts) {
    return std::ranges::all_of(parts, [&](const auto& part) { return is_sound(program, part); });
  };
  const auto is_compiled = [&](Count rule) {
    return holds(program.rules, rule, 1) && program.rules[rule].states > 0;
  };
  return are_sound(program.rules) && are_sound(program.nfas) && are_sound(program.filters) &&
         are_sound(program.findings) && std::ranges::all_of(program.triggers, is_compiled, &Trigger::rule) &&
         std::ranges::all_of(program.rules_without_literals, is_compiled);
}

}  // namespace headrace::match
