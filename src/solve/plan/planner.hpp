// Decides what to try, and when to move on. Each decision is a function of a matrix's features and of how the
// solve has gone: nothing here builds, times or remembers anything.
//
// An attempt gives way once it has run for a share of what another is forecast to cost, and is forecast to
// need more than that yet. Where exact factors are within reach, the second move is the last but for one to
// them. Otherwise an attempt stays a candidate, at a price that at least doubles each time. So a wrong choice
// wastes a bounded share of the time.
#pragma once

#include <optional>
#include <vector>

#include "solve/ending.hpp"
#include "solve/plan/candidates.hpp"

namespace headrace {

struct Candidate {
  Attempt attempt;
  // Of the rest of a solve, as forecast when it gave way.
  std::optional<double> seconds;
};

// What the history of a solve has left to try.
struct Agenda {
  // As the entries, or the iterations, have shown.
  MatrixKind kind = MatrixKind::definite;
  // The current one is first.
  std::vector<Candidate> candidates;
  // The forecast cost of the attempts that gave way in this solve.
  double earlier_seconds = 0;
  // From one attempt to another, in this solve.
  int moves = 0;
  // For people: why the first choice was that.
  std::string_view reason;

  const Attempt& current() const { return candidates.front().attempt; }
};

// Of the current attempt: its iterations so far, and a forecast of those left.
struct Pace {
  Count iterations;
  double iterations_left;
};

Agenda first_agenda(const Features& features, const Request& request);

// Where the current attempt should give way: the agenda with the one to take its place second.
std::optional<Agenda> give_way(const Features& features, const Agenda& agenda, Pace pace);

// Whether a preconditioner from older values should be built anew. `fresh_iterations` is the most that it
// needed on the values that it was built from, or 0.
bool has_gone_stale(const Features& features, const Attempt& attempt, Pace pace, Count fresh_iterations);

// The exact factors, best first, that are cheap enough to settle what so many iterations leave in doubt. They
// may take `least_seconds` in any case. Each must still be analysed for no more than `most_seconds`.
struct Settlement {
  std::vector<Candidate> candidates;
  double most_seconds = 0;
};
Settlement factors_for_doubt(const Features& features, const Request& request, const Agenda& agenda,
                             Count iterations, double least_seconds);

// After the current attempt has ended so. It may have no candidates.
Agenda after_failure(const Features& features, const Request& request, Agenda agenda, Ending ending);
// Where none of those is left, or could be built.
Agenda last_resort(const Features& features, const Request& request, Agenda agenda, Ending ending);

// With only the preconditioners that need no set-up on the device.
Agenda short_of_memory(const Features& features, const Request& request, Agenda agenda);

}  // namespace headrace
