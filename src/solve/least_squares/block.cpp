#include "solve/least_squares/block.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace headrace::fit {

Block Block::copy() const {
  Block other(*device_, extent_);
  device_->copy(other.data(), data(), extent_.size() * sizeof(double));
  return other;
}

Block Block::times_rows(const double* row_factors, double factor) const {
  Block other(*device_, extent_);
  double* products = other.data();
  const double* values = data();
  const int bits = lowest_bit(width());
  for_each(*device_, extent_.size(),
           [=] HEADRACE_HD(Count at) { products[at] = row_factors[at >> bits] * factor * values[at]; });
  return other;
}

Figures Block::norms(Count first_rows) const {
  const Buffer<double> sums(*device_, width());
  add_dots(*device_, first_rows, {.x = data(), .y = data(), .dot = sums.data(), .width = width()});
  Figures found = {};
  std::ranges::transform(sums.to_host(), found.begin(), [](double sum) { return std::sqrt(sum); });
  return found;
}

void Block::combine(double own, double others, const Block& x) const {
  double* values = data();
  const double* added = x.data();
  for_each(*device_, extent_.size(),
           [=] HEADRACE_HD(Count at) { values[at] = own * values[at] + others * added[at]; });
}

void Block::randomise(int column, const double* mask) const {
  double* values = data() + column;
  const int step = width();
  for_each(*device_, rows(), [=] HEADRACE_HD(Count row) {
    const double uniform = static_cast<double>(scramble(scramble(row)) >> 11) * 0x1p-52 - 1;
    values[row * step] = mask == nullptr || mask[row] != 0 ? std::sqrt(3.0) * uniform : 0;
  });
}

void Block::load(int column, const double* from, Count count, double factor) const {
  double* values = data() + column;
  const int step = width();
  for_each(*device_, count, [=] HEADRACE_HD(Count row) { values[row * step] = factor * from[row]; });
}

void Block::store(int column, const double* row_factors, double factor, double* to) const {
  const double* values = data() + column;
  const int step = width();
  for_each(*device_, rows(),
           [=] HEADRACE_HD(Count row) { to[row] = values[row * step] * row_factors[row] * factor; });
}

double largest_magnitude(Device& device, const double* values, Count count) {
  const auto found = reduce<Largest<double>>(device, count, [=] HEADRACE_HD(Count i, Largest<double> & most) {
    most.add(std::isfinite(values[i]) ? std::fabs(values[i]) : HUGE_VAL);
  });
  return std::max(found.value, 0.0);
}

}  // namespace headrace::fit
