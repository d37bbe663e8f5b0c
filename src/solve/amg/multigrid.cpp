#include "solve/amg/multigrid.hpp"

#include "runtime/stream_columns.hpp"
#include "solve/amg/basis.hpp"
#include "solve/amg/dense_inverse.hpp"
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

// Of the search for rotations, where the levels do not tell how many it needs.
constexpr int unguided_steps = 30;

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

// The same where the level has unknowns of its own.
struct BasisBoundary : CycleBoundary {
  const double* basis;
  int block;
};

struct EnterBasis : BasisBoundary {
  static constexpr int sums = 0;
  const Index* solver_rows;
  float* b;

  HEADRACE_HD void operator()(Count i, Count at, double* /*sums*/) const {
    const Count row = user_row(level_rows, i);
    const Count first = row - static_cast<Index>(row) % block;
    double sum = 0;
    for (Count other = first; other <= row; ++other) {
      if (solver_rows[other] >= 0)
        sum += basis[other * block + row - first] * product.x[(solver_rows[other] - i) * product.width + at];
    }
    b[(row - i) * product.width + at] =
        diagonal[row] != 0 ? static_cast<float>(scale * sum / diagonal[row]) : 0;
  }
};

struct LeaveBasis : BasisBoundary {
  static constexpr int sums = 1;
  const float* x;

  HEADRACE_HD void operator()(Count i, Count at, double* dot) const {
    const Count row = user_row(level_rows, i);
    const Count first = row - static_cast<Index>(row) % block;
    double sum = 0;
    for (Count other = row; other < first + block; ++other)
      sum += basis[row * block + other - first] * x[(other - i) * product.width + at];
    *dot += product.finish(at, scale * sum);
  }
};

}  // namespace

FinestLevel::Values Multigrid::read_matrix() {
  const DiagonalSurvey& diagonal = matrix_.diagonal;
  const double scale =
      1 / smaller(diagonal.typical_scale(), diagonal.smallest_scale.value / smallest_scaled_row);
  const double power_of_two = std::ldexp(1.0, std::ilogb(scale));
  // The methods keep r.z near 1. A basis evens out the rows' scales.
  const bool is_even = finest_.has_basis();
  input_scale_ = std::ldexp(1.0, std::ilogb(is_even ? 1 / power_of_two : diagonal.typical_scale()) / 2);
  output_scale_ = (diagonal.positive ? 1 : -1) / input_scale_;
  const double heavy = heavy_row * diagonal.smallest_scale.value;
  heavy_diagonal_ = diagonal.largest_scale.value >= heavy && !is_even ? heavy : HUGE_VAL;

  row_scales_ = narrow_values(matrix_.device(), matrix_.row_scales, power_of_two);
  value_scale_ = power_of_two;
  return finest_.read(power_of_two);
}

Multigrid::Multigrid(const System& system, const Nodes& nodes, bool is_symmetric, const Recipe& recipe)
    : ApproximateInverse(system),
      matrix_(*system.entries),
      aggregated_version_(matrix_.version),
      fitting_version_(matrix_.version),
      finest_(matrix_, nodes, is_symmetric),
      has_coordinates_(nodes.has_coordinates()) {
  {
    FinestLevel::Values values = read_matrix();
    if (finest_.survey(values.level)) {
      values.copy = {};
      values = read_matrix();
    }
    NearNull near_null = given_near_null(values.level, nodes);
    // Scales bring back the unknowns that constants and rigid-body modes are for.
    if (finest_.has_basis() && (!finest_.is_rescaled() || nodes.has_vectors()))
      change_basis(matrix_.device(), values.level.a, finest_.basis(), near_null);
    // Levels that end in factors show nothing of the body's softness, so the rotations are sought at once.
    if (source_ != Source::constants || !finest_.has_joints())
      hierarchy_ = std::make_unique<Hierarchy>(values.level, std::move(near_null), recipe);
    if (source_ == Source::constants) add_rotations(values.level, recipe);
    if (!hierarchy_) hierarchy_ = std::make_unique<Hierarchy>(values.level, NearNull(), recipe);
  }
  cycle_ = std::make_unique<Cycle>(matrix_.device(), *hierarchy_, 1);
}

NearNull Multigrid::given_near_null(const ExactLevel& level, const Nodes& nodes) {
  if (nodes.has_vectors()) {
    source_ = Source::given_vectors;
    return nodes.vectors(level, finest_.user_rows());
  }
  const std::optional<Points> points = nodes.points(level, finest_.user_rows(), finest_.is_rearranged());
  if (!points) return {};
  std::optional<Fit> fit = Fit{Rotations::usual(points->dimensions), false};
  if (finest_.may_be_definite() && finest_.block() == points->dimensions) fit = fit_rotations(level, *points);
  // Scales are found only roughly, so with them the coordinates may be right and yet not fit.
  has_misfit_coordinates_ = !fit && !finest_.is_rescaled();
  has_coordinates_ = false;
  if (!fit) return {};
  source_ = fit->is_mended && !finest_.is_rescaled() ? Source::mended_coordinates : Source::coordinates;
  return rigid_modes(level, *points, fit->rotations, doubles_per_number(matrix_.is_complex()));
}

void Multigrid::add_rotations(const ExactLevel& level, const Recipe& recipe) {
  const int block = finest_.block();
  const bool is_coarsened = !hierarchy_ || hierarchy_->levels().front().coarsening.has_value();
  if (!finest_.may_be_definite() || block < 2 || block > 3 || !is_coarsened) return;
  // Scales that fall off towards the supports make any body look compact.
  const int steps = larger(hierarchy_ ? recovery_steps(reach(), level.scale, block) : 0,
                           !hierarchy_ || finest_.is_rescaled() ? unguided_steps : 0);
  if (steps == 0) return;
  try {
    std::optional<Points> points =
        recover_points(level, matrix_.diagonal.positive ? 1 : -1, steps, [&] { hierarchy_.reset(); });
    if (!points) return;
    NearNull modes = rigid_modes(level, *points, Rotations::usual(block), 1);
    points.reset();
    hierarchy_ = std::make_unique<Hierarchy>(level, std::move(modes), recipe);
    source_ = Source::matrix;
  } catch (const OutOfMemory&) {
    // The other parts may be anywhere by now.
    if (!matrix_.communicator.is_alone()) throw;
  }
}

bool Multigrid::follow_values(Reuse reuse) {
  if (reuse == Reuse::rebuild) return false;
  if (reuse == Reuse::keep || (reuse == Reuse::automatic && !has_drifted())) return true;
  if (first_row_scales_.empty()) first_row_scales_.swap(row_scales_);
  hierarchy_->refresh(read_matrix().level);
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
  const Index* level_rows = finest_.level_rows();
  const double* basis = finest_.basis();
  const int block = finest_.block();
  auto growth = reduce<Growth>(device, matrix_.rows, [=] HEADRACE_HD(Count i, Growth & total) {
    const double old = before[i] / scale;
    total.add(now[i] / old);
    // Each unknown of a node gets a value of its own, so that no translation is missed.
    const Count row = user_row(level_rows, i);
    const double smooth =
        (basis != nullptr ? basis[row * block + row % block] : 1) * (1 - 0.8 * (row % block));
    r[i] = old < heavy ? unit * old * smooth : 0;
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
  if (finest_.level_rows() != nullptr || finest_.has_basis() || std::isfinite(heavy_diagonal_))
    return std::nullopt;
  const Cycle& cycle = cycle_for(width);
  return NarrowPorts{cycle.input(), hierarchy_->scales(), input_scale_,
                     [&cycle, width](const int* skip) { return cycle.run(width, skip); }, output_scale_};
}

void Multigrid::apply(const Product& product) const {
  Device& device = matrix_.device();
  const Cycle& cycle = cycle_for(product.width);
  const Extent extent = {matrix_.rows, product.width};
  const auto boundary = [&](double scale) {
    return CycleBoundary{product, finest_.level_rows(), hierarchy_->scales(), heavy_diagonal_, scale};
  };
  // The places of eliminated unknowns move with the width.
  if (finest_.rows() > matrix_.rows)
    device.fill_bytes(cycle.input(), 0, finest_.rows() * product.width * sizeof(float));
  if (finest_.has_basis()) {
    const auto with_basis = [&](double scale) {
      return BasisBoundary{boundary(scale), finest_.basis(), finest_.block()};
    };
    stream_columns(device, extent,
                   EnterBasis{with_basis(input_scale_), finest_.solver_rows(), cycle.input()});
    const float* x = cycle.run(product.width, product.skip);
    return stream_columns(device, extent, LeaveBasis{with_basis(output_scale_), x}, product.dot);
  }
  stream_columns(device, extent, Enter{boundary(input_scale_), cycle.input()});
  const float* x = cycle.run(product.width, product.skip);
  stream_columns(device, extent, Leave{boundary(output_scale_), x}, product.dot);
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
  sizes.front().rows = matrix_.whole.rows / doubles;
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
  const Count unknowns = matrix_.names.shown(finest_.block());
  if (unknowns > 1) text += ", " + std::to_string(unknowns) + " unknowns a node";
  if (finest_.has_joints()) text += " or 6 a joint";
  if (finest_.is_rearranged()) text += ", regrouped";
  if (finest_.is_rescaled()) text += ", rescaled";
  if (source_ == Source::matrix) text += ", rotations from the matrix";
  const Level& last = hierarchy_->levels().back();
  if (last.solver && last.all_rows > DenseInverse::most_rows) text += ", the last level solved apart";
  return text;
}

std::string Multigrid::advice(bool was_slow) const {
  const auto unknowns = static_cast<int>(matrix_.names.shown(finest_.block()));
  const bool has_rotations =
      Nodes::has_rotations(unknowns, 2) || (!matrix_.is_complex() && Nodes::has_rotations(unknowns, 3));
  if (source_ == Source::mended_coordinates)
    return "the coordinates' axes are not those of the unknowns, and were matched to them; check their order "
           "and units";
  if (has_misfit_coordinates_)
    return "the coordinates were not used: they do not fit the matrix; check that they are in the order of "
           "its nodes";
  if (source_ != Source::constants) return "";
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
