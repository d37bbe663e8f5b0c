// Each suite prints one table. docs/performance.md gives the method.
#pragma once

#include <span>
#include <vector>

#include "headrace/headrace.hpp"
#include "problem.hpp"

namespace headrace::bench {

inline constexpr double tolerance = 1e-8;
// The peers stop on their running residual, and are let off its drift from the true one.
inline constexpr double peer_tolerance = 10 * tolerance;

void compare_products(const Context& gpu, std::span<const Problem> problems);
void compare_solves(const Context& gpu, std::span<const Problem> problems);
void compare_iterations(const Context& gpu, std::span<const Problem> problems);
void compare_transfers(const Context& gpu);

// On any device.
void time_defaults(const Context& context, std::span<const Problem> problems);
void time_repeats(const Context& context, std::span<const Problem> problems);
void time_columns(const Context& context, std::span<const Problem> problems);
void compare_choices(const Context& context, std::span<const Problem> problems, int columns);

void compare_with_eigen(std::span<const Problem> problems);
void compare_devices(const Context& gpu, std::span<const Problem> problems);

}  // namespace headrace::bench
