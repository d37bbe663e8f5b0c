#include "match/automata/rule_automata.hpp"

namespace headrace::match {
namespace {

constexpr Relaxation exact = {most_copies, most_copies};
// The first that gives a small DFA is taken. Wide ranges go even before the exact pattern is tried: their
// DFAs nearly always explode, and `sure_span` settles most of their matches without the NFA.
constexpr Relaxation ladder[] = {{16, 1000}, {3, 1000}, {3, 8}, {1, 2}};

// A DFA that has not exploded has a few states for each position.
Count most_states_for(const BuiltNfa& nfa) { return 4 * nfa.positions + 1024; }

}  // namespace

RuleAutomata build_automata(const Regex& regex, const Budget& budget, Room room) {
  // Rungs that change no more than the one before are the same pattern.
  std::vector<std::pair<Relaxation, Looseness>> rungs;
  for (const Relaxation& relaxation : ladder) {
    const Looseness looseness = looseness_of(regex, relaxation);
    if (rungs.empty() || looseness.changes > rungs.back().second.changes)
      rungs.emplace_back(relaxation, looseness);
  }

  RuleAutomata automata;
  for (std::size_t rung = 0; rung < rungs.size(); ++rung) {
    const BuiltNfa nfa = build_nfa(regex, rungs[rung].first, room);
    const bool is_last = rung + 1 == rungs.size();
    const Dfa dfa =
        determinize(nfa, most_states_for(nfa), budget.share() / 2, is_last ? AtLimit::cut : AtLimit::give_up);
    if (dfa.is_cut && !is_last) continue;
    automata.dfa = minimize(dfa);
    automata.sure_span = dfa.is_cut ? -1 : rungs[rung].second.sure_span;
    break;
  }
  if (automata.sure_span != any_span) automata.nfa = build_nfa(regex, exact, room);
  return automata;
}

}  // namespace headrace::match
