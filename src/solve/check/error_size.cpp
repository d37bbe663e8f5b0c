#include "solve/check/error_size.hpp"

#include <cmath>
#include <numbers>

#include "solve/check/vectors.hpp"

namespace headrace {
namespace {

struct Extremes {
  Largest<double> error{0};
  Largest<double> x{0};
  Largest<double> share{0};

  HEADRACE_HD void operator+=(const Extremes& other) {
    error += other.error;
    x += other.x;
    share += other.share;
  }
};

struct Norms {
  double error = 0;
  double x = 0;
  // The most that a row's error is of its own x.
  double rowwise_share = 0;

  HEADRACE_HD void operator+=(const Norms& other) {
    error += other.error;
    x += other.x;
  }
};

HEADRACE_HD double square_over(double value, double unit) {
  return unit > 0 ? (value / unit) * (value / unit) : 0;
}

// NaN counts as 1.
HEADRACE_HD double share_of(double error, double x) { return error == 0 ? 0 : error < x ? error / x : 1; }

// Each vector is divided by its largest entry, so that no square overflows or vanishes.
Norms norms_of(const System& system, const double* error, const double* x) {
  const Extremes most = system.communicator.merge(
      reduce<Extremes>(system.device, system.rows, [=] HEADRACE_HD(Count i, Extremes & total) {
        total.error.add(std::isfinite(error[i]) ? std::fabs(error[i]) : HUGE_VAL);
        total.x.add(std::fabs(x[i]));
        total.share.add(share_of(std::fabs(error[i]), std::fabs(x[i])));
      }));
  const Norms squares = system.communicator.merge(
      reduce<Norms>(system.device, system.rows, [=] HEADRACE_HD(Count i, Norms & total) {
        total += {square_over(error[i], most.error.value), square_over(x[i], most.x.value)};
      }));
  return {std::sqrt(squares.error) * most.error.value, std::sqrt(squares.x) * most.x.value, most.share.value};
}

std::vector<double> sum_magnitudes(const System& system, const Components& components, const double* vector) {
  return components.sum(vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) {
                          return std::fabs(vector[i]);
                        }).data());
}

std::vector<double> norms_by_component(const System& system, const Components& components,
                                       const double* vector) {
  std::vector<double> norms = sum_magnitudes(system, components, vector);
  const Buffer<double> unit_buffer = components.spread(norms);
  double* units = unit_buffer.data();
  for_each(system.device, system.rows,
           [=] HEADRACE_HD(Count i) { units[i] = square_over(vector[i], units[i]); });
  const std::vector<double> squares = components.sum(units);
  for (std::size_t c = 0; c < norms.size(); ++c) norms[c] *= std::sqrt(squares[c]);
  return norms;
}

}  // namespace

double norm_of(const System& system, const double* vector) { return norms_of(system, vector, vector).error; }

double dot_of(const System& system, const double* a, const double* b, const double* weights) {
  return system.communicator.merge(
      reduce<double>(system.device, system.rows, [=] HEADRACE_HD(Count i, double& total) {
        total += a[i] * (weights != nullptr ? weights[i] : 1) * b[i];
      }));
}

double relative_size(const System& system, const double* error, const double* x) {
  const Norms norms = norms_of(system, error, x);
  return share_of(norms.error, norms.x);
}

double worst_relative_size(const System& system, Structure* structure, const double* error, const double* x,
                           double tolerance, const NullSpace* null_space) {
  Buffer<double> centred;
  if (null_space != nullptr && !null_space->is_empty()) {
    centred = Buffer<double>::copy_of(system.device, x, system.rows);
    null_space->remove_from(centred.data());
    x = centred.data();
  }
  const Norms whole = norms_of(system, error, x);
  if (structure != nullptr && whole.rowwise_share <= tolerance) return whole.rowwise_share;
  if (structure == nullptr || structure->components().count() == 1) return share_of(whole.error, whole.x);

  const std::vector<double> errors = norms_by_component(system, structure->components(), error);
  const std::vector<double> sizes = norms_by_component(system, structure->components(), x);
  Largest<double> worst{0};
  for (std::size_t c = 0; c < errors.size(); ++c) worst.add(share_of(errors[c], sizes[c]));
  return system.communicator.merge(worst).value;
}

void clear_unloaded(const System& system, Structure* structure, const double* b, double* x) {
  if (structure == nullptr) return;
  const auto stray =
      reduce<FirstSeen>(system.device, system.rows, [=] HEADRACE_HD(Count i, FirstSeen & total) {
        if (b[i] == 0 && x[i] != 0) total.add(i);
      });
  if (!system.communicator.merge(stray) || structure->components().count() == 1) return;
  const Components& components = structure->components();
  const Buffer<double> load_buffer = components.spread(sum_magnitudes(system, components, b));
  const double* loads = load_buffer.data();
  for_each(system.device, system.rows, [=] HEADRACE_HD(Count i) { x[i] = loads[i] != 0 ? x[i] : 0; });
}

Buffer<double> error_bound(const System& system, double factor, const double* r, const double* scales,
                           const double* z) {
  return vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) {
    const double local = std::fabs(r[i]) / scales[i];
    return z != nullptr ? larger(factor * std::fabs(z[i]), local / 2) : factor * local;
  });
}

Buffer<double> random_vector(const System& system, const double* scales) {
  const Count first = system.communicator.sum_before(system.rows);
  return vector_of(system.device, system.rows, [=] HEADRACE_HD(Count i) {
    return std::numbers::sqrt3 * random_value(first + i) * (scales != nullptr ? scales[i] : 1);
  });
}

}  // namespace headrace
