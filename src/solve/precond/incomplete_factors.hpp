// Block DILU: (E + L) E^-1 (E + U), where L and U are the matrix's own and E keeps its diagonal blocks. The
// nodes are taken by colours, so that all of one colour are solved at once.
#pragma once

#include <vector>

#include "sparse/block_matrix.hpp"

namespace headrace {

class IncompleteFactors {
 public:
  // `cells` has whole nodes, and `rows` the place in a vector of each of its rows. With a sign that is not
  // zero the matrix is Hermitian and definite, and the factors stay so.
  IncompleteFactors(Device& device, const BlockMatrix& cells, const Index* rows, double definite_sign);

  // Queues z = kept z + factor M^-1 r, for multivectors. With `kept` zero, z is not read.
  void solve(const double* r, double* z, int width, double factor, double kept) const;
  int colours() const { return static_cast<int>(firsts_.size()) - 1; }
  std::size_t bytes() const { return a_.values.bytes() + a_.pattern.indices.bytes() + 2 * inverses_.bytes(); }

 private:
  Device& device_;
  // By colours, as are the rest.
  BlockMatrix a_;
  std::vector<Index> firsts_;
  Buffer<Index> rows_;
  // Of E.
  Buffer<double> inverses_;
};

}  // namespace headrace
