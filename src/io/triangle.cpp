#include "io/triangle.hpp"

#include <iterator>
#include <numeric>
#include <vector>

#include "io/collectives.hpp"
#include "io/row_exchange.hpp"

namespace headrace::io {
namespace {

struct RowRun {
  std::int64_t first;
  std::int64_t all_rows;
};

RowRun place_of(const HostCsr& own, const Readers& readers) {
  const std::vector<std::int64_t> rows = gather(readers, std::vector<std::int64_t>{own.rows});
  return {std::reduce(rows.begin(), rows.begin() + readers.rank), std::reduce(rows.begin(), rows.end())};
}

HostCsr mirrored(HostCsr own, Symmetry symmetry, const Input& input) {
  const std::int64_t first = place_of(own, input.readers()).first;
  Assembler assembler(own.columns, own.columns, input.threads(), own.is_complex);
  const Blocks blocks{.size = own.rows, .length = 1024};
  run_tasks(blocks.count(), input.threads(), [&](std::int64_t block, int worker) {
    std::vector<Entry> batch;
    for (auto row = blocks.begin(block); row < blocks.end(block); ++row) {
      for (auto i = own.row_offsets[row]; i < own.row_offsets[row + 1]; ++i) {
        put_entry(std::back_inserter(batch), static_cast<std::int32_t>(first + row), own.column_indices[i],
                  scalars_of(own)[i], own.is_complex, symmetry);
      }
    }
    assembler.add((std::int64_t{input.readers().rank} << 32) + block, worker, batch);
  });
  own = {};
  return finish_own_rows(assembler, input);
}

}  // namespace

std::optional<std::string_view> only_triangle(const HostCsr& own, const Readers& readers) {
  const auto [first, all_rows] = place_of(own, readers);
  if (all_rows != own.columns) return std::nullopt;
  bool has_lower = false;
  bool has_upper = false;
  for (std::int64_t row = 0; row < own.rows && !(has_lower && has_upper); ++row) {
    const std::int64_t begin = own.row_offsets[row], end = own.row_offsets[row + 1];
    if (begin == end) continue;
    has_lower |= own.column_indices[begin] < first + row;
    has_upper |= own.column_indices[end - 1] > first + row;
  }
  const std::vector<std::int64_t> sides = add_up(readers, {has_lower, has_upper});
  if ((sides[0] > 0) == (sides[1] > 0)) return std::nullopt;
  return sides[0] > 0 ? "lower" : "upper";
}

HostCsr settle_triangle(HostCsr own, const Input& input) {
  const Triangle meaning = input.options().triangle;
  if (meaning == Triangle::as_declared || meaning == Triangle::keep) return own;
  const auto side = only_triangle(own, input.readers());
  if (!side) return own;
  if (meaning == Triangle::mirror) return mirrored(std::move(own), Symmetry::symmetric, input);
  if (meaning == Triangle::hermitian) return mirrored(std::move(own), Symmetry::hermitian, input);
  refuse(
      "the matrix has only its {} triangle; pass --triangle mirror if that is half of a symmetric matrix, "
      "{}or --triangle keep if the matrix is triangular",
      *side, own.is_complex ? "--triangle hermitian if the other half is its conjugate, " : "");
}

}  // namespace headrace::io
