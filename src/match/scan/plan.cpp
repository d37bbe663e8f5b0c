#include "match/scan/plan.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "match/limits.hpp"
#include "match/scan/record_matcher.hpp"
#include "runtime/descriptions.hpp"

namespace headrace::match {
namespace {

// The buffers' memory is cut into this many shares: four for each of two buffers of text, two for a slice,
// one for scratch, and the rest for results, which are held on both sides or in vectors that double.
constexpr Count shares = 16;
constexpr Count text_shares = 4;
constexpr Count slice_shares = 2;
constexpr Count least_share = 4096;

// Three offsets, and for each rule three bits and the counts that list them.
Count slice_bytes_per_record(Count rules) { return 3 * Count{sizeof(Count)} + divide_up(rules * 13, 32); }

// Each stage of a chunk waits for its slowest walk, so large chunks are faster: an H100 scans source text at
// 16 GB/s in the smallest and 26 in the largest. But the first upload and the last scan overlap with nothing.
constexpr Count gpu_smallest_chunk = 32 << 20;
constexpr Count gpu_largest_chunk = 128 << 20;
constexpr Count chunks_per_input = 8;
// Only the chunks of one page overlap their upload with scanning.
constexpr Count gpu_page_bytes = 4 * gpu_smallest_chunk;
// Without a budget, buffers may take a sixteenth of a large card, so that a chunk of lines is one slice.
constexpr Count card_shares = 16;
constexpr Count cpu_page_bytes_per_thread = 2 << 20;
// Keeps the counts of a slice's matches within their fields.
constexpr Count most_slice_records = 1 << 22;
constexpr Count most_slice_bytes = 1 << 30;

// A card that drives a display ends a launch after a few seconds.
constexpr Count launch_steps_per_multiprocessor = 1 << 25;
// A GPU's thread walks a DFA through this in about a millisecond.
constexpr Count gpu_short_record = 16 << 10;
// Among short lines even that is most of a stage's time, so a record this many times the mean is cut too.
constexpr Count outlier_ratio = 32;
constexpr Count gpu_shortest_outlier = 2 << 10;
// A longer one would keep a wave's other threads waiting.
constexpr Count cpu_short_record = 512 << 10;
// A CPU thread walks several tables at once, so segments pay only where there are thousands.
constexpr Count cpu_short_table_record = 8 << 20;
constexpr int fewest_threads_for_segments = 4;
constexpr Count segment_bytes = 2048;

// Half of the largest cache, since the halves of a large GPU's each keep their own copy.
Count usable_cache_bytes(const Device& device) {
  const std::vector<CacheInfo> caches = describe(device).caches;
  return caches.empty() ? 0 : caches.back().bytes / 2;
}

Count default_memory(const Device& device) {
  if (!device.is_gpu()) return default_buffer_memory;
  return std::clamp(describe(device).memory_bytes / card_shares, default_buffer_memory,
                    4 * default_buffer_memory);
}

}  // namespace

Count ScanPlan::chunk_bytes_for(Count input_bytes) const {
  return std::min(chunk_bytes, std::max(gpu_smallest_chunk, input_bytes / chunks_per_input));
}

ScanPlan ScanPlan::for_records_of(Count mean_bytes) const {
  ScanPlan fitted = *this;
  if (const Count outlier = std::max(shortest_outlier, outlier_ratio * mean_bytes);
      outlier < longest_short_record) {
    fitted.longest_short_record = outlier;
    fitted.segment_bytes = divide_up(segment_bytes * outlier, longest_short_record);
  }
  return fitted;
}

ScanPlan plan_scan(const RuleSetData& rules, const Device& device, const MatcherOptions& options) {
  ScanPlan plan = {.rules = rules.size(),
                   .first_only = options.first_only,
                   .locate = options.locate,
                   .confirms_words = rules.must_confirm_words()};
  if (plan.locate != Locate::none || plan.confirms_words)
    plan.searches = std::make_shared<const Searches>(compile_searches(rules, options.memory));
  for (const Nfa& nfa : rules.program.nfas) plan.nfa_words = std::max(plan.nfa_words, nfa.words);

  // Patterns on the CPU have no slices.
  const bool has_slices = device.is_gpu() || rules.is_raw;
  const Count scratch_shares = has_slices ? 1 : 1 + slice_shares;
  const Count worker_bytes =
      has_slices ? Count{sizeof(Word)} * larger<Count>(Count{2} * plan.nfa_words, plan.search_words())
                 : RecordMatcher::bytes_for(plan, std::ssize(rules.program.filters));
  const Count per_record = slice_bytes_per_record(plan.rules);
  const Count least = shares * std::max({least_share, word_bits * per_record / slice_shares,
                                         plan.fullest_result(), divide_up(worker_bytes, scratch_shares)});
  const Count tables = bytes_of(rules.program) + (plan.searches ? plan.searches->bytes() : 0);
  if (options.memory != 0 && options.memory < tables + least) {
    throw InputError(fmt::format("matching these rules needs {} bytes of memory, but only {} are allowed",
                                 tables + least, options.memory));
  }
  const Count share =
      (options.memory == 0 ? std::max(default_memory(device), least) : options.memory - tables) / shares;

  const Count text_bytes = text_shares * share;
  plan.page_bytes =
      std::min(text_bytes, device.is_gpu() ? gpu_page_bytes : cpu_page_bytes_per_thread * device.threads());
  plan.chunk_bytes = std::min(text_bytes, gpu_largest_chunk);
  plan.longest_record = options.memory == 0 ? any_span : text_bytes;
  plan.copies_text = device.is_gpu();
  // With no limit on a record, what the chunks leave of the text's shares is free.
  const Count slice_bytes =
      slice_shares * share + (options.memory == 0 ? 2 * (text_bytes - plan.chunk_bytes) : 0);
  plan.slice_records = std::min(most_slice_records,
                                std::min(slice_bytes, most_slice_bytes) / per_record / word_bits * word_bits);
  plan.scratch_bytes = scratch_shares * share;
  // Spans take as much again.
  plan.result_bytes = plan.locate == Locate::none ? share : share / 2;
  plan.cache_bytes = rules.is_raw && device.is_gpu() ? usable_cache_bytes(device) : 0;
  if (device.is_gpu())
    plan.launch_steps = launch_steps_per_multiprocessor * device.properties().multiprocessors;
  const Count on_cpu = !rules.is_raw                                     ? cpu_short_record
                       : device.threads() >= fewest_threads_for_segments ? cpu_short_table_record
                                                                         : any_span;
  plan.longest_short_record = device.is_gpu() ? gpu_short_record : on_cpu;
  plan.segment_bytes = segment_bytes;
  // A user's table may never forget, and then segments gain nothing.
  if (device.is_gpu() && !rules.is_raw) plan.shortest_outlier = gpu_shortest_outlier;
  return plan;
}

void refuse_long_record(Count longest_record) {
  throw RecordTooLong(
      fmt::format("a record is longer than the {} bytes that the memory leaves for one; allow four times its "
                  "length beside the rules",
                  longest_record));
}

}  // namespace headrace::match
