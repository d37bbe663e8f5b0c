#include "solve/direct/scaling.hpp"

#include "sparse/row_work.hpp"

namespace headrace::direct {
namespace {

// Each halves the exponents that are left.
constexpr int most_ruiz_steps = 12;
constexpr double weak_entry = 0.01;
constexpr double negligible_beside = 1e4;

HEADRACE_HD double scale_of_exponent(int exponent) {
  return ldexp(1.0, larger(-1000, smaller(1000, exponent)));
}

HEADRACE_HD double diagonal_of(const CsrArrays& a, Magnitudes sizes, Count row) {
  const Count last = a.offsets[row + 1];
  const Count entry = first_where(a.offsets[row], last, [&](Count k) { return a.indices[k] >= row; });
  return entry < last && a.indices[entry] == row ? sizes[entry] : 0;
}

// The largest entry of each row, or column where those are given, after the scales across it. They may be
// null.
Buffer<double> largest_entries(Device& device, const SquareMatrix& a, const TransposedPattern* columns,
                               const double* across) {
  const CsrArrays lines = columns != nullptr ? arrays_of(columns->pattern, a.rows()) : a.arrays();
  const Count* sources = columns != nullptr ? columns->sources.data() : nullptr;
  const Magnitudes sizes(a);
  Buffer<double> largest_buffer(device, a.rows());
  double* largest = largest_buffer.data();
  for_each_team(device, work_by_rows(device, lines), [=] HEADRACE_HD(Count line, Team team) {
    double most = 0;
    for (Count k = lines.offsets[line] + team.lane; k < lines.offsets[line + 1]; k += team.size)
      most = larger(most, sizes[sources != nullptr ? sources[k] : k] *
                              (across != nullptr ? across[lines.indices[k]] : 1));
    most = team.largest(most);
    if (team.leads()) largest[line] = smaller(most, 0x1p1023);
  });
  return largest_buffer;
}

Buffer<double> inverted(Device& device, Buffer<double> sizes) {
  double* values = sizes.data();
  for_each(device, sizes.size(), [=] HEADRACE_HD(Count i) {
    values[i] = values[i] > 0 ? scale_of_exponent(-ilogb(values[i])) : 1;
  });
  return sizes;
}

// Returns how many have changed.
Count take_ruiz_step(Device& device, const Buffer<double>& largest_buffer,
                     const Buffer<double>& scale_buffer) {
  const double* largest = largest_buffer.data();
  double* scales = scale_buffer.data();
  return reduce<Count>(device, scale_buffer.size(), [=] HEADRACE_HD(Count i, Count & changed) {
    const int step = largest[i] > 0 ? (ilogb(largest[i]) + ilogb(scales[i])) / 2 : 0;
    if (step == 0) return;
    scales[i] = scale_of_exponent(ilogb(scales[i]) - step);
    ++changed;
  });
}

}  // namespace

Scales scale_diagonal(Device& device, const SquareMatrix& matrix) {
  const CsrArrays a = matrix.arrays();
  const Magnitudes sizes(matrix);
  Scales result = {Buffer<double>(device, a.rows), Buffer<double>(device, a.rows)};
  double* first = result.columns.data();
  double* scales = result.rows.data();
  for_each(device, a.rows, [=] HEADRACE_HD(Count row) {
    const double diagonal = diagonal_of(a, sizes, row);
    first[row] = diagonal > 0 ? scale_of_exponent(-((ilogb(diagonal) + 1) >> 1)) : 0;
  });
  // A diagonal entry that is next to nothing beside every coupling, as a regularised constraint's is, says no
  // more of its row's scale than a zero.
  const Buffer<bool> telling_buffer(device, a.rows);
  bool* is_telling = telling_buffer.data();
  for_each(device, a.rows, [=] HEADRACE_HD(Count row) {
    bool has_peer = false;
    for (Count k = a.offsets[row]; k < a.offsets[row + 1] && !has_peer; ++k) {
      const double coupling = first[row] * sizes[k] * first[a.indices[k]];
      has_peer = a.indices[k] != row && coupling > 0 && coupling < negligible_beside;
    }
    is_telling[row] = has_peer;
  });
  for_each(device, a.rows, [=] HEADRACE_HD(Count row) {
    double most = 0;
    for (Count k = a.offsets[row]; k < a.offsets[row + 1] && !is_telling[row]; ++k) {
      if (first[row] == 0 || is_telling[a.indices[k]])
        most = larger(most, smaller(sizes[k] * first[a.indices[k]], 0x1p1023));
    }
    scales[row] = most > 0 ? scale_of_exponent(-ilogb(most)) : first[row] != 0 ? first[row] : 1;
  });
  device.copy(first, scales, result.rows.bytes());
  return result;
}

Scales scale_rows_first(Device& device, const SquareMatrix& a, const TransposedPattern& columns) {
  Scales scales = {inverted(device, largest_entries(device, a, nullptr, nullptr))};
  scales.columns = inverted(device, largest_entries(device, a, &columns, scales.rows.data()));
  return scales;
}

void equilibrate(Device& device, const SquareMatrix& a, const TransposedPattern* columns, Scales& scales) {
  for (Count steps = 0, changed = 1; steps < most_ruiz_steps && changed > 0; ++steps) {
    const Buffer<double> of_rows = largest_entries(device, a, nullptr, scales.columns.data());
    changed =
        columns != nullptr
            ? take_ruiz_step(device, largest_entries(device, a, columns, scales.rows.data()), scales.columns)
            : 0;
    changed += take_ruiz_step(device, of_rows, scales.rows);
    if (columns == nullptr) device.copy(scales.columns.data(), scales.rows.data(), scales.rows.bytes());
  }
}

WeakDiagonal count_weak_diagonal(Device& device, const SquareMatrix& matrix, const Scales& scales) {
  const CsrArrays a = matrix.arrays();
  const Magnitudes sizes(matrix);
  const double* rows = scales.rows.data();
  const double* columns = scales.columns.data();
  return reduce<WeakDiagonal>(device, a.rows, [=] HEADRACE_HD(Count row, WeakDiagonal & weak) {
    const double diagonal = diagonal_of(a, sizes, row);
    weak += {diagonal == 0 ? 1 : 0, diagonal > 0 && diagonal * rows[row] * columns[row] < weak_entry ? 1 : 0};
  });
}

void mark_empty_rows(Device& device, const SquareMatrix& matrix, const ScaledMatrix& view, bool* flags) {
  const ScaledMatrix a = view;
  const Magnitudes sizes(matrix);
  for_each(device, matrix.rows(), [=] HEADRACE_HD(Count pivot) {
    const auto is_empty = [&](const Lines& lines) {
      const Index line = lines.old_of_new[pivot];
      Count k = lines.offsets[line];
      while (k < lines.offsets[line + 1] && sizes[lines.sources != nullptr ? lines.sources[k] : k] == 0) ++k;
      return k == lines.offsets[line + 1];
    };
    flags[a.rows.old_of_new[pivot]] =
        is_empty(a.rows) && (a.columns.offsets == nullptr || is_empty(a.columns));
  });
}

}  // namespace headrace::direct
