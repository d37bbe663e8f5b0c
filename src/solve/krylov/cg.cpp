// Preconditioned conjugate gradients. fast_cg/ has quicker forms of this loop for one column.
#include "solve/krylov/cg_recurrence.hpp"
#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

// The sums are r.z, the residual's norms, and then p.Ap.
constexpr int curvature_sum = 3;

struct ClassicScalars {
  CgState state;
  IterationRecord last;

  HEADRACE_HD void take_rho(RunLog& log, ColumnSums sums) {
    state = {.rho = sums.at(0), .squared_targets = log.squared_targets};
  }

  HEADRACE_HD void end_iteration(RunLog& log, ColumnSums sums) {
    const double curvature = sums.at(curvature_sum);
    if (state.advance(curvature, state.step_length(curvature), {sums.at(0), sums.squares()}, last))
      log.add(last);
    log.stop = state.stop;
  }
};

// How much of the preconditioner the steps around it take on: none, all of a diagonal one, or the converting
// to and from single precision.
enum class Fused { nothing, diagonal, conversion };

// r -= alpha q, with r's norms. Under a diagonal M it also sums r.z.
template <Fused What>
struct UpdateResidual {
  static constexpr int sums = 3;
  static constexpr int resident_blocks = 3;
  Columns<ClassicScalars> all;
  double* r;
  const double* q;
  const double* row_scales;
  DiagonalPreconditioner diagonal;
  float* narrow_r;
  const double* narrow_scales;
  double narrow_factor;
  double alpha = 0;

  HEADRACE_HD bool begin(int column) {
    alpha = all.scalars[column].state.step_length(all.sums_of(column).at(curvature_sum));
    diagonal.weights = all.logs[column].weights;
    return all.stops[column] == 0;
  }

  HEADRACE_HD void operator()(Count row, Count at, double* totals) const {
    const double narrow_scale = What == Fused::conversion ? narrow_scales[row] : 0;
    const double scale = row_scales[row];
    const double own = r[at] - alpha * q[at];
    const double divided = own / scale;
    r[at] = own;
    if (What == Fused::diagonal)
      totals[0] += own * (diagonal.is_jacobi ? divided : own * diagonal.inverse_uniform);
    if (What == Fused::conversion)
      narrow_r[at] = narrow_scale != 0 ? static_cast<float>(own * narrow_factor / narrow_scale) : 0;
    totals[1] += squared_magnitude(own * diagonal.weights.plain);
    totals[2] += squared_magnitude(divided * diagonal.weights.scaled);
  }
};

// r.z from their forms in single precision, in which z has no more digits anyway.
struct NarrowDot {
  static constexpr int sums = 1;
  const int* stops;
  const float* r;
  const float* z;
  const double* scales;
  double factor;

  HEADRACE_HD bool begin(int column) const { return stops[column] == 0; }
  HEADRACE_HD void operator()(Count row, Count at, double* dot) const {
    *dot += scales[row] * factor * r[at] * z[at];
  }
};

// x += alpha p, and p = z + beta p. Under a diagonal M, `z` is r, which it divides itself.
template <Fused What>
struct UpdateDirection {
  using Z = std::conditional_t<What == Fused::conversion, float, double>;
  static constexpr int sums = 0;
  Columns<ClassicScalars> all;
  // The iteration at which a column stops still moves its x.
  Count iteration;
  double* x;
  double* p;
  const Z* z;
  double z_factor;
  const double* row_scales;
  DiagonalPreconditioner diagonal;
  IterationRecord last = {};

  HEADRACE_HD bool begin(int column) {
    last = all.scalars[column].last;
    return all.logs[column].iterations == iteration;
  }

  HEADRACE_HD void operator()(Count row, Count at, double* /*totals*/) const {
    const double direction = p[at];
    const double own_z = What == Fused::diagonal ? diagonal.solve(z[at], row_scales[row]) : z_factor * z[at];
    x[at] += last.alpha * direction;
    p[at] = own_z + last.beta * direction;
  }
};

template <Fused What>
class ConjugateGradients final : public Stepwise<ClassicScalars> {
 public:
  ConjugateGradients(const System& system, int width, NarrowPorts ports = {nullptr, nullptr, 1, nullptr, 1})
      : Stepwise(system, width), ports_(std::move(ports)) {}

 private:
  void queue_start() override {
    iteration_ = 0;
    steps_.precondition(r_.data(), p_.data(), sums());
    advance<&ClassicScalars::take_rho>();
  }

  void queue_iteration() override {
    steps_.multiply(p_.data(), q_.data(), sums(0, curvature_sum));
    stream_columns(system_.device, extent(),
                   UpdateResidual<What>{all_, r_.data(), q_.data(), system_.row_scales, diagonal_,
                                        ports_.input, ports_.scales, ports_.input_factor},
                   sums());
    const auto* z = precondition();
    system_.communicator.sum(sums(), 3 * width());
    advance<&ClassicScalars::end_iteration>();
    stream_columns(system_.device, extent(),
                   UpdateDirection<What>{all_, ++iteration_, x_.data(), p_.data(), z, ports_.output_factor,
                                         system_.row_scales, diagonal_});
  }

  // What the steps leave of z = M^-1 r and r.z.
  const typename UpdateDirection<What>::Z* precondition() {
    if constexpr (What == Fused::diagonal) {
      return r_.data();
    } else if constexpr (What == Fused::conversion) {
      const float* z = ports_.run(all_.stops);
      const double factor = ports_.output_factor / ports_.input_factor;
      stream_columns(system_.device, extent(), NarrowDot{all_.stops, ports_.input, z, ports_.scales, factor},
                     sums());
      return z;
    } else {
      // q has served, and takes z.
      system_.preconditioner->apply({r_.data(), q_.data(), sums(), all_.stops, width()});
      return q_.data();
    }
  }

  NarrowPorts ports_;
  DiagonalPreconditioner diagonal_ = DiagonalPreconditioner::of(system_);
  Multivector p_{system_.device, extent()};
  Multivector q_{system_.device, extent()};
  Count iteration_ = 0;
};

}  // namespace

std::unique_ptr<Krylov> make_cg(const System& system, int width) {
  if (system.preconditioner->fusion() != Fusion::none)
    return std::make_unique<ConjugateGradients<Fused::diagonal>>(system, width);
  if (std::optional<NarrowPorts> ports = system.preconditioner->narrow_ports(width))
    return std::make_unique<ConjugateGradients<Fused::conversion>>(system, width, std::move(*ports));
  return std::make_unique<ConjugateGradients<Fused::nothing>>(system, width);
}

}  // namespace headrace
