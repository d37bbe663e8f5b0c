#include "solve/held_unknowns.hpp"

#include "runtime/team.hpp"
#include "solve/plan/features.hpp"

namespace headrace {
namespace {

// Writes each row's diagonal entry where that is all it has, and returns how many do.
Count find_held(const MatrixPart& matrix, double* diagonal) {
  const RowReader reader = matrix.stored->reader();
  const NodeRows a = reader.rows;
  const Index* user_rows = matrix.order.user_rows();
  return reduce<Count>(matrix.device(), matrix.rows, [=] HEADRACE_HD(Count unknown, Count & held) {
    const NodeRows::Row row = a.row(unknown / a.block);
    const auto i = static_cast<int>(unknown % a.block);
    double own = 0;
    bool is_coupled = false;
    for (Index k = 0; k < row.length && !is_coupled; ++k) {
      const NodeRows::Block block = a.at(row, k);
      for (int j = 0; block.column >= 0 && j < a.block; ++j) {
        if (block.column == row.node && j == i) {
          own = block(i, j);
        } else {
          is_coupled |= block(i, j) != 0;
        }
      }
    }
    diagonal[user_row(user_rows, unknown)] = is_coupled ? 0 : own;
    held += !is_coupled && own != 0 ? 1 : 0;
  });
}

BlockMatrix clear_columns(const MatrixPart& matrix, const double* diagonal) {
  BlockMatrix csr =
      restore_csr(matrix.device(), matrix.stored->reader().rows, matrix.order, Parts::pattern_and_values);
  const BlockRows rows = csr.rows().plain;
  double* values = csr.values.data();
  for_each_team(matrix.device(), {matrix.rows, matrix.nonzeros}, [=] HEADRACE_HD(Count row, Team team) {
    for (Count k = rows.offsets[row] + team.lane; k < rows.offsets[row + 1]; k += team.size) {
      if (rows.indices[k] != row && diagonal[rows.indices[k]] != 0) values[k] = 0;
    }
  });
  return csr;
}

bool is_symmetric_mesh(const MatrixPart& matrix, const BlockMatrix& cleared) {
  Device& device = matrix.device();
  CsrArrays csr = arrays_of(cleared.pattern, matrix.columns);
  csr.values = cleared.values.data();
  const EntrySurvey survey = survey_entries(device, csr);
  // What is left of a triangle may be its diagonal.
  if (survey.below_diagonal == 0 || survey.is_symmetric()) return survey.below_diagonal > 0;
  const Buffer<double> scales(device, matrix.rows);
  survey_diagonal(device, csr, {}, scales.data());
  return find_asymmetry(device, csr, scales.data(), Mirror::conjugate_transpose).relative <=
         harmless_asymmetry;
}

}  // namespace

std::unique_ptr<HeldUnknowns> HeldUnknowns::of(const MatrixPart& given) try {
  if (!given.communicator.is_alone() || given.is_complex() || equals_transpose(given)) return nullptr;
  std::unique_ptr<HeldUnknowns> held(new HeldUnknowns(given));
  held->version_ = given.version;
  held->diagonal_ = {given.device(), given.rows};
  if (find_held(given, held->diagonal_.data()) == 0) return nullptr;
  const BlockMatrix csr = clear_columns(given, held->diagonal_.data());
  if (!is_symmetric_mesh(given, csr)) return nullptr;
  const CsrView view = {given.rows, given.columns, csr.pattern.offsets.span(), csr.pattern.indices.span(),
                        csr.values.span()};
  held->cleared_ = std::make_unique<MatrixPart>(given.communicator, view, Origin(), MatrixOptions(), false);
  return held;
} catch (const OutOfMemory&) {
  return nullptr;
}

void HeldUnknowns::follow_values() {
  if (version_ == given_.version) return;
  find_held(given_, diagonal_.data());
  cleared_->update_values(clear_columns(given_, diagonal_.data()).values.span());
  version_ = given_.version;
}

void HeldUnknowns::move_to_right_side(Column& column) const {
  if (column.problem.is_zero()) return;
  Device& device = given_.device();
  const Index* user_rows = cleared_->order.user_rows();
  const double* diagonal = diagonal_.data();
  const double* b = column.problem.b();
  const Buffer<double> known_buffer(device, given_.rows);
  const Buffer<double> force_buffer(device, given_.rows);
  double* known = known_buffer.data();
  for_each(device, given_.rows, [=] HEADRACE_HD(Count i) {
    const Count row = user_row(user_rows, i);
    known[row] = diagonal[row] != 0 ? b[i] / diagonal[row] : 0;
  });
  given_.multiply(known_buffer.span(), force_buffer.span());

  Buffer<double> moved_buffer(device, given_.rows);
  const double* forces = force_buffer.data();
  double* moved = moved_buffer.data();
  double* x = column.x.data();
  const bool has_guess = std::exchange(column.has_x, true);
  for_each(device, given_.rows, [=] HEADRACE_HD(Count i) {
    const Count row = user_row(user_rows, i);
    const bool is_held = diagonal[row] != 0;
    // A held row's residual is then exactly zero, so no iteration moves its x.
    moved[i] = is_held ? forces[row] : b[i] - forces[row];
    if (is_held || !has_guess) x[i] = known[row];
  });
  column.problem.exchange_b(std::move(moved_buffer));
}

}  // namespace headrace
