#include "probe/expected.hpp"

#include <algorithm>

namespace headrace::probe {
namespace {

// A few milliseconds of the host's time.
constexpr Count most_replayed_steps = 1 << 20;

Word stream_sum(const Run& run, Word thread) {
  const Job& job = run.job;
  const Word lanes = Word{1} << job.lane_bits;
  const Word first_quad = job.first + thread / lanes * lanes * job.steps + thread % lanes;
  Word sum = 0;
  for (Word step = 0; step < job.steps; ++step) {
    for (Word part = 0; part < 4; ++part) {
      const Word word = word_at(4 * (first_quad + step * lanes) + part);
      sum += run.kernel == Kernel::read ? word : bits_of_float(counter_of(word)) + job.multiply_adds;
    }
  }
  return sum;
}

Word chain_sum(const Job& job, Word thread) { HEADRACE_CHASE(job, thread, word_at(place)); }

Word sum_of_chains(const Job& job, Word thread) {
  const Word pace = origin_of(job, thread) | 1U;
  const Word salt = word_at(pace);
  Word sum = 0;
  for (Word chain = 0; chain < chains; ++chain) {
    Word place = word_at(salt + chain);
    for (Word step = 1; step <= job.steps; ++step) {
      const Word found = word_at(place & (job.words - 1));
      sum += found;
      place = found + salt + step * pace + chain;
    }
  }
  return sum;
}

template <class Read>
bool spots_hold(Count count, Word place, const Read& read) {
  constexpr Count gaps = 31;
  std::vector<Word> spot(std::min<Count>(count, 256));
  for (Count gap = 0; gap <= gaps; ++gap) {
    const Count first = (count - std::ssize(spot)) * gap / gaps;
    read(first, std::span(spot));
    for (Count i = 0; i < std::ssize(spot); ++i) {
      if (spot[i] != word_at(place + static_cast<Word>(first + i))) return false;
    }
  }
  return true;
}

}  // namespace

Word expected_result(const Run& run, Word thread) {
  const Job& job = run.job;
  switch (run.kernel) {
    case Kernel::read:
    case Kernel::compute:
      return job.seed + stream_sum(run, thread);
    case Kernel::chase:
    case Kernel::chase_texture:
      return job.seed + chain_sum(job, thread);
    case Kernel::chase_ahead:
      return job.seed + sum_of_chains(job, thread);
    case Kernel::churn_private:
    case Kernel::churn_shared:
    case Kernel::churn_global:
      return job.seed + churn_private(job, thread, std::vector<Word>(job.words).data());
    default:
      return job.seed;
  }
}

bool has_right_results(Rig& rig, const Run& run) {
  const Job& job = run.job;
  const Count words = 4 * run.threads() * job.steps;
  if (run.kernel == Kernel::write)
    return array_holds(rig, Count{4} * job.first, words, job.seed + 4 * job.first);
  if (run.kernel == Kernel::copy) return array_holds(rig, Count{4} * job.target, words, 4 * job.first);

  const Results results = rig.results();
  // From the last, which is the one that a launch of too few threads would miss.
  const Count count = divide_up(run.threads(), job.spacing);
  const Count stride = divide_up(count * (job.steps + 1), most_replayed_steps);
  for (Count witness = count - 1; witness >= 0; witness -= stride) {
    if (results[witness] != expected_result(run, witness * job.spacing)) return false;
  }
  return true;
}

bool array_holds(Rig& rig, Count first, Count count, Word place) {
  return spots_hold(count, place,
                    [&](Count offset, std::span<Word> spot) { rig.read_array(first + offset, spot); });
}

bool host_holds(const void* memory, Count count, Word place) {
  return spots_hold(count, place, [&](Count offset, std::span<Word> spot) {
    std::memcpy(spot.data(), static_cast<const Word*>(memory) + offset, spot.size_bytes());
  });
}

}  // namespace headrace::probe
