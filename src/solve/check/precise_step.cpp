#include "solve/check/precise_step.hpp"

#include <algorithm>
#include <cmath>

#include "solve/check/correction.hpp"
#include "solve/check/error_size.hpp"
#include "solve/check/precise_residual.hpp"
#include "solve/check/vectors.hpp"
#include "solve/krylov/vector_steps.hpp"

namespace headrace {
namespace {

// A row where x is tiny, as far from a point source, need not be solved to its own last digits. But a scaled
// column looks the same, so the allowance shrinks as the matrix's scales spread, down to this.
constexpr double least_allowance = 1e-12;
// Of a null vector's product, over the magnitudes that went into it.
constexpr double null_share = 8 * unit_roundoff;
constexpr double rough_null_share = 1e-5;

// For each component, the power of two that brings its magnitudes near the rows' scales.
std::vector<double> balance(const System& system, const Components* components, const double* magnitudes) {
  const double* scales = system.row_scales;
  const Buffer<double> sizes =
      vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) { return magnitudes[i] / scales[i]; });
  const auto factor_for = [](double mean) {
    return mean > 0 ? std::ldexp(1.0, -std::clamp(std::ilogb(mean), -1022, 1022)) : 1;
  };
  if (components == nullptr)
    return {factor_for(norm_of(system, sizes.data()) / std::sqrt(system.communicator.merge(system.rows)))};
  std::vector<double> factors = components->sum(sizes.data());
  const std::vector<double> rows = components->sizes();
  for (std::size_t c = 0; c < factors.size(); ++c) factors[c] = factor_for(factors[c] / rows[c]);
  return factors;
}

void scale(const System& system, const Components* components, const std::vector<double>& factors,
           double* vector) {
  const Buffer<double> spread = components != nullptr ? components->spread(factors) : Buffer<double>();
  const double* by_row = spread.data();
  const double common = components != nullptr ? 1 : factors.front();
  for_each(system.device, system.rows,
           [=] HEADRACE_HD(Count i) { vector[i] *= by_row != nullptr ? by_row[i] : common; });
}

// The root of its mean square. The magnitudes are balanced.
double rowwise_error(const System& system, const double* r, const double* magnitudes, double allowance) {
  const double* scales = system.row_scales;
  const Buffer<double> shares = vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) {
    return r[i] / (magnitudes[i] + allowance * scales[i]);
  });
  return norm_of(system, shares.data()) / std::sqrt(system.communicator.merge(system.rows));
}

// An iteration leaves such a vector rough, but under a symmetric matrix its energy shows that only in the
// second order.
bool is_null_vector(const System& system, const MatrixPart* matrix, bool is_symmetric, const double* v) {
  const PreciseResidual product = precise_residual(system, matrix, nullptr, v);
  const double* r = product.r.data();
  const double* magnitudes = product.magnitudes.data();
  if (!is_symmetric)
    return relative_size(system, r, magnitudes) <= null_share && norm_of(system, magnitudes) > 0;
  if (relative_size(system, r, magnitudes) > rough_null_share) return false;
  const Buffer<double> sizes =
      vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) { return std::fabs(v[i]); });
  const double magnitude = dot_of(system, sizes.data(), magnitudes);
  return std::fabs(dot_of(system, v, r)) < null_share * magnitude && std::isfinite(magnitude);
}

// A run that cannot finish either grows along a null vector, or is left with one as its residual.
bool has_met_null_vector(const Engine& engine, const MatrixPart* matrix, const Correction& correction) {
  const System& system = engine.system;
  const bool is_symmetric = is_cg(engine.method) || engine.method == Method::minres;
  const bool has_last = system.communicator.any(!correction.last_iterate.empty());
  if (is_null_vector(system, matrix, is_symmetric,
                     (has_last ? correction.last_iterate : correction.d).data()))
    return true;
  const Buffer<double> z(system.device, system.rows);
  VectorSteps<double>(system).precondition(correction.leftover.data(), z.data());
  return is_null_vector(system, matrix, is_symmetric, z.data());
}

Buffer<double> sum_of(const System& system, const double* x, const double* d) {
  return vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) { return x[i] + d[i]; });
}

}  // namespace

void PreciseStep::add_to(Column& column) const {
  if (d) column.problem.add_base(d->data(), column.x.data());
}

PreciseStep find_precise_step(const Engine& engine, const SolveOptions& options, Structure* structure,
                              Column& column, const StepAim& aim) {
  const System& system = engine.system;
  const MatrixPart* matrix = structure != nullptr ? &structure->matrix() : nullptr;
  const NullSpace* null_space = structure != nullptr ? structure->symmetric_null_space() : nullptr;
  PreciseResidual residual = precise_residual(system, matrix, column.problem.b(), column.x.data());
  if (null_space != nullptr) null_space->remove_from(residual.r.data(), system.row_scales);
  const Components* components =
      structure != nullptr && structure->components().count() > 1 ? &structure->components() : nullptr;
  std::vector<double> factors = balance(system, components, residual.magnitudes.data());
  scale(system, components, factors, residual.r.data());
  scale(system, components, factors, residual.magnitudes.data());
  if (!std::isfinite(norm_of(system, residual.r.data())))
    return {.failure = Ending::overflowed, .size = 1, .left = 1};
  Correction correction(engine, residual.r.data());
  // A component with real entries falls into two, and complex arithmetic carries rounding from one to the
  // other.
  const bool can_leak = system.is_complex() && components != nullptr;
  if (!can_leak) residual.r = {};
  if (correction.is_zero()) return {};

  const ResidualNorms room = correction.shares_of(residual.magnitudes.data());
  const double reduction = aim.backward_error * std::min(room.plain, room.scaled);
  correction.run(options, std::clamp(reduction, aim.most_fall, aim.least_fall), column.outcome);
  PreciseStep step = {
      .failure = correction.failure,
      .left = correction.left.scaled,
      .is_solved = correction.is_solved,
      .backward_error_before = 1 / std::min(room.plain, room.scaled),
      .backward_error = std::max(correction.left.plain / room.plain, correction.left.scaled / room.scaled)};
  if (structure != nullptr) {
    step.rowwise_backward_error =
        rowwise_error(system, correction.leftover.data(), residual.magnitudes.data(),
                      std::max(1 / structure->scale_spread(), least_allowance));
  }
  if (aim.seeks_null_vector && !is_interruption(step.failure))
    step.found_null_vector = has_met_null_vector(engine, matrix, correction);

  double* d = correction.d.data();
  if (can_leak) clear_unloaded(system, structure, residual.r.data(), d);
  for (double& factor : factors) factor = 1 / factor;
  scale(system, components, factors, d);
  if (null_space != nullptr) null_space->remove_from(d);
  step.size =
      worst_relative_size(system, structure, d, sum_of(system, column.x.data(), d).data(), 0, null_space);
  step.d = std::move(correction.d);
  return step;
}

}  // namespace headrace
