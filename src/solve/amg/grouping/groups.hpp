// Guesses at which rows are the unknowns of one node, from the pattern alone. Rows must be sorted.
#pragma once

#include <cstdint>

#include "sparse/nodes.hpp"

namespace headrace::amg {

inline constexpr int largest_group = NodeVotes::largest_size;

// A row's place in its group, whose rows count in rising order.
struct Member {
  Index first_row;
  std::uint8_t rank;
  // Zero for a row that has its diagonal alone, which shows no node.
  std::uint8_t size;
};

struct Groups {
  // Of a whole node. A group lacks the unknowns that were eliminated.
  int block;
  Buffer<Member> members;
};

// Left-out zeros make a node's rows differ, but not in the nodes that they touch. So each guess is made
// again, with the columns named by the groups of the last.
inline constexpr int grouping_rounds = 3;

// A column's group, by its first row. `members` is null before the first round.
HEADRACE_HD inline Index group_of(const Member* members, Index column) {
  return members != nullptr && members[column].size > 0 ? members[column].first_row : column;
}

// For rows that come node by node.
class Runs {
 public:
  // The arrays outlive this.
  Runs(Device& device, const CsrArrays& csr);
  // The size that most runs of nearly equal rows have.
  int usual_size() const;
  // The first round, and the others.
  Groups cut(int block) const;
  void cut_again(const Groups& groups) const;

 private:
  Device& device_;
  CsrArrays csr_;
  // Those that have more than a diagonal, and how like the next of them each is.
  Buffer<Index> coupled_;
  Buffer<float> likeness_;
};

// For rows in any order. Nothing where most have no rows like them, or no one number of those.
std::optional<Groups> group_alike_rows(Device& device, const CsrArrays& csr);

}  // namespace headrace::amg
