#include "match/scan/record_matcher.hpp"

#include <algorithm>

#include "match/locate/locator.hpp"
#include "match/walk/rule_walk.hpp"

namespace headrace::match {
namespace {

// Their loads do not wait for one another, and a core keeps about this many under way.
constexpr int walks_at_once = 8;
// A walk reads through so many bytes sooner than it stops and starts again.
constexpr Count least_gap = 48;

}  // namespace

RecordMatcher::RecordMatcher(const ProgramView& program, const ScanPlan& plan)
    : program_(program),
      plan_(plan),
      searches_(plan.searches ? plan.searches->view() : SearchesView()),
      windows_(plan.rules),
      nfa_scratch_(Count{2} * plan.nfa_words),
      search_scratch_(plan.search_words()),
      awake_(plan.rules) {
  passes_.reserve(program.filter_count);
  for (Index filter = 0; filter < program.filter_count; ++filter)
    passes_.emplace_back(program, program.filters[filter]);
}

Count RecordMatcher::bytes_for(const ScanPlan& plan, Count filters) {
  return filters * sizeof(FilterPass) + sizeof(RecordMatcher) +
         plan.rules * (sizeof(Window) + sizeof(Index)) +
         (Count{2} * plan.nfa_words + plan.search_words()) * sizeof(Word);
}

std::span<const Index> RecordMatcher::match(Bytes record) {
  record_ = record;
  return match_by(passes_, record, {});
}

std::span<const Index> RecordMatcher::match_part(Bytes record, Index filter, Span part) {
  record_ = record;
  const Bytes text = {record.begin + std::max<Count>(part.begin - program_.filters[filter].reach, 0),
                      record.begin + part.end};
  passes_[filter].start(text);
  return match_by({&passes_[filter], 1}, text, Signature::full());
}

// Triggers wait for the end of the text, when its signature is known.
std::span<const Index> RecordMatcher::match_by(std::span<FilterPass> passes, Bytes text,
                                               Signature signature) {
  std::size_t count = 0;
  const auto note = [&, findings = program_.findings, begin = record_.begin](const std::uint8_t* end,
                                                                             std::uint32_t number) {
    const Finding& finding = findings[number];
    signature |= finding.signature;
    // A branch on the finding would be mispredicted, and wait for its load.
    hits_[count] = {end - begin, number};
    count += finding.has_triggers() ? 1 : 0;
    if (count == most_hits) fire({hits_.data(), std::exchange(count, 0)}, Signature::full());
  };
  for (FilterPass& pass : passes) pass.walk(text, note);
  if (count > 0) fire({hits_.data(), count}, signature);
  if (awake_count_ == 0) return {};

  std::span<Index> rest(awake_.data(), std::exchange(awake_count_, 0));
  std::ranges::sort(rest);
  Index* kept = awake_.data();
  while (!rest.empty() && (!plan_.first_only || kept == awake_.data())) {
    const auto group = rest.first(std::min<std::size_t>(rest.size(), walks_at_once));
    rest = rest.subspan(group.size());
    kept = keep_matching(group, kept);
  }
  for (const Index rule : rest) windows_[rule] = {};
  return {awake_.data(), plan_.first_only ? std::min(kept, awake_.data() + 1) : kept};
}

void RecordMatcher::fire(std::span<const Hit> hits, Signature signature) {
  for (auto hit = hits.begin(); hit != hits.end(); ++hit) {
    const Count first = hit->end;
    while (hit + 1 != hits.end() && hit[1].finding == hit->finding && hit[1].end < hit->end + least_gap)
      ++hit;
    for (Count number = hit->finding; number != 0; number = program_.findings[number].also) {
      const Finding& finding = program_.findings[number];
      for (Index i = finding.first_trigger; i < finding.last_trigger; ++i) {
        if (signature.has(program_.triggers[i].needs)) wake(program_.triggers[i], first, hit->end);
      }
    }
  }
}

void RecordMatcher::wake(const Trigger& trigger, Count first, Count last) {
  Window& window = windows_[trigger.rule];
  const bool is_anywhere = trigger.lead < 0;
  const Count from =
      is_anywhere || trigger.lead == Trigger::any_lead ? 0 : std::max<Count>(first - trigger.lead, 0);
  const Count until = is_anywhere ? record_.size() : last;
  if (window.until == Window::asleep) awake_[awake_count_++] = trigger.rule;
  if (window.until == Window::asleep || (is_anywhere && window.from != Window::matched)) {
    window = {from, until};
    return;
  }
  if (window.from >= 0 && from > window.until + least_gap) {
    RuleWalk walk(program_, program_.rules[trigger.rule], record_, window.from, window.until);
    window.from = walk.finish(program_, record_, nfa_scratch_.data()) ? Window::matched
                  : walk.rest().size() == 0 ? Window::refuted
                                            : std::max(from, walk.rest().begin - record_.begin);
  }
  window.until = std::max(window.until, until);
}

Index* RecordMatcher::keep_matching(std::span<const Index> rules, Index* kept) {
  RuleWalk walks[walks_at_once];
  unsigned open = 0;
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const auto [from, until] = windows_[rules[i]];
    if (from < 0) continue;
    walks[i] = RuleWalk(program_, program_.rules[rules[i]], record_, from, until);
    open |= unsigned{walks[i].can_step()} << i;
  }
  while (open != 0) {
    for (unsigned left = open; left != 0; left &= left - 1) {
      const int i = std::countr_zero(left);
      walks[i].step();
      open &= ~(unsigned{!walks[i].can_step()} << i);
    }
  }
  for (std::size_t i = 0; i < rules.size(); ++i) {
    const Index rule = rules[i];
    const Count from = std::exchange(windows_[rule], {}).from;
    if ((from == Window::matched || (from >= 0 && walks[i].finish(program_, record_, nfa_scratch_.data()))) &&
        is_confirmed(rule))
      *kept++ = rule;
  }
  return kept;
}

bool RecordMatcher::is_confirmed(Index rule) {
  return !plan_.confirms_words || is_ascii(record_) ||
         Locator(program_, searches_, rule, record_, search_scratch_.data(), std::ssize(search_scratch_))
                 .next() == Sought::found;
}

void RecordMatcher::locate(Index rule, Bytes record, std::vector<Span>& spans) {
  Locator locator(program_, searches_, rule, record, search_scratch_.data(), std::ssize(search_scratch_));
  while (locator.next() == Sought::found) {
    for (Index group = 0; group < locator.span_count(); ++group) spans.push_back(locator.span(group));
    if (plan_.locate == Locate::first) return;
  }
}

}  // namespace headrace::match
