#include "solve/check/far_field.hpp"

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

// Of the rows.
constexpr double most_source_share = 0.05;
constexpr double least_faint_share = 0.2;

struct SourceSurvey {
  Count rows = 0;
  Count sources = 0;
  Largest<double> peak{0};

  HEADRACE_HD void operator+=(const SourceSurvey& other) {
    rows += other.rows;
    sources += other.sources;
    peak += other.peak;
  }
};

}  // namespace

bool has_faint_far_field(const System& system, const Column& column, double tolerance) {
  const double* b = column.problem.b();
  const double* x = column.x.data();
  const auto survey = system.communicator.merge(
      reduce<SourceSurvey>(system.device, system.rows, [=] HEADRACE_HD(Count i, SourceSurvey & total) {
        total += {1, b[i] != 0 ? 1 : 0, {std::fabs(x[i])}};
      }));
  const auto rows = static_cast<double>(survey.rows);
  if (survey.sources == 0 || static_cast<double>(survey.sources) > most_source_share * rows) return false;
  const double noise = tolerance * survey.peak.value;
  // The imaginary parts of a real answer are no far field.
  const int parts = system.is_complex() ? 2 : 1;
  const Count faint = system.communicator.merge(
      reduce<Count>(system.device, system.rows / parts, [=] HEADRACE_HD(Count i, Count & count) {
        count += std::fabs(x[i * parts]) <= noise && std::fabs(x[i * parts + parts - 1]) <= noise ? parts : 0;
      }));
  return static_cast<double>(faint) >= least_faint_share * rows;
}

}  // namespace headrace
