#include "sparse/huge_matrix.hpp"

#include "runtime/parallel.hpp"

namespace headrace::testing {
namespace {

constexpr Count row_length = 31;
constexpr Count rows = (Count{1} << 31) / row_length + 1'000'001;
constexpr Count columns = rows + 8 * row_length;

}  // namespace

HugeMatrix::HugeMatrix(Device& device)
    : device_(device),
      offsets_(device, rows + 1),
      indices_(device, rows * row_length),
      values_(device, rows * row_length),
      x_(device, columns),
      y_(Buffer<double>::zeros(device, rows)) {}

void HugeMatrix::fill(unsigned jitter) {
  Count* offsets = offsets_.data();
  Index* indices = indices_.data();
  double* values = values_.data();
  double* x = x_.data();
  for_each(device_, rows + 1, [=] HEADRACE_HD(Count row) { offsets[row] = row * row_length; });
  for_each(device_, columns, [=] HEADRACE_HD(Count i) { x[i] = static_cast<double>(scramble(i) >> 54); });
  for_each(device_, rows * row_length, [=] HEADRACE_HD(Count entry) {
    const std::uint64_t draw = scramble(entry);
    indices[entry] = static_cast<Index>(entry / row_length + 8 * (entry % row_length) + (draw & jitter));
    values[entry] = static_cast<double>(draw >> 60) + 1;
  });
}

CsrView HugeMatrix::view() const {
  return {rows, columns, std::span(offsets_.data(), offsets_.size()),
          std::span(indices_.data(), indices_.size()), std::span(values_.data(), values_.size())};
}

Count HugeMatrix::count_wrong_rows() const {
  const Index* indices = indices_.data();
  const double* values = values_.data();
  const double* x = x_.data();
  double* y = y_.data();
  return reduce<Count>(device_, rows, [=] HEADRACE_HD(Count row, Count & wrong) {
    double sum = 0;
    for (Count k = row * row_length; k < (row + 1) * row_length; ++k) sum += values[k] * x[indices[k]];
    wrong += sum == y[row] ? 0 : 1;
    y[row] = -1;
  });
}

}  // namespace headrace::testing
