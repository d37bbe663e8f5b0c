// A square matrix that is given as (row, column) pairs, put in the order of CSR on its device.
#pragma once

#include "headrace/csr.hpp"
#include "runtime/buffer.hpp"

namespace headrace::python {

// What finds the values of CSR among the caller's.
class TripletOrder {
 public:
  TripletOrder() = default;
  explicit TripletOrder(Buffer<Count> places) : places_(std::move(places)) {}

  // The view lasts as long as `storage`.
  ValueView arrange(Device& device, ValueView values, Buffer<std::uint32_t>& storage) const;

 private:
  Buffer<Count> places_;
};

struct SortedTriplets {
  Buffer<Count> offsets;
  Buffer<Index> columns;
  TripletOrder order;
};

// Pairs with an index past the size are padding, and are left out. A negative one is an InputError.
SortedTriplets sort_triplets(Device& device, Index size, const IndexView& pairs);

}  // namespace headrace::python
