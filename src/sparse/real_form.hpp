// A complex matrix as a real one with twice the rows, in which the entry a + ib is the block
//
//   a  -b
//   b   a
//
// Its product with a vector of real and imaginary parts in turn is the complex product, and it is symmetric
// where the complex matrix is Hermitian. So partitions, halos, norms, multigrid and the check of x need no
// complex version. The packed layouts store a and b alone.
#pragma once

#include "sparse/import.hpp"

namespace headrace {

// In device memory. Rows keep the order of their entries.
class RealForm {
 public:
  // `view` gives the shape, and `given` its checked arrays.
  RealForm(Device& device, const CsrView& view, const GivenRows& given);

  CsrView view() const;

 private:
  Count columns_;
  Buffer<Count> offsets_;
  // One of the two is empty.
  Buffer<Index> narrow_indices_;
  Buffer<Count> wide_indices_;
  Buffer<double> values_;
};

// The values of a RealForm, from complex ones in rows with these offsets.
Buffer<double> real_form_values(Device& device, const CsrArrays& complex_rows);

}  // namespace headrace
