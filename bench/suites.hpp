// Each suite prints one table. docs/performance.md gives the method.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "headrace/headrace.hpp"
#include "problem.hpp"

namespace headrace::bench {

inline constexpr double tolerance = 1e-8;

void compare_products(const Context& gpu, std::span<const Problem> problems);
void compare_solves(const Context& gpu, std::span<const Problem> problems);
void compare_iterations(const Context& gpu, std::span<const Problem> problems);
void compare_transfers(const Context& gpu);
// Whole solves, or only so many iterations.
void compare_with_eigen(std::span<const Problem> problems, std::optional<std::int64_t> iterations);
void compare_devices(const Context& gpu, std::span<const Problem> problems, std::int64_t iterations);

}  // namespace headrace::bench
