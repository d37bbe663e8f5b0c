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

void SolveProgress::watch(SolverOptions& options) {
  options.factor_monitor = [this](double share) {
    factoring_.update(share);
    return true;
  };
  if (!is_verbose_) return;
  options.log = [this](std::string_view line) {
    factoring_.hide();
    solving_.hide();
    print_message(line);
  };
}

void SolveProgress::watch(SolveOptions& options) {
  // Among several parts a monitor costs an exchange.
  if (!solving_.is_enabled()) return;
  options.monitor = [this, rtol = std::clamp(options.rtol, 1e-16, 0.5)](const Progress& progress) {
    factoring_.hide();
    solving_.update(
        std::log(progress.relative_residual) / std::log(rtol),
        fmt::format("{} with {}, iteration {}, residual {:.1e}", to_string(progress.method),
                    to_string(progress.precond), progress.iterations, progress.relative_residual));
    return true;
  };
}

}  // namespace headrace::cli
