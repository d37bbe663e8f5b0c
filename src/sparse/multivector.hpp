// A few vectors of one length, interleaved in device memory as runtime/columns.hpp describes.
#pragma once

#include <span>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/columns.hpp"
#include "sparse/operator.hpp"

namespace headrace {

// The least width that holds so many vectors.
int width_for(std::size_t count);

// From and to separate vectors in device memory, in one pass. A column that is null or missing is loaded as
// zero, and not stored.
void load_columns(Device& device, Extent extent, std::span<const double* const> columns, double* all);
void store_columns(Device& device, Extent extent, const double* all, std::span<double* const> columns);

class Multivector {
 public:
  // Uninitialised.
  Multivector(Device& device, Extent extent)
      : device_(&device), extent_(extent), values_(device, extent.size()) {}

  double* data() const { return values_.data(); }

  void set_zero() const { device_->fill_bytes(data(), 0, values_.bytes()); }
  void load(std::span<const double* const> columns) const {
    load_columns(*device_, extent_, columns, data());
  }
  void store(std::span<double* const> columns) const { store_columns(*device_, extent_, data(), columns); }

  void swap(Multivector& other) noexcept { values_.swap(other.values_); }
  // With one column, this is that.
  Buffer<double>& buffer() { return values_; }

 private:
  Device* device_;
  Extent extent_;
  Buffer<double> values_;
};

// Any number of uninitialised vectors, each in one piece.
class SeparateVectors {
 public:
  SeparateVectors(Device& device, Count rows, std::size_t count);

  std::span<double* const> columns() const { return columns_; }
  Buffer<double>& operator[](std::size_t column) { return buffers_[column]; }

 private:
  std::vector<Buffer<double>> buffers_;
  std::vector<double*> columns_;
};

// Queues the product's dot products from its x and y, for an operator that does not fuse them.
void add_dots(Device& device, Count rows, const Product& product);

// The product of a square operator that works in a RowOrder, for multivectors in the user's order.
void apply_in_users_order(Device& device, const LinearOperator& a, const Index* user_rows,
                          const Product& product);

// y = A x for separate vectors, up to max_vectors of them, in one pass over A.
void apply_to_each(Device& device, const LinearOperator& a, std::span<const double* const> x,
                   std::span<double* const> y);

}  // namespace headrace
