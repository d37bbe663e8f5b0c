// A multivector with the few steps that a fit takes outside its iteration.
#pragma once

#include <array>

#include "sparse/multivector.hpp"

namespace headrace::fit {

// One for each column, and zero past the width.
using Figures = std::array<double, max_vectors>;

class Block {
 public:
  // Zero.
  Block(Device& device, Extent extent) : device_(&device), extent_(extent), values_(device, extent) {
    values_.set_zero();
  }

  double* data() const { return values_.data(); }
  Count rows() const { return extent_.rows; }
  int width() const { return extent_.width; }
  Block copy() const;
  // With each row times its own factor and a common one.
  Block times_rows(const double* row_factors, double factor) const;

  // Of the first so many rows, or of all. They wait for the queued work.
  Figures norms(Count first_rows) const;
  Figures norms() const { return norms(rows()); }

  // this = own this + others x, where x may be this.
  void combine(double own, double others, const Block& x) const;
  // Numbers of variance 1 in one column, or zero in the rows where `mask` is given and zero.
  void randomise(int column, const double* mask) const;
  // Between a column's first rows and a separate vector, which is multiplied on the way.
  void load(int column, const double* from, Count count, double factor) const;
  void store(int column, const double* row_factors, double factor, double* to) const;

 private:
  Device* device_;
  Extent extent_;
  Multivector values_;
};

// The largest magnitude; infinite where a value is not finite.
double largest_magnitude(Device& device, const double* values, Count count);

}  // namespace headrace::fit
