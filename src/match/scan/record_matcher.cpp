#include "match/scan/record_matcher.hpp"

#include <algorithm>

#include "match/walk/dfa_walk.hpp"
#include "match/walk/filter_walk.hpp"
#include "match/walk/nfa_walk.hpp"

namespace headrace::match {
namespace {

// Their loads do not wait for one another, and a core keeps about this many under way.
constexpr int walks_at_once = 8;

}  // namespace

std::span<const Index> RecordMatcher::match(Bytes record) {
  wake_rules(record);
  Index* kept = awake_.data();
  for (std::span<const Index> rest = awake_; !rest.empty();) {
    const auto group = rest.first(std::min<std::size_t>(rest.size(), walks_at_once));
    rest = rest.subspan(group.size());
    kept = keep_matching(group, record, kept);
    if (first_only_ && kept != awake_.data()) return {awake_.data(), 1};
  }
  return {awake_.data(), kept};
}

void RecordMatcher::wake_rules(Bytes record) {
  awake_.clear();
  const auto wake = [&](Index rule) {
    if (std::exchange(is_awake_[rule], 1) == 0) awake_.push_back(rule);
  };
  for (Index filter = 0; filter < program_.filter_count; ++filter)
    run_filter(program_, program_.filters[filter], record, {}, wake);
  for (const Index rule : awake_) is_awake_[rule] = 0;
  std::ranges::sort(awake_);
}

Index* RecordMatcher::keep_matching(std::span<const Index> rules, Bytes record, Index* kept) {
  DfaWalk walks[walks_at_once];
  const std::size_t count = rules.size();
  for (std::size_t i = 0; i < count; ++i) {
    const Rule& rule = program_.rules[rules[i]];
    walks[i] = DfaWalk(program_, rule, rule.start);
  }
  unsigned open = (1U << count) - 1;
  for (Bytes rest = record; open != 0 && rest.size() > 0;) {
    const Stride stride(rest);
    for (unsigned left = open; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      walks[i].take(stride);
      open &= ~(unsigned{walks[i].is_settled()} << i);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    const Verdict verdict = walks[i].verdict();
    if (verdict == Verdict::yes ||
        (verdict == Verdict::ask_the_nfa && nfa_matches(program_, rules[i], record, nfa_scratch_.data())))
      *kept++ = rules[i];
  }
  return kept;
}

}  // namespace headrace::match
