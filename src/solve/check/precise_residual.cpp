#include "solve/check/precise_residual.hpp"

#include <cmath>

#include "distributed/whole_rows.hpp"
#include "solve/check/vectors.hpp"

namespace headrace {
namespace {

// A sum that carries its rounding errors along (Ogita, Rump and Oishi).
struct CompensatedSum {
  double sum = 0;
  double error = 0;

  HEADRACE_HD void add(double term) {
    const double next = sum + term;
    const double taken = next - sum;
    error += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  HEADRACE_HD void add_product(double a, double b) {
#ifdef __CUDA_ARCH__
    // nvcc would fuse a plain product into the sum.
    const double product = __dmul_rn(a, b);
#else
    const double product = a * b;
#endif
    error += std::fma(a, b, -product);
    add(product);
  }

  HEADRACE_HD double total(Team team) {
    for (int distance = team.size / 2; distance > 0; distance /= 2) {
      error += team.from_partner(error, distance);
      add(team.from_partner(sum, distance));
    }
    return sum + error;
  }
};

// With the signs of x changed at random, a row's terms no longer cancel.
PreciseResidual residual_of_operator(const System& system, const double* b, const double* x) {
  Device& device = system.device;
  const Buffer<double> mixed = vector_of(
      device, system.rows, [=] HEADRACE_HD(Count i) { return std::copysign(x[i], random_value(i)); });
  PreciseResidual residual = {{device, system.rows}, {device, system.rows}};
  double* r = residual.r.data();
  double* magnitudes = residual.magnitudes.data();
  system.matrix.apply({x, r});
  system.matrix.apply({mixed.data(), magnitudes});
  for_each(device, system.rows, [=] HEADRACE_HD(Count i) {
    const double load = b != nullptr ? b[i] : 0;
    r[i] = load - r[i];
    magnitudes[i] = std::fabs(magnitudes[i]) + std::fabs(load);
  });
  return residual;
}

}  // namespace

PreciseResidual precise_residual(const System& system, const MatrixPart* matrix, const double* b,
                                 const double* x) {
  if (matrix == nullptr) return residual_of_operator(system, b, x);
  PreciseResidual residual = {{system.device, system.rows}, {system.device, system.rows}};
  double* r = residual.r.data();
  double* magnitudes = residual.magnitudes.data();
  const DeviceInput<double> whole = with_ghosts(*matrix, x);
  const double* all = whole.data();
  for_each_row(*matrix, [=] HEADRACE_HD(const WholeRows& rows, Count row, Team team) {
    CompensatedSum sum = {b != nullptr && team.leads() ? b[row] : 0};
    double magnitude = std::fabs(sum.sum);
    rows.visit(row, team, [&](Index column, double value) {
      sum.add_product(-value, all[column]);
      magnitude += std::fabs(value * all[column]);
    });
    const double total = sum.total(team);
    magnitude = team.sum(magnitude);
    if (!team.leads()) return;
    r[row] = total;
    magnitudes[row] = magnitude;
  });
  return residual;
}

}  // namespace headrace
