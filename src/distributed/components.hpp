// The connected components of a matrix's graph, across all parts.
#pragma once

#include <vector>

#include "distributed/matrix_part.hpp"

namespace headrace {

// A part numbers the components that have rows in it from 0, in the order of their first rows. Vectors are
// device memory in the solver's order, while a value for each component is on the host.
class Components {
 public:
  // An entry in either triangle joins two rows if it is not zero. Where these are given, its magnitude must
  // also be above both their bars, and they must be of one field.
  struct Links {
    const double* bars;
    const double* fields;
  };

  // Collective. The matrix outlives this.
  explicit Components(const MatrixPart& matrix, const Links& links = {});

  // In the whole matrix, and in this part.
  Count count() const { return count_; }
  Index own_count() const { return own_count_; }
  // The same on every part that the component reaches.
  Count id(Index component) const;

  // Collective. Each component's sum over all its rows, in an order that the matrix alone decides.
  std::vector<double> sum(const double* vector) const;
  // Collective. Their counts of rows.
  std::vector<double> sizes() const { return sum(spread(std::vector(own_count_, 1.0)).data()); }
  // Collective. How many components of the whole matrix are marked.
  Count count_of(const std::vector<bool>& is_marked) const;
  // Collective. A component's lowest row, in the user's numbering.
  Count first_row(Count id) const;
  // The vector that has its component's value in each row.
  Buffer<double> spread(const std::vector<double>& values) const;

 private:
  // A component that may go on in other parts.
  struct Shared {
    Count id;
    Index component;
    // One part counts it.
    bool is_counted_here;
  };

  void join_across(const Halo& halo, Buffer<unsigned>& roots);
  void plan_sums() const;

  const MatrixPart& matrix_;
  Count count_ = 0;
  Index own_count_ = 0;
  Buffer<Index> component_of_row_;
  // By component; empty where there is one.
  mutable Buffer<Index> sorted_rows_;
  // A sum goes by steps, each of which adds short runs of the one before. These are the offsets of each
  // component's terms before every step, and then after the last.
  mutable std::vector<Buffer<Count>> offsets_;
  mutable std::vector<Count> terms_;
  // By id.
  std::vector<Shared> shared_;
};

}  // namespace headrace
