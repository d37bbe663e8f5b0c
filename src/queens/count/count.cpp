// Picks the tree and the devices of a count, and keeps its caller informed.
#include <fmt/format.h>

#include "base/threads.hpp"
#include "queens/count/exact_tree.hpp"
#include "queens/count/frame_counter.hpp"
#include "queens/rigs/choose.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::queens {
namespace {

constexpr double cpu_seconds_per_node = 6e-9;
constexpr std::chrono::milliseconds time_between_looks{50};

void require_countable(const Givens& givens) {
  if (givens.size <= Frames::largest_size || (!givens.is_plain() && is_small_or_nearly_full(givens))) return;
  throw InputError(
      fmt::format("a board of {} rows, with {} of them open, is too large to count: the limit is {} rows, or "
                  "{} open ones in a puzzle "
                  "with givens, or {} where three quarters are given",
                  givens.size, givens.open_rows, Frames::largest_size, most_rows_of_complete_search,
                  most_rows_of_exact_search));
}

class CountRun {
 public:
  CountRun(const Givens& givens, const CountOptions& options)
      : givens_(givens),
        options_(options),
        format_(givens),
        start_(options.resume ? format_.parse(*options.resume) : Checkpoint()) {}

  CountResult on_frames() {
    const Frames frames(givens_);
    Workers workers(frames, start_);
    const double seconds = frames.estimate_nodes() * (1 - workers.standing().fraction) * cpu_seconds_per_node;
    const bool stays_on_cpu = is_automatic(options_.device) && !repays_a_gpu(seconds, options_.threads);
    save(workers.standing());
    for (std::unique_ptr<Rig>& rig : open_rigs(stays_on_cpu ? "cpu" : options_.device, options_.threads,
                                               Spreading::all_gpus, result_.notes)) {
      result_.devices.push_back(rig->info());
      workers.start(std::make_unique<FrameCounter>(std::move(rig), frames));
    }
    return watch(workers);
  }

  CountResult on_exact_tree() {
    ExactTree tree(givens_);
    Workers workers(tree, start_);
    // It has no use for the device, but one that is named and missing is an error here too.
    if (!is_automatic(options_.device))
      open_rigs(options_.device, options_.threads, Spreading::all_gpus, result_.notes);
    save(workers.standing());
    result_.devices = {describe_cpu()};
    for (int thread = resolve_threads(options_.threads); thread > 0; --thread)
      workers.start(std::make_unique<ExactCounter>(givens_));
    return watch(workers);
  }

 private:
  void save(const Standing& standing) const {
    if (options_.save) options_.save(format_.text_of(standing.checkpoint));
  }

  void report(double first_fraction, double fraction) const {
    if (!options_.progress) return;
    CountProgress progress = {fraction};
    if (fraction > first_fraction)
      progress.seconds_left = result_.search_seconds * (1 - fraction) / (fraction - first_fraction);
    options_.progress(progress);
  }

  template <class Tree>
  CountResult watch(Workers<Tree>& workers) {
    result_.start_seconds = stopwatch_.lap();
    double last_save = 0;
    try {
      while (!workers.wait_for(time_between_looks)) {
        result_.search_seconds += stopwatch_.lap();
        const Standing standing = workers.standing();
        if (result_.search_seconds >= last_save + options_.save_seconds) {
          save(standing);
          last_save = result_.search_seconds;
        }
        report(workers.first_fraction(), standing.fraction);
      }
    } catch (...) {
      workers.stop();
      save(workers.standing());
      throw;
    }
    result_.search_seconds += stopwatch_.lap();
    save(workers.standing());
    result_.solutions = workers.standing().checkpoint.solutions;
    result_.resumed_solutions = start_.solutions;
    return result_;
  }

  Givens givens_;
  const CountOptions& options_;
  CheckpointFormat format_;
  Checkpoint start_;
  CountResult result_;
  Stopwatch stopwatch_;
};

}  // namespace

CountResult count(const Puzzle& puzzle, const CountOptions& options) {
  const CheckedPuzzle checked(puzzle);
  require_countable(checked.givens());
  CountRun run(checked.givens(), options);
  return puzzle.size <= Frames::largest_size ? run.on_frames() : run.on_exact_tree();
}

}  // namespace headrace::queens
