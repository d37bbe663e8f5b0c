// Dependent random lookups against the size of their table: the rate of all threads, and the latency of one.
#include "probe/survey.hpp"

namespace headrace::probe {
namespace {

constexpr Count kib = 1024;
constexpr Count mib = 1024 * kib;
// On each side of the usual caches. The whole array follows.
constexpr std::array usual_tables = {16 * kib, 128 * kib, mib, 4 * mib, 16 * mib, 64 * mib, 128 * mib};

void measure_table(Survey& survey, Count bytes) {
  const auto words = static_cast<Word>(bytes / sizeof(Word));
  const auto add = [&](ProbeTopic topic, const char* series, Kernel kernel, int sharers = 1) {
    if (kernel == Kernel::chase_texture && words > survey.abilities().texture_words) return;
    const bool is_rate = topic == ProbeTopic::lookups;
    Run run = survey.shape(kernel, is_rate ? survey.resident_threads() : 1);
    run.job.words = words;
    run.job.sharers = sharers;
    survey.add_steps({.topic = topic,
                      .series = series,
                      .x = bytes,
                      .quantity = is_rate ? Quantity::accesses_per_second : Quantity::seconds},
                     run, static_cast<double>(run.threads() * (kernel == Kernel::chase_ahead ? chains : 1)));
  };
  add(ProbeTopic::lookups, "plain", Kernel::chase);
  add(ProbeTopic::lookups, "texture", Kernel::chase_texture);
  if (const int wavefront = survey.abilities().wavefront; wavefront > 1)
    add(ProbeTopic::lookups, "broadcast", Kernel::chase, wavefront);
  add(ProbeTopic::lookups, "prefetched", Kernel::chase_ahead);
  // One thread alone would take long to bring the table into the cache, and the others now have.
  add(ProbeTopic::latency, "plain", Kernel::chase);
  add(ProbeTopic::latency, "texture", Kernel::chase_texture);
}

}  // namespace

void measure_lookups(Survey& survey) {
  for (const Count bytes : usual_tables) {
    if (bytes < survey.array_bytes()) measure_table(survey, bytes);
  }
  measure_table(survey, survey.array_bytes());

  const Count texture_bytes = survey.abilities().texture_words * Count{sizeof(Word)};
  if (texture_bytes < survey.array_bytes())
    survey.note(texture_bytes == 0 ? "There is no texture path."
                                   : "The largest tables do not fit a texture.");
  if (survey.abilities().wavefront == 1) survey.note("There are no wavefronts to broadcast to.");
}

}  // namespace headrace::probe
