// Random updates against the memory that each thread has to itself, in each kind of memory.
#include <algorithm>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "probe/survey.hpp"

namespace headrace::probe {
namespace {

// shape(bytes) has no blocks where sets of that size do not fit.
template <class Shape>
void add_series(Survey& survey, const char* series, const Shape& shape) {
  for (const Word words : working_set_words) {
    const Count bytes = words * Count{sizeof(Word)};
    Run run = shape(bytes);
    if (run.blocks == 0) {
      return survey.note(fmt::format(
          "Working sets of {} bytes or more do not fit the {} memory that may be used.", bytes, series));
    }
    run.job.words = words;
    // Filling the set is not counted, so the updates must outweigh it.
    survey.add_steps({.topic = ProbeTopic::working_set,
                      .series = series,
                      .x = bytes,
                      .quantity = Quantity::accesses_per_second},
                     run, static_cast<double>(run.threads()), words);
  }
}

Run shape_for_shared(const Survey& survey, Count bytes) {
  const Count room = survey.abilities().shared_bytes;
  if (bytes > room) return {.blocks = 0};
  const Hardware& hardware = survey.device().hardware;
  Count most = 0;
  Run best;
  // A large block may leave much of a unit's shared memory unused.
  for (int block = survey.abilities().block_threads; block >= 1; block /= 2) {
    if (block * bytes > room) continue;
    const LaunchPlan plan =
        plan_launch(hardware, {.kernel = {.block_threads = block, .shared_bytes = block * bytes}});
    const Count usual_blocks = divide_up(survey.resident_threads(), survey.abilities().block_threads);
    const Count threads = plan.resident_threads.value_or(usual_blocks * block);
    if (threads > most) best = survey.shape(Kernel::churn_shared, most = threads, block);
    if (block <= survey.abilities().wavefront && most > 0) break;
  }
  return most > 0 ? best : Run{.blocks = 0};
}

}  // namespace

void measure_working_sets(Survey& survey) {
  const Count threads = survey.resident_threads();
  add_series(survey, "global", [&](Count bytes) {
    return survey.shape(Kernel::churn_global, std::min(threads, survey.array_bytes() / bytes));
  });
  if (survey.abilities().shared_bytes > 0) {
    add_series(survey, "shared", [&](Count bytes) { return shape_for_shared(survey, bytes); });
  } else {
    survey.note("There is no shared memory.");
  }
  // A driver reserves private memory for all the threads that the device can hold, so that takes the array's
  // place in the budget.
  survey.rig().release_array();
  try {
    add_series(survey, "private", [&](Count bytes) {
      return threads * bytes > survey.memory_bytes() ? Run{.blocks = 0}
                                                     : survey.shape(Kernel::churn_private, threads);
    });
  } catch (const OutOfMemory&) {
    survey.note("The driver found no room for larger working sets in private memory.");
  }
}

}  // namespace headrace::probe
