// What `headrace solve`, `eigs` and `lstsq` say while they work.
#pragma once

#include "console.hpp"
#include "headrace/eigs.hpp"
#include "headrace/lstsq.hpp"

namespace headrace::cli {

class SolveProgress {
 public:
  SolveProgress(bool is_quiet, bool is_verbose);

  // The options must not outlive it.
  void watch(SolverOptions& options) { watch_set_up(options); }
  void watch(SolveOptions& options);
  void watch(EigsOptions& options);
  void watch(LstsqOptions& options);
  void hide();

 private:
  template <class Options>
  void watch_set_up(Options& options) {
    options.factor_monitor = [this](double share) {
      solving_.hide();
      factoring_.update(share);
      return true;
    };
    if (!is_verbose_) return;
    options.log = [this](std::string_view line) {
      hide();
      print_message(line);
    };
  }
  bool update(std::string_view method, std::int64_t iterations, double residual, double rtol);

  bool is_verbose_;
  ProgressBar factoring_;
  ProgressBar solving_;
};

}  // namespace headrace::cli
