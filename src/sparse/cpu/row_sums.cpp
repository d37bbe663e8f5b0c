// A loop for each short row would mispredict its end, which costs more than its terms. So a run of rows is
// multiplied as one stream, and then each row adds up a fixed number of terms under a mask. In double
// precision that gains nothing, since a vector holds half as many.
#include "sparse/cpu/row_sums.hpp"

#include <cstring>

#include "runtime/cpu/vectorized.hpp"
#include "sparse/cpu/gather.hpp"

namespace headrace::cpu {
namespace {

using Eight [[gnu::vector_size(32)]] = float;

// A run's terms stay in the first-level cache.
constexpr Count run_entries = 1024;
constexpr int most_span = 64;

template <class ColumnOf>
Four terms_at(const float* values, const Index* indices, const float* x, ColumnOf column_of) {
  Four factors;
  std::memcpy(&factors, values, sizeof factors);
  const auto [first, second] = read_pair(indices);
  const auto [third, fourth] = read_pair(indices + 2);
  return factors * Four{x[column_of(first)], x[column_of(second)], x[column_of(third)], x[column_of(fourth)]};
}

// Zeros follow them, as far as a span reaches.
template <class ColumnOf>
void write_terms(const float* values, const Index* indices, Count count, const float* x, ColumnOf column_of,
                 float* terms) {
  Count k = 0;
#pragma GCC unroll 2
  for (; k + 4 <= count; k += 4) {
    const Four some = terms_at(values + k, indices + k, x, column_of);
    std::memcpy(terms + k, &some, sizeof some);
  }
  for (; k < count; ++k) terms[k] = values[k] * x[column_of(indices[k])];
  for (; k < count + most_span; k += 8) std::memset(terms + k, 0, sizeof(Eight));
}

float total_of(Four terms) { return (terms[0] + terms[2]) + (terms[1] + terms[3]); }

// Reads at least `span` terms. The sum does not depend on the span, and so not on the other rows.
float add_terms(const float* terms, int length, int span) {
  Eight left = static_cast<float>(length) - Eight{0, 1, 2, 3, 4, 5, 6, 7};
  Eight sums = {};
  for (int k = 0; k < larger(length, span); k += 8, left -= 8) {
    Eight some;
    std::memcpy(&some, terms + k, sizeof some);
    sums += left > 0 ? some : 0;
  }
  return total_of(Four{sums[0], sums[1], sums[2], sums[3]} + Four{sums[4], sums[5], sums[6], sums[7]});
}

template <class ColumnOf>
void sum_runs(const PlainRowsView matrix, Range rows, const float* x, ColumnOf column_of, float* sums) {
  const Count* offsets = matrix.offsets;
  // Few rows are longer than one and a half times the mean.
  const Count entries = offsets[rows.last] - offsets[rows.first];
  const int span = smaller<Count>(most_span, 3 * entries / larger<Count>(2 * (rows.last - rows.first), 1));
  alignas(Eight) float terms[run_entries + most_span];
  for (Count row = rows.first; row < rows.last;) {
    const Count start = offsets[row];
    Count last = row;
    while (last < rows.last && offsets[last + 1] - start <= run_entries) ++last;
    if (last > row) {
      write_terms(matrix.values + start, matrix.indices + start, offsets[last] - start, x, column_of, terms);
      for (; row < last; ++row)
        *sums++ = add_terms(terms + (offsets[row] - start), offsets[row + 1] - offsets[row], span);
      continue;
    }
    // This row is longer than a run.
    float sum = 0;
    for (Count k = start; k < offsets[row + 1]; k += run_entries) {
      const Count count = smaller(offsets[row + 1] - k, run_entries);
      write_terms(matrix.values + k, matrix.indices + k, count, x, column_of, terms);
      sum += add_terms(terms, count, 0);
    }
    *sums++ = sum;
    ++row;
  }
}

// These three stand apart, since in one function their loops run out of registers.

HEADRACE_VECTORIZED void sum_unequal_rows(const PlainRowsView& matrix, Range rows, const float* x,
                                          float* sums) {
  sum_runs(matrix, rows, x, [](unsigned index) { return index; }, sums);
}

HEADRACE_VECTORIZED void sum_shifted_rows(const PlainRowsView& matrix, Range rows, const float* x,
                                          float* sums) {
  sum_runs(matrix, rows, x, [shift = matrix.index_shift](unsigned index) { return index >> shift; }, sums);
}

HEADRACE_VECTORIZED void sum_equal_rows(const PlainRowsView& matrix, Range rows, const float* x,
                                        float* sums) {
  // An absent entry's value is zero, so any column serves for it.
  const auto column_of = [](Index index) { return static_cast<unsigned>(larger(index, 0)); };
  const int width = matrix.width;
  const float* values = matrix.values + rows.first * width;
  const Index* indices = matrix.indices + rows.first * width;
  for (Count i = 0; i < rows.last - rows.first; ++i, values += width, indices += width) {
    Four terms = terms_at(values, indices, x, column_of);
    for (int k = 4; k < width; k += 4) terms += terms_at(values + k, indices + k, x, column_of);
    sums[i] = total_of(terms);
  }
}

}  // namespace

void sum_rows(const PlainRowsView& matrix, Range rows, const float* x, float* sums) {
  if (matrix.offsets == nullptr) return sum_equal_rows(matrix, rows, x, sums);
  if (matrix.index_shift != 0) return sum_shifted_rows(matrix, rows, x, sums);
  sum_unequal_rows(matrix, rows, x, sums);
}

}  // namespace headrace::cpu
