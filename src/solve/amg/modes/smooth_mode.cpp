#include "solve/amg/modes/smooth_mode.hpp"

#include <bit>

#include "runtime/parallel.hpp"
#include "solve/amg/cycle.hpp"
#include "solve/amg/modes/small_eigen.hpp"
#include "solve/amg/recipe.hpp"

namespace headrace::amg {
namespace {

// The vector, its correction and its last step.
constexpr int trials = 3;
struct Trials {
  double* vectors[trials];
  double* products[trials];
};

// Upper triangles.
struct Projection {
  double energies[trials * trials] = {};
  double masses[trials * trials] = {};

  HEADRACE_HD void operator+=(const Projection& other) {
    for (int e = 0; e < trials * trials; ++e) {
      energies[e] += other.energies[e];
      masses[e] += other.masses[e];
    }
  }
};

// Products and masses are kept positive and near 1 by `unit`.
struct Masses {
  const double* scales;
  int width_bits;
  ModeProblem::Multiples multiples;
  double unit;

  HEADRACE_HD double operator[](Count at) const {
    return unit * scales[at >> width_bits] * multiples.of_column[at & ((1 << width_bits) - 1)];
  }
};

// A weight along no axis, so that no symmetry of the body hides a mode from it.
void write_first_input(Device& device, Count size, Masses masses, float* input) {
  for_each(device, size, [=] HEADRACE_HD(Count at) {
    input[at] = masses[at] > 0 ? 1 - 0.2F * static_cast<float>(at & ((1 << masses.width_bits) - 1)) : 0;
  });
}

void write_residual(Device& device, Count size, Masses masses, const Trials& t, double value, float* input) {
  for_each(device, size, [=] HEADRACE_HD(Count at) {
    input[at] = masses[at] > 0
                    ? to_single(masses.unit * t.products[0][at] / masses[at] - value * t.vectors[0][at])
                    : 0;
  });
}

void widen_correction(Device& device, Count size, const float* from, double* to) {
  for_each(device, size, [=] HEADRACE_HD(Count at) { to[at] = from[at]; });
}

Projection project(const Halo& halo, Count size, Masses masses, const Trials& t) {
  Projection all = halo.communicator().merge(
      reduce<Projection>(halo.device(), size, [=] HEADRACE_HD(Count at, Projection & total) {
        const double mass = masses[at];
        for (int i = 0; i < trials; ++i) {
          for (int j = i; j < trials; ++j) {
            total.energies[i * trials + j] += masses.unit * t.vectors[i][at] * t.products[j][at];
            total.masses[i * trials + j] += mass * t.vectors[i][at] * t.vectors[j][at];
          }
        }
      }));
  for (int i = 0; i < trials; ++i) {
    for (int j = 0; j < i; ++j) {
      all.energies[i * trials + j] = all.energies[j * trials + i];
      all.masses[i * trials + j] = all.masses[j * trials + i];
    }
  }
  return all;
}

void take_step(Device& device, Count size, const Trials& t, double own, double correction, double last) {
  // The first correction is the vector, and no step.
  const double kept = own != 0 ? 1 : 0;
  for_each(device, size, [=] HEADRACE_HD(Count at) {
    for (int side = 0; side < 2; ++side) {
      double* const* v = side == 0 ? t.vectors : t.products;
      const double step = correction * v[1][at] + last * v[2][at];
      v[0][at] = own * v[0][at] + step;
      v[2][at] = kept * step;
    }
  });
}

double total_mass(const Halo& halo, Count size, Masses masses) {
  return halo.communicator().merge(
      reduce<double>(halo.device(), size, [=] HEADRACE_HD(Count at, double& sum) { sum += masses[at]; }));
}

}  // namespace

Buffer<double> find_smooth_mode(const ModeProblem& problem, int steps) {
  const Halo& halo = *problem.scalar.halo;
  Device& device = halo.device();
  const int width = problem.width;
  const Hierarchy hierarchy(problem.scalar, {}, recipe_of({}));
  const Cycle cycle(device, hierarchy, width);
  const Masses masses = {hierarchy.scales(), std::countr_zero(static_cast<unsigned>(width)),
                         problem.multiples, problem.sign * problem.scalar.scale};
  const Count size = Count{halo.own()} * width;
  const Count room = Count{halo.size()} * width;
  auto mode = Buffer<double>::zeros(device, room);
  const auto others = Buffer<double>::zeros(device, 5 * room);
  double* rest = others.data();
  const Trials t = {{mode.data(), rest, rest + room}, {rest + 2 * room, rest + 3 * room, rest + 4 * room}};
  const double norm = std::sqrt(total_mass(halo, size, masses));

  double value = 0;
  for (int step = 0; step <= steps; ++step) {
    if (step > 0) write_residual(device, size, masses, t, value, cycle.input());
    if (step == 0) write_first_input(device, size, masses, cycle.input());
    widen_correction(device, size, cycle.run(width, nullptr), t.vectors[1]);
    halo.share(t.vectors[1], width);
    problem.multiply(t.vectors[1], t.products[1]);
    const Projection projection = project(halo, size, masses, t);
    const Eigenpairs pairs = eigenpairs_of(trials, projection.energies, projection.masses);
    if (pairs.values.empty() || !std::isfinite(pairs.values[0])) break;
    const double* weights = pairs.vectors.data();
    const double factor = std::copysign(norm, weights[step == 0 ? 1 : 0]);
    take_step(device, size, t, step > 0 ? factor * weights[0] : 0, factor * weights[1], factor * weights[2]);
    value = pairs.values[0];
    if (!(value > null_energy(true))) break;
  }
  halo.share(mode.data(), width);
  return mode;
}

Buffer<double> find_deflection(const ModeProblem& problem, int steps) {
  const Halo& halo = *problem.scalar.halo;
  Device& device = halo.device();
  const Hierarchy hierarchy(problem.scalar, {}, recipe_of({}));
  const Cycle cycle(device, hierarchy, 1);
  const Masses masses = {hierarchy.scales(), 0, problem.multiples, problem.sign * problem.scalar.scale};
  const Count size = halo.own();
  auto deflection = Buffer<double>::zeros(device, size);
  const auto others = Buffer<double>::zeros(device, 2 * size + halo.size());
  double* x = deflection.data();
  // Over the masses.
  double* r = others.data();
  double* product = r + size;
  double* p = product + size;
  float* input = cycle.input();
  for_each(device, size, [=] HEADRACE_HD(Count i) { input[i] = to_single(r[i] = masses[i] > 0 ? 1 : 0); });

  double last_rz = 1;
  for (int step = 0; step < steps; ++step) {
    const float* z = cycle.run(1, nullptr);
    const double rz = halo.communicator().merge(reduce<double>(
        device, size, [=] HEADRACE_HD(Count i, double& sum) { sum += masses[i] * r[i] * z[i]; }));
    const double beta = rz / std::exchange(last_rz, rz);
    for_each(device, size, [=] HEADRACE_HD(Count i) { p[i] = z[i] + beta * p[i]; });
    halo.share(p);
    problem.multiply(p, product);
    const double alpha =
        rz / halo.communicator().merge(reduce<double>(device, size, [=] HEADRACE_HD(Count i, double& sum) {
          sum += masses.unit * p[i] * product[i];
        }));
    if (!(alpha > 0) || !std::isfinite(alpha)) break;
    for_each(device, size, [=] HEADRACE_HD(Count i) {
      x[i] += alpha * p[i];
      if (masses[i] > 0) input[i] = to_single(r[i] -= alpha * masses.unit * product[i] / masses[i]);
    });
  }
  const double squares = halo.communicator().merge(reduce<double>(
      device, size, [=] HEADRACE_HD(Count i, double& sum) { sum += masses[i] * x[i] * x[i]; }));
  const double factor = std::sqrt(total_mass(halo, size, masses) / squares);
  for_each(device, size, [=] HEADRACE_HD(Count i) { x[i] = std::isfinite(factor) ? factor * x[i] : 1; });
  return deflection;
}

}  // namespace headrace::amg
