// A block is one thread, and its shared memory is that thread's own.
#include <algorithm>
#include <limits>

#include "base/memory_limit.hpp"
#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "headrace/host_array.hpp"
#include "queens/kernels/entries.hpp"
#include "runtime/cpu/vectorized.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::queens {
namespace {

template <Kernel Which>
void run_blocks_of(const Job& job, const Arrays& arrays, Quad* shared, Count first, Count last) {
  for (Count block = first; block < last; ++block)
    run_kernel<Which>(job, {static_cast<Word>(block), 0, 1, 1}, arrays, shared);
}

// For the newer CPUs' instructions on bits.
HEADRACE_VECTORIZED void run_blocks_here(const Launch& launch, const Arrays& arrays, Quad* shared,
                                         Count first, Count last) {
  switch (launch.kernel) {
    case Kernel::expand_tasks:
      return run_blocks_of<Kernel::expand_tasks>(launch.job, arrays, shared, first, last);
    case Kernel::count_tasks:
      return run_blocks_of<Kernel::count_tasks>(launch.job, arrays, shared, first, last);
    case Kernel::search_boards:
      return run_blocks_of<Kernel::search_boards>(launch.job, arrays, shared, first, last);
    case Kernel::search_phase:
      return run_blocks_of<Kernel::search_phase>(launch.job, arrays, shared, first, last);
  }
}

class CpuRig final : public Rig {
 public:
  explicit CpuRig(int threads) : info_(describe_cpu()), shared_(resolve_threads(threads)) {}

  const DeviceInfo& info() const override { return info_; }
  int threads() const override { return static_cast<int>(shared_.size()); }
  int block_threads(Kernel /*kernel*/) override { return 1; }
  Count shared_words() const override { return std::numeric_limits<Word>::max(); }

  void reserve(int array, Count words) override {
    const Count quads = divide_up(words, quad_words);
    if (quads <= std::ssize(arrays_[array])) return;
    require_host_memory(static_cast<double>(sizeof(Word) * words), "the boards");
    arrays_[array] = HostArray<Quad>();
    arrays_[array].resize(quads);
  }

  void write(int array, std::span<const Word> words) override {
    reserve(array, std::ssize(words));
    std::ranges::copy(words, data_of(array));
  }

  std::span<Word> read(int array, Count words) override { return {data_of(array), data_of(array) + words}; }

  void launch(const Launch& launch) override {
    Arrays arrays{};
    std::ranges::transform(launch.arrays, arrays.of, [&](int array) { return data_of(array); });
    const Blocks runs = {launch.blocks, divide_up(launch.blocks, Count{runs_per_thread} * threads())};
    // Threads would only fight over the count of children.
    const int workers = launch.kernel == Kernel::expand_tasks ? 1 : threads();
    run_tasks(runs.count(), workers, [&](Count run, int worker) {
      // Padded, so that two threads' stacks share no line of cache.
      shared_[worker].resize(divide_up(launch.shared_words, quad_words) + 8);
      run_blocks_here(launch, arrays, shared_[worker].data(), runs.begin(run), runs.end(run));
    });
  }

 private:
  static constexpr Count quad_words = sizeof(Quad) / sizeof(Word);
  static constexpr int runs_per_thread = 32;

  Word* data_of(int array) { return reinterpret_cast<Word*>(arrays_[array].data()); }

  DeviceInfo info_;
  std::array<HostArray<Quad>, rig_arrays> arrays_;
  std::vector<HostArray<Quad>> shared_;
};

}  // namespace

std::unique_ptr<Rig> open_cpu_rig(int threads) { return std::make_unique<CpuRig>(threads); }

}  // namespace headrace::queens
