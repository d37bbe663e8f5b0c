// On the CPU a block is one thread with contiguous data, and the streams are written for its vectors.
#include "probe/rig.hpp"

#include <algorithm>

#include "base/memory_limit.hpp"
#include "headrace/host_array.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::probe {
namespace {

// Eight vectors of AVX-512, which keep two pipelines of four stages busy.
constexpr Count words_at_once = 128;

HEADRACE_VECTORIZED void write_words(Word* to, Count count, Word first_place) {
#pragma omp simd
  for (Count i = 0; i < count; ++i) to[i] = word_at(first_place + static_cast<Word>(i));
}

HEADRACE_VECTORIZED Word sum_words(const Word* from, Count count) {
  Word sum = 0;
#pragma omp simd reduction(+ : sum)
  for (Count i = 0; i < count; ++i) sum += from[i];
  return sum;
}

HEADRACE_VECTORIZED void copy_words(Word* to, const Word* from, Count count) {
#pragma omp simd
  for (Count i = 0; i < count; ++i) to[i] = from[i];
}

// `count` is a multiple of words_at_once.
HEADRACE_VECTORIZED Word compute_words(const Word* from, Count count, Word multiply_adds, float one) {
  Word sums[words_at_once] = {};
  for (const Word* end = from + count; from < end; from += words_at_once) {
    float values[words_at_once];
    for (int i = 0; i < words_at_once; ++i) values[i] = counter_of(from[i]);
    for (Word round = 0; round < multiply_adds; ++round) {
      for (float& value : values) value = value * one + one;
    }
    for (int i = 0; i < words_at_once; ++i) sums[i] += bits_of_float(values[i]);
  }
  Word sum = 0;
  for (const Word part : sums) sum += part;
  return sum;
}

class CpuRig final : public Rig {
 public:
  CpuRig(Count array_bytes, int threads) : array_(array_bytes / sizeof(Word)), threads_(threads) {}

  Abilities abilities() const override { return {}; }

  void queue(const Run& run) override {
#pragma omp parallel for num_threads(threads_) schedule(static)
    for (Count thread = 0; thread < run.blocks; ++thread) {
      const auto index = static_cast<Word>(thread);
      deliver(run.job, index, run_thread(run.kernel, run.job, index), results_.data());
    }
  }

  void finish() override {}
  Results results() override { return results_; }
  void read_array(Count first_word, std::span<Word> words) override {
    std::copy_n(array_.begin() + first_word, words.size(), words.begin());
  }
  void release_array() override { array_ = HostArray<Word>(); }

 private:
  Word run_thread(Kernel kernel, const Job& job, Word thread) {
    const Count count = Count{4} * job.steps;
    const Count first = Count{4} * job.first + count * thread;
    switch (kernel) {
      case Kernel::write:
        write_words(&array_[first], count, job.seed + static_cast<Word>(first));
        return 0;
      case Kernel::read:
        return sum_words(&array_[first], count);
      case Kernel::copy:
        copy_words(&array_[Count{4} * job.target + count * thread], &array_[first], count);
        return 0;
      case Kernel::compute:
        return compute_words(&array_[first], count, job.multiply_adds, job.one);
      case Kernel::chase:
        return chase(job, thread, array_.data());
      case Kernel::chase_ahead:
        return chase_ahead(job, thread, array_.data());
      case Kernel::churn_private: {
        Word set[working_set_words.back()];
        return churn_private(job, thread, set);
      }
      case Kernel::churn_global:
        return churn_global(job, thread, array_.data());
      default:
        return 0;
    }
  }

  HostArray<Word> array_;
  Results results_{};
  int threads_;
};

}  // namespace

std::unique_ptr<Rig> open_cpu_rig(Count array_bytes, int threads) {
  require_host_memory(static_cast<double>(array_bytes), "measuring");
  return std::make_unique<CpuRig>(array_bytes, threads);
}

}  // namespace headrace::probe
