#include "solve/amg/multigrid.hpp"

#include "runtime/stream_columns.hpp"
#include "sparse/conversion.hpp"
#include "sparse/layouts/products.hpp"

namespace headrace::amg {
namespace {

// However far the rows' scales spread, the smallest is kept this far inside the range of single precision.
constexpr double smallest_scaled_row = 0x1p-40;
// A row this many times the smallest is a penalty. Its share of x is too small for single precision, so it
// goes round the cycle and is only divided by its diagonal.
constexpr double heavy_row = 0x1p80;

// The levels are kept for values whose rows have grown by factors no further apart than this, and whose
// smoothest vectors have not gained or lost much more energy than that. A cycle finds less than the whole of
// such a vector.
constexpr double most_growth_spread = 1.25;
constexpr double least_energy_share = 0.02;
constexpr double most_energy_share = 1.25;

using Growth = LeastAndMost<double>;

Growth growth_since(const MatrixPart& matrix, const float* before) {
  const double* now = matrix.row_scales.data();
  return matrix.communicator.merge(
      reduce<Growth>(matrix.device(), matrix.rows,
                     [=] HEADRACE_HD(Count i, Growth & total) { total.add(now[i] / before[i]); }));
}

// What entering the cycle and leaving it have in common.
struct CycleBoundary {
  Product product;
  const Index* level_rows;
  const double* diagonal;
  // Infinite where no row is heavy.
  double heavy_diagonal;
  double scale;

  HEADRACE_HD bool begin(int /*column*/) const { return !product.is_skipped(); }
};

struct Enter : CycleBoundary {
  static constexpr int sums = 0;
  float* b;

  HEADRACE_HD void operator()(Count i, Count at, double* /*sums*/) const {
    const Count row = user_row(level_rows, i);
    const double factor =
        diagonal[row] != 0 && std::fabs(diagonal[row]) < heavy_diagonal ? scale / diagonal[row] : 0;
    b[(row - i) * product.width + at] = static_cast<float>(factor * product.x[at]);
  }
};

struct Leave : CycleBoundary {
  static constexpr int sums = 1;
  const float* x;

  HEADRACE_HD void operator()(Count i, Count at, double* dot) const {
    const Count row = user_row(level_rows, i);
    const bool is_heavy = std::isfinite(heavy_diagonal) && std::fabs(diagonal[row]) >= heavy_diagonal;
    *dot += product.finish(
        at, is_heavy ? product.x[at] / std::fabs(diagonal[row]) : scale * x[(row - i) * product.width + at]);
  }
};

}  // namespace

template <class Body>
void Multigrid::read_matrix(const Body& body) {
  Device& device = matrix_.device();
  const DiagonalSurvey& diagonal = matrix_.diagonal;
  // The methods keep r.z near 1.
  input_scale_ = std::ldexp(1.0, std::ilogb(diagonal.typical_scale()) / 2);
  output_scale_ = (diagonal.positive ? 1 : -1) / input_scale_;
  const double scale =
      1 / smaller(diagonal.typical_scale(), diagonal.smallest_scale.value / smallest_scaled_row);
  const double heavy = heavy_row * diagonal.smallest_scale.value;
  heavy_diagonal_ = diagonal.largest_scale.value >= heavy ? heavy : HUGE_VAL;
  const double power_of_two = std::ldexp(1.0, std::ilogb(scale));

  row_scales_ = narrow_values(device, matrix_.row_scales, power_of_two);
  value_scale_ = power_of_two;
  const RowReader reader = matrix_.stored->reader();
  BlockMatrix copy;
  if (!reads_layout_)
    copy = gather_blocks(device, restore_csr(device, reader.rows, matrix_.order, Parts::pattern_and_values),
                         block_, matrix_.rows / block_);
  if (coupling_) copy = coupling_->join(reads_layout_ ? reader.rows : copy.rows());
  NodeRows rows = reads_layout_ && !coupling_ ? reader.rows : copy.rows();
  rows.is_sorted = !reads_layout_ || matrix_.order.is_identity();
  body(ExactLevel{rows,
                  coupling_ ? coupling_->halo() : std::make_shared<Halo>(matrix_.communicator, rows.nodes),
                  is_symmetric_, power_of_two, reads_layout_ ? matrix_.stored.get() : nullptr});
}

Multigrid::Multigrid(const System& system, const Nodes& nodes, bool is_symmetric, Recipe recipe)
    : ApproximateInverse(system),
      matrix_(*system.entries),
      aggregated_version_(matrix_.version),
      fitting_version_(matrix_.version),
      block_(nodes.block(matrix_)),
      is_symmetric_(is_symmetric),
      has_coordinates_(nodes.has_coordinates()),
      reads_layout_(block_ == matrix_.stored->node_block()),
      level_rows_(reads_layout_ ? nullptr : matrix_.order.user_rows()) {
  Device& device = matrix_.device();
  if (matrix_.coupling) coupling_.emplace(matrix_, block_, reads_layout_);
  read_matrix([&](const ExactLevel& fine) {
    NearNull near_null =
        nodes.near_null(matrix_.communicator, block_, reads_layout_ ? matrix_.order.user_rows() : nullptr);
    has_vectors_ = near_null.count > 0;
    hierarchy_ = std::make_unique<Hierarchy>(fine, std::move(near_null), std::move(recipe));
  });
  cycle_ = std::make_unique<Cycle>(device, *hierarchy_, 1);
}

bool Multigrid::follow_values(Reuse reuse) {
  if (reuse == Reuse::rebuild) return false;
  if (reuse == Reuse::keep || (reuse == Reuse::automatic && !has_drifted())) return true;
  if (first_row_scales_.empty()) first_row_scales_.swap(row_scales_);
  read_matrix([&](const ExactLevel& fine) { hierarchy_->refresh(fine); });
  fitting_version_ = matrix_.version;
  return true;
}

double Multigrid::growth_spread() const {
  const Growth growth =
      growth_since(matrix_, (first_row_scales_.empty() ? row_scales_ : first_row_scales_).data());
  return growth.most.value / growth.least.value;
}

double Multigrid::growth() const {
  return is_of_present_values() ? 1 : growth_since(matrix_, row_scales_.data()).most.value * value_scale_;
}

bool Multigrid::has_drifted() const {
  if (fitting_version_ == matrix_.version) return false;
  Device& device = matrix_.device();
  const Buffer<double> r_buffer(device, matrix_.rows);
  double* r = r_buffer.data();
  const float* before = row_scales_.data();
  const double* now = matrix_.row_scales.data();
  const double scale = value_scale_;
  const double unit = 1 / input_scale_;
  const double heavy = heavy_diagonal_;
  const Index* level_rows = level_rows_;
  const int block = block_;
  auto growth = reduce<Growth>(device, matrix_.rows, [=] HEADRACE_HD(Count i, Growth & total) {
    const double old = before[i] / scale;
    total.add(now[i] / old);
    // Each unknown of a node gets a value of its own, so that no translation is missed.
    r[i] = old < heavy ? unit * old * (1 - 0.8 * (user_row(level_rows, i) % block)) : 0;
  });
  growth = matrix_.communicator.merge(growth);
  if (!(growth.most.value <= most_growth_spread * growth.least.value)) return true;

  // A small shift of the diagonal shows only in smooth vectors, such as z = M^-1 D 1. There z.A z was about
  // z.r.
  const Buffer<double> z(device, matrix_.rows);
  const Buffer<double> energies(device, 2);
  apply({r, z.data(), energies.data()});
  matrix_.product().apply({z.data(), r, energies.data() + 1});
  matrix_.communicator.sum(energies.data(), 2);
  const std::vector<double> seen = energies.to_host();
  const double share = std::copysign(1.0, output_scale_) * seen[1] / seen[0] / growth.most.value;
  if (std::isnan(share) || share < least_energy_share || share > most_energy_share) return true;
  fitting_version_ = matrix_.version;
  return false;
}

const Cycle& Multigrid::cycle_for(int width) const {
  if (cycle_->width() < width) cycle_ = std::make_unique<Cycle>(matrix_.device(), *hierarchy_, width);
  return *cycle_;
}

std::optional<NarrowPorts> Multigrid::narrow_ports(int width) const {
  if (level_rows_ != nullptr || std::isfinite(heavy_diagonal_)) return std::nullopt;
  const Cycle& cycle = cycle_for(width);
  return NarrowPorts{cycle.input(), hierarchy_->scales(), input_scale_,
                     [&cycle, width](const int* skip) { return cycle.run(width, skip); }, output_scale_};
}

void Multigrid::apply(const Product& product) const {
  Device& device = matrix_.device();
  const Cycle& cycle = cycle_for(product.width);
  const Extent extent = {matrix_.rows, product.width};
  const double* scales = hierarchy_->scales();
  stream_columns(device, extent,
                 Enter{{product, level_rows_, scales, heavy_diagonal_, input_scale_}, cycle.input()});
  const float* x = cycle.run(product.width, product.skip);
  stream_columns(device, extent, Leave{{product, level_rows_, scales, heavy_diagonal_, output_scale_}, x},
                 product.dot);
}

std::size_t Multigrid::bytes() const {
  return Cycle::bytes(*hierarchy_) + matrix_.rows * (4 * sizeof(double) + 2 * sizeof(float));
}

std::vector<MultigridLevel> Multigrid::levels() const {
  std::vector<MultigridLevel> sizes;
  const int doubles = doubles_per_number(matrix_.is_complex());
  for (const Level& level : hierarchy_->levels()) {
    if (!level.gathering) sizes.push_back({level.all_rows / doubles, level.all_entries / doubles / doubles});
  }
  return sizes;
}

std::string Multigrid::detail() const {
  const std::vector<MultigridLevel> sizes = levels();
  std::string text = std::to_string(sizes.size()) + (sizes.size() == 1 ? " level of " : " levels of ");
  for (const MultigridLevel& size : sizes)
    text += (&size == sizes.data() ? "" : ", ") + std::to_string(size.rows);
  text += " rows";
  for (const Level& level : hierarchy_->levels()) {
    if (level.gathering) text += ", gathered from level " + std::to_string(level.depth + 1);
  }
  const Count unknowns = matrix_.names.shown(block_);
  if (unknowns > 1) text += ", " + std::to_string(unknowns) + " unknowns a node";
  return text;
}

std::string Multigrid::advice(bool was_slow) const {
  const auto unknowns = static_cast<int>(matrix_.names.shown(block_));
  const bool has_rotations =
      Nodes::has_rotations(unknowns, 2) || (!matrix_.is_complex() && Nodes::has_rotations(unknowns, 3));
  if (has_vectors_) return "";
  if (has_coordinates_) {
    return "the coordinates were not used: a node has " + std::to_string(unknowns) +
           (unknowns == 1 ? " unknown" : " unknowns") + ", and only nodes with 2 in a plane" +
           (matrix_.is_complex() ? " have rigid-body modes that a complex matrix can use"
                                 : ", or 3 or 6 in space, have rigid-body modes");
  }
  if (!was_slow || !has_rotations) return "";
  return "if this is a structure, its nodes' coordinates would cut the iterations several times over";
}

}  // namespace headrace::amg
