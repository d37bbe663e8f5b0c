#include "solve_progress.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace headrace::cli {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::seconds line_interval(bool is_verbose) { return is_verbose ? 1s : 20s; }

}  // namespace

SolveProgress::SolveProgress(bool is_quiet, bool is_verbose)
    : is_verbose_(is_verbose),
      factoring_("factoring", is_quiet, line_interval(is_verbose)),
      solving_("solving", is_quiet, line_interval(is_verbose)) {}

void SolveProgress::hide() {
  factoring_.hide();
  solving_.hide();
}

bool SolveProgress::update(std::string_view method, std::int64_t iterations, double residual, double rtol) {
  factoring_.hide();
  solving_.update(std::log(residual) / std::log(std::clamp(rtol, 1e-16, 0.5)),
                  fmt::format("{}, iteration {}, residual {:.1e}", method, iterations, residual));
  return true;
}

void SolveProgress::watch(SolveOptions& options) {
  // Among several parts a monitor costs an exchange.
  if (!solving_.is_enabled()) return;
  options.monitor = [this, rtol = options.rtol](const Progress& now) {
    return update(fmt::format("{} with {}", to_string(now.method), to_string(now.precond)), now.iterations,
                  now.relative_residual, rtol);
  };
}

void SolveProgress::watch(EigsOptions& options) {
  watch_set_up(options);
  options.monitor = [this, rtol = options.rtol](const EigsProgress& now) {
    return update(to_string(now.method), now.iterations, now.residual, rtol);
  };
}

void SolveProgress::watch(LstsqOptions& options) {
  watch_set_up(options);
  options.monitor = [this, rtol = options.rtol](const LstsqProgress& now) {
    return update(to_string(now.method), now.iterations, now.gradient, rtol);
  };
}

}  // namespace headrace::cli
