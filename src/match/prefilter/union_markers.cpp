// Rules with no literal must read every record, so several share one pass. A member that has matched goes
// back to idle, not to a state of its own: remembering which have matched would double the states for each.
#include <algorithm>
#include <map>
#include <optional>

#include "base/tasks.hpp"
#include "match/automata/state_names.hpp"
#include "match/prefilter/marker.hpp"

namespace headrace::match {
namespace {

constexpr Count most_union_states = 8192;
// Times its members' own states, which keeps memory in proportion to the rules.
constexpr Count most_growth = 8;

using Members = std::vector<int>;

struct Union {
  // Its findings are places in `sets`, until it is finished.
  Marker marker;
  std::vector<Members> sets;
  Count member_states = 0;

  Count states() const { return std::ssize(marker.findings); }
};

Union union_of(const Dfa& dfa, int member) {
  Union one = {{.classes = dfa.classes, .start = dfa.start}, {{}, {member}}, dfa.states()};
  for (int state = 0; state < dfa.states(); ++state) {
    const bool has_matched = state == matched_state;
    const auto row = dfa.next.begin() + (has_matched ? dfa.idle.back() : state) * dfa.columns();
    one.marker.next.insert(one.marker.next.end(), row, row + dfa.classes.count);
    one.marker.findings.push_back(has_matched);
    one.marker.final_findings.push_back(row[dfa.classes.count] == matched_state);
  }
  return one;
}

std::optional<Union> product_of(const Union& a, const Union& b, Count most_bytes) {
  Union both = {{.classes = a.marker.classes}, {{}}, a.member_states + b.member_states};
  Marker& marker = both.marker;
  marker.classes.split(b.marker.classes.count, [&](int byte) { return b.marker.classes.of[byte]; });
  const std::vector<std::uint8_t> examples = marker.classes.examples();
  const Count most_states =
      std::min({most_union_states, most_growth * both.member_states, most_bytes / 16 / marker.classes.count});

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> set_names = {{{0, 0}, 0}};
  const auto set_of = [&](std::uint32_t in_a, std::uint32_t in_b) {
    const auto [name, is_new] = set_names.try_emplace({in_a, in_b}, both.sets.size());
    if (is_new) std::ranges::copy(b.sets[in_b], std::back_inserter(both.sets.emplace_back(a.sets[in_a])));
    return name->second;
  };
  StateNames names;
  const auto state_of = [&](Word in_a, Word in_b) { return names.name(std::array{in_a << 32 | in_b}); };

  state_of(a.marker.start, b.marker.start);
  for (Index state = 0; state < names.size(); ++state) {
    if (names.size() > most_states) return std::nullopt;
    const Word in_a = names.key(state)[0] >> 32;
    const Word in_b = names.key(state)[0] & 0xFFFFFFFF;
    for (const std::uint8_t byte : examples) {
      marker.next.push_back(
          state_of(a.marker.next[in_a * a.marker.classes.count + a.marker.classes.of[byte]],
                   b.marker.next[in_b * b.marker.classes.count + b.marker.classes.of[byte]]));
    }
    marker.findings.push_back(set_of(a.marker.findings[in_a], b.marker.findings[in_b]));
    marker.final_findings.push_back(set_of(a.marker.final_findings[in_a], b.marker.final_findings[in_b]));
  }
  return both;
}

Marker finish(Union whole, std::span<const UnionMember> members, Program& program, Budget& budget) {
  std::vector<std::uint32_t> findings;
  for (const Members& set : whole.sets) {
    std::vector<Trigger> triggers;
    for (const int member : set) triggers.push_back(members[member].trigger);
    budget.spend(sizeof(Finding) + sizeof(Trigger) * triggers.size());
    findings.push_back(set.empty() ? 0 : add_finding(program, {}, triggers, 0));
  }
  for (std::uint32_t& finding : whole.marker.findings) finding = findings[finding];
  for (std::uint32_t& finding : whole.marker.final_findings) finding = findings[finding];
  budget.spend(sizeof whole.marker.next[0] * (whole.marker.next.size() + 2 * whole.states()));
  return std::move(whole.marker);
}

}  // namespace

// A tournament: neighbours in size are joined, and where that fails the larger one is finished.
std::vector<Marker> union_markers(std::span<const UnionMember> members, Program& program, Budget& budget,
                                  int threads) {
  std::vector<Union> open;
  open.reserve(members.size());
  for (int member = 0; member < std::ssize(members); ++member)
    open.push_back(union_of(*members[member].dfa, member));
  std::vector<Marker> finished;
  while (open.size() > 1) {
    std::ranges::stable_sort(open, {}, &Union::states);
    std::vector<std::optional<Union>> too_large(open.size() / 2);
    std::atomic<Count> held = 0;
    run_tasks(std::ssize(too_large), threads, [&](Count pair, int /*worker*/) {
      Union larger = std::move(open[2 * pair + 1]);
      if (auto both = product_of(open[2 * pair], larger, budget.share())) {
        open[2 * pair] = std::move(*both);
      } else {
        too_large[pair] = std::move(larger);
      }
      budget.require(3 * (held += sizeof(std::uint32_t) * open[2 * pair].marker.next.size()));
    });
    for (std::optional<Union>& whole : too_large) {
      if (whole) finished.push_back(finish(std::move(*whole), members, program, budget));
    }
    for (std::size_t kept = 1; 2 * kept < open.size(); ++kept) open[kept] = std::move(open[2 * kept]);
    open.resize((open.size() + 1) / 2);
  }
  if (!open.empty()) finished.push_back(finish(std::move(open[0]), members, program, budget));
  return finished;
}

}  // namespace headrace::match
