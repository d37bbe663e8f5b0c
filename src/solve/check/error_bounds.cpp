#include "solve/check/error_bounds.hpp"

#include <algorithm>
#include <cmath>

#include "solve/amg/multigrid.hpp"
#include "solve/check/correction.hpp"
#include "solve/check/error_size.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// Of a residual, over the diagonal times x.
constexpr double residual_rounding = 4 * unit_roundoff;

// Multigrid is built on constants, which are all the smooth vectors that diffusion has. Another matrix may
// have others, wherever stiff rows meet soft ones or the cycle proves a poor match.
constexpr double most_trusted_contrast = 1e4;
constexpr double most_trusted_condition = 1e3;
// A structure may hide a mechanism that no entry shows. Only a load that moves its softest vectors would have
// moved that too, and x then has no more energy than they. A single field has no mechanisms, and
// shows itself by how well multigrid does without any vector but the constant.
constexpr double most_scalar_condition = 10;
// Aggregates serve diffusion whose rows have since grown by factors no further apart than this.
constexpr double most_trusted_growth = 100;
// Nor does a cycle touch the kernel of a penalty that is spread over the whole matrix. The share of the
// dimensions that cycles leave alone is that of a random vector which is still there after them.
constexpr int most_test_cycles = 5;
constexpr double most_share_left = 0.06;
// A short run has met only the upper end of a cycle's spectrum.
constexpr double least_condition = 10;

// An eigenvector escapes a probe only if its share of the random b is below what is left of that. This much
// of a typical share gives that a chance of one in a thousand, and less on a small matrix.
constexpr double probe_leftover = 1e-3;
constexpr double least_probe_reduction = 1e-6;
// And its share may be small by chance.
constexpr double probe_margin = 10;
// It takes about as many iterations as the solve before it, unless that had a good guess.
constexpr Count least_probe_iterations = 300;

// A probe costs about as much as refinement, and serves every solve with these values. Only what the call
// itself shows decides, and no earlier call, so that the same b gives the same x again.
bool repays_probe(const Engine& engine, const Column& column) {
  return engine.has_factors || column.has_guess || column.is_one_of_many;
}

Count probe_iterations(const Engine& engine, const Outcome& outcome) {
  return std::max(least_probe_iterations, 2 * (outcome.iterations - engine.first_iteration));
}

// What a Krylov method needs so many iterations for.
double condition_behind(Count iterations, double reduction) {
  const double root =
      2 * static_cast<double>(iterations) / std::log(2 / std::clamp(reduction, unit_roundoff, 0.5));
  return std::max(1.0, root * root);
}

const amg::Multigrid* multigrid_of(const System& system) {
  return dynamic_cast<const amg::Multigrid*>(system.preconditioner);
}

Buffer<double> preconditioned(const System& system, const double* r) {
  Buffer<double> z(system.device, system.rows);
  VectorSteps<double>(system).precondition(r, z.data());
  return z;
}

bool moves_smooth_vectors(const System& system, const Column& column, const amg::Reach& reach) {
  const double energy = std::fabs(dot_of(system, column.x.data(), column.problem.b()));
  const double mass = dot_of(system, column.x.data(), column.x.data(), system.row_scales);
  return energy <= reach.least_energy.value * mass && std::isfinite(mass);
}

// `weight` brings the top of the preconditioned spectrum to 1.
bool damps_noise(const System& system, double weight) {
  const VectorSteps<double> steps(system);
  const Buffer<double> noise = random_vector(system, nullptr);
  const Buffer<double> error(system.device, system.rows);
  // In the range of the methods' own vectors.
  const double scale = 1 / std::sqrt(system.typical_scale);
  steps.combine(error.data(), {{noise.data(), nullptr, scale}});
  const auto rows = static_cast<double>(system.communicator.merge(system.rows));
  const Buffer<double> product(system.device, system.rows);
  const Buffer<double> z(system.device, system.rows);
  for (int cycle = 0; cycle < most_test_cycles; ++cycle) {
    steps.multiply(error.data(), product.data());
    steps.precondition(product.data(), z.data());
    steps.combine(error.data(), {{error.data()}, {z.data(), nullptr, -weight}});
    const double share = std::fabs(dot_of(system, noise.data(), error.data())) / scale / rows;
    if (share <= most_share_left || !(share < 1)) return share <= most_share_left;
  }
  return false;
}

}  // namespace

void ErrorBounds::forget_preconditioner() {
  damps_noise_.reset();
  probe_.reset();
  was_probed_ = false;
}

double ErrorBounds::by_spectrum(const Engine& engine, const Column& column, std::optional<Spectrum> spectrum,
                                ResidualVectors vectors, double tolerance, const NullSpace* null_space) {
  const System& system = engine.system;
  double* r = vectors.r;
  const bool is_singular = null_space != nullptr && !null_space->is_empty();
  Buffer<double> own_z;
  if (is_singular) null_space->remove_from(r, system.row_scales);
  if (is_singular || system.communicator.any(system.rows > 0 && vectors.z == nullptr))
    own_z = preconditioned(system, r);
  if (is_singular) null_space->remove_from(own_z.data());
  const double* z = own_z.empty() ? vectors.z : own_z.data();
  // A guess may have needed no iteration. This is what the first would have shown.
  if (!spectrum) {
    const Buffer<double> product(system.device, system.rows);
    system.matrix.apply({z, product.data()});
    const double quotient = std::fabs(dot_of(system, z, product.data()) / dot_of(system, z, r));
    spectrum = quotient > 0 ? Spectrum{quotient, quotient} : Spectrum{1, 1};
  }
  const double least = std::min(
      spectrum->least, multigrid_of(engine.system) != nullptr ? spectrum->most / least_condition : HUGE_VAL);
  // With no diagonal to go by, r itself says nothing of x.
  const Buffer<double> error =
      error_bound(system, 1 / least, system.has_diagonal() ? r : z, system.row_scales, z);
  return worst_relative_size(system, structure_, error.data(), column.x.data(), tolerance, null_space);
}

std::optional<ErrorBound> ErrorBounds::find_by_multigrid(const Engine& engine, const Column& column,
                                                         ResidualVectors r, double tolerance) {
  if (multigrid_of(engine.system) == nullptr || !is_cg(engine.method)) return std::nullopt;
  const amg::Multigrid& multigrid = *multigrid_of(engine.system);
  const std::optional<Spectrum>& spectrum = column.outcome.spectrum;
  const amg::Reach reach = multigrid.reach();
  const double hidden = residual_rounding / reach.least_energy.value;
  if (reach.has_gaps || multigrid.finest().has_basis() || hidden > tolerance / 2) return std::nullopt;

  // Aggregates that were not made for each row's present links may straddle a weak one.
  const bool is_diffusion = structure_->is_diffusion();
  const int block = multigrid.finest().block();
  if (!is_diffusion || block > 1 || !multigrid.is_of_present_values()) {
    const bool is_matched = !spectrum || spectrum->condition() <= most_trusted_condition;
    const bool is_even = structure_->contrast() <= most_trusted_contrast ||
                         (is_diffusion && block == 1 && multigrid.growth_spread() <= most_trusted_growth);
    if (!is_matched || !is_even || !(is_diffusion || structure_->is_differential())) return std::nullopt;
    const bool is_scalar_field = block == 1 && spectrum && spectrum->condition() <= most_scalar_condition;
    if (!is_diffusion && !is_scalar_field && !moves_smooth_vectors(engine.system, column, reach))
      return std::nullopt;
    if (multigrid.has_drifted() || structure_->has_floating_region(block, multigrid.finest().level_rows()))
      return std::nullopt;
    if (!is_diffusion && !damps_noise_)
      damps_noise_ =
          damps_noise(engine.system, (structure_->matrix().diagonal.positive ? 1 : -1) / multigrid.growth());
    if (!damps_noise_.value_or(true)) return std::nullopt;
  }
  const NullSpace* null_space = reach.null_vectors > 0 ? &structure_->null_space() : nullptr;
  if (null_space != nullptr && null_space->dimension() < reach.null_vectors) return std::nullopt;
  return ErrorBound{by_spectrum(engine, column, spectrum, r, tolerance, null_space), hidden};
}

std::optional<ErrorBound> ErrorBounds::find(const Engine& engine, const Column& column, ResidualVectors r,
                                            double tolerance) {
  const System& system = engine.system;
  std::optional<ErrorBound> best = find_by_multigrid(engine, column, r, tolerance);
  if (best) return best;
  const auto offer = [&](double hidden, const auto& find_reducible) {
    if (hidden > tolerance / 2 || (best && best->total() <= tolerance)) return;
    const ErrorBound bound = {find_reducible(), hidden};
    if (!best || bound.total() < best->total()) best = bound;
  };
  const auto by_scales = [&](double factor, const double* scales, const NullSpace* null_space) {
    const Buffer<double> error = error_bound(system, factor, r.r, scales);
    return worst_relative_size(system, structure_, error.data(), column.x.data(), tolerance, null_space);
  };

  if (const Structure::Dominance* dominance = structure_ != nullptr ? structure_->dominance() : nullptr)
    offer(residual_rounding / dominance->least_share,
          [&] { return by_scales(1, dominance->margins.data(), nullptr); });
  if (const std::optional<Probe> probe = repays_probe(engine, column) ? probe_ : std::nullopt) {
    const NullSpace* null_space = structure_ != nullptr ? structure_->symmetric_null_space() : nullptr;
    offer(residual_rounding * probe->condition, [&] {
      return probe->spectrum ? by_spectrum(engine, column, probe->spectrum, r, tolerance, null_space)
                             : by_scales(probe_margin * probe->inverse_norm, system.row_scales, null_space);
    });
  }
  return best;
}

double guess_error(const Engine& engine, const Column& column) {
  const System& system = engine.system;
  const Outcome& outcome = column.outcome;
  if (engine.factors) {
    const Buffer<double> r = residual_of(system, column).r;
    return relative_size(system, preconditioned(system, r.data()).data(), column.x.data());
  }
  const std::optional<Spectrum>& spectrum = outcome.spectrum;
  const double residual = std::max(outcome.relative.scaled, unit_roundoff);
  const double condition = spectrum ? spectrum->condition()
                                    : condition_behind(outcome.iterations - engine.first_iteration, residual);
  if (system.preconditioner->fusion() != Fusion::row_scales) return std::min(1.0, condition * residual);
  // Under Jacobi's preconditioner a smooth b has a far larger x than the condition number allows for.
  const double scaled_b = column.problem.b_norms().scaled / column.problem.weights().scaled;
  const double error = residual * scaled_b * (spectrum ? 1 / spectrum->least : condition);
  return error < norm_of(system, column.x.data()) ? error / norm_of(system, column.x.data()) : 1;
}

bool ErrorBounds::wants_probe(const Engine& engine, const SolveOptions& options, const Column& column) const {
  const Count iterations = column.outcome.iterations;
  return !was_probed_ && repays_probe(engine, column) &&
         iterations + 2 * probe_iterations(engine, column.outcome) <= iteration_limit(options);
}

bool ErrorBounds::probe(const Engine& engine, const SolveOptions& options, const Outcome& outcome) {
  const System& system = engine.system;
  const Buffer<double> b = random_vector(system, system.row_scales);
  const NullSpace* null_space = structure_ != nullptr ? structure_->symmetric_null_space() : nullptr;
  if (null_space != nullptr) null_space->remove_from(b.data(), system.row_scales);
  Correction correction(engine, b.data());
  was_probed_ = correction.is_zero();
  if (was_probed_) return true;

  const auto rows = static_cast<double>(system.communicator.merge(system.rows));
  const double reduction = std::min(least_probe_reduction, probe_leftover / std::sqrt(rows));
  const std::optional<Spectrum> spectrum =
      correction.run_apart(options, reduction, probe_iterations(engine, outcome), outcome);
  was_probed_ = correction.failure != Ending::monitor;
  if (correction.failure || correction.left.scaled > 2 * reduction) return was_probed_;

  if (null_space != nullptr) null_space->remove_from(correction.d.data());
  const double inverse_norm = norm_of(system, correction.d.data());
  double norm = 1;
  if (structure_ == nullptr) {
    system.matrix.apply({b.data(), correction.d.data()});
    norm = norm_of(system, correction.d.data()) / std::sqrt(rows);
  }
  probe_ = {spectrum, inverse_norm, norm * inverse_norm};
  return true;
}

}  // namespace headrace
