// Rows too long for the thread or block that a layout would give them. They are cut into pieces, which are
// summed beside the other rows; a second step then adds up each row's pieces, in order.
#pragma once

#include <cstddef>
#include <string>

#include "sparse/node_pattern.hpp"
#include "sparse/operator.hpp"

namespace headrace {

class LongRows {
 public:
  LongRows() = default;
  // Refers to the arrays of `csr`, which must outlive this.
  static LongRows within(Device& device, const CsrArrays& csr, Buffer<Index> rows);
  // Keeps its own copy of the entries. Rows and columns are numbered as the pattern numbers them.
  static LongRows copied_from(Device& device, const NodePattern& pattern, Buffer<Index> rows);

  Count count() const { return rows_.size(); }
  std::size_t bytes() const;
  // To append to a layout's detail.
  std::string detail() const;
  LongRowsView view() const;

 private:
  Buffer<Index> rows_;
  Buffer<Count> first_pieces_;
  Buffer<LongRowsView::Piece> pieces_;
  Buffer<double> piece_sums_;
  Buffer<Index> own_indices_;
  Buffer<double> own_values_;
  const Index* indices_ = nullptr;
  const double* values_ = nullptr;
};

}  // namespace headrace
