#include "solve/amg/finest_level.hpp"

#include "runtime/parallel.hpp"
#include "solve/amg/basis.hpp"
#include "solve/amg/grouping/joints.hpp"
#include "solve/amg/modes/unknown_scales.hpp"

namespace headrace::amg {
namespace {

constexpr int shell_unknowns = 6;

Buffer<Index> inverse_of(Device& device, const Index* level_rows, Count rows, Count places) {
  auto buffer = Buffer<Index>::filled_with_byte(device, places, 0xff);
  Index* to = buffer.data();
  for_each(device, rows,
           [=] HEADRACE_HD(Count row) { to[user_row(level_rows, row)] = static_cast<Index>(row); });
  return buffer;
}

Buffer<Index> places_of_rows(const MatrixPart& matrix, const Arrangement& arrangement) {
  Buffer<Index> buffer(matrix.device(), matrix.rows);
  Index* to = buffer.data();
  const Index* places = arrangement.places.data();
  const Index* user_rows = matrix.order.user_rows();
  for_each(matrix.device(), matrix.rows,
           [=] HEADRACE_HD(Count row) { to[row] = places[user_row(user_rows, row)]; });
  return buffer;
}

}  // namespace

FinestLevel::FinestLevel(const MatrixPart& matrix, const Nodes& nodes, bool is_symmetric)
    : matrix_(matrix),
      is_symmetric_(is_symmetric),
      arrangement_(may_be_definite() && matrix.communicator.is_alone()
                       ? find_arrangement(matrix, nodes.given_block())
                       : std::nullopt),
      block_(arrangement_ ? arrangement_->block : nodes.block(matrix)),
      is_block_given_(nodes.given_block() > 0),
      reads_layout_(!arrangement_ && block_ == matrix.stored->node_block()) {
  if (arrangement_) arranged_rows_ = places_of_rows(matrix, *arrangement_);
  if (matrix.coupling) coupling_.emplace(matrix, block_, reads_layout_);
}

bool FinestLevel::may_be_definite() const {
  return is_symmetric_ && !matrix_.is_complex() && !(matrix_.diagonal.positive && matrix_.diagonal.negative);
}

const Index* FinestLevel::level_rows() const {
  if (arrangement_) return arranged_rows_.data();
  return reads_layout_ ? nullptr : matrix_.order.user_rows();
}

const Index* FinestLevel::user_rows() const {
  if (arrangement_) return arrangement_->rows.data();
  return reads_layout_ ? matrix_.order.user_rows() : nullptr;
}

FinestLevel::Values FinestLevel::read(double scale) const {
  Device& device = matrix_.device();
  RowReader reader = matrix_.stored->reader();
  BlockMatrix copy;
  const auto so_far = [&] { return copy.pattern.offsets.empty() ? reader.rows : copy.rows(); };
  if (!reads_layout_) {
    const Renumbering order = {arrangement_ ? arrangement_->places.data() : nullptr, user_rows()};
    copy = gather_blocks(device, restore_csr(device, reader.rows, matrix_.order, Parts::pattern_and_values),
                         block_, static_cast<Index>(rows() / block_), order);
  }
  if (coupling_) copy = coupling_->join(so_far());
  if (!basis_.empty()) copy = change_basis(device, so_far(), basis_.data());
  NodeRows a = so_far();
  a.is_sorted = !reads_layout_ || matrix_.order.is_identity();
  ExactLevel level = {a,
                      coupling_ ? coupling_->halo() : std::make_shared<Halo>(matrix_.communicator, a.nodes),
                      is_symmetric_, scale, reads_layout_ && basis_.empty() ? matrix_.stored.get() : nullptr};
  level.joints = joints_.data();
  return {std::move(reader), std::move(copy), std::move(level)};
}

bool FinestLevel::survey(ExactLevel& level) {
  if (!may_be_definite()) return false;
  Device& device = matrix_.device();
  const double sign = matrix_.diagonal.positive ? 1 : -1;
  if (block_ == shell_unknowns && !is_block_given_ && !arrangement_ && matrix_.communicator.is_alone() &&
      has_paired_solid_nodes(level)) {
    block_ = 3;
    reads_layout_ = block_ == matrix_.stored->node_block();
    joints_ = find_joints(read(level.scale).level, user_rows());
    if (has_joints()) return true;
    block_ = shell_unknowns;
    reads_layout_ = block_ == matrix_.stored->node_block();
  }
  if (block_ == shell_unknowns) {
    basis_ = orthonormal_basis(level, sign);
  } else {
    if (block_ > 3 || !matrix_.communicator.is_alone()) return false;
    if (block_ == 3) joints_ = find_joints(level, arrangement_ ? nullptr : user_rows());
    level.joints = joints_.data();
    if (has_joints()) return false;
    const Buffer<double> scales = find_unknown_scales(level, sign);
    if (scales.empty()) return false;
    basis_ = diagonal_basis(device, block_, scales);
    is_rescaled_ = true;
  }
  solver_rows_ = inverse_of(device, level_rows(), matrix_.rows, rows());
  has_basis_ = true;
  return true;
}

}  // namespace headrace::amg
