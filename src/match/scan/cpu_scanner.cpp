// The threads take a wave of blocks, whose results are then passed on in order. A block stops when its
// results fill their share of the memory; the next wave starts from there, with smaller blocks.
#include <algorithm>
#include <chrono>

#include "base/tasks.hpp"
#include "match/scan/record_matcher.hpp"
#include "match/scan/scanner.hpp"

namespace headrace::match {
namespace {

// Small enough that the threads finish a wave nearly together.
constexpr Count most_block_bytes = 32 << 10;
constexpr Count blocks_per_thread = 32;
// With less, dense matches would make blocks too small to be worth a thread.
constexpr Count least_result_quota = 16 << 10;
// The caller can stop a scan only between waves, and with slow rules a whole one takes half a minute.
constexpr std::chrono::milliseconds latest_block_start{250};

struct alignas(64) Block {
  Input input;
  bool is_started = false;
  // The records at the front of the input that have been matched, and their results.
  Input done;
  Count records = 0;
  std::vector<MatchedLine> matched;
  std::vector<Index> rules;
  std::vector<Count> span_offsets;
  std::vector<Span> spans;

  Count result_bytes() const {
    return sizeof(MatchedLine) * matched.size() + sizeof(Index) * rules.size() +
           sizeof(Count) * span_offsets.size() + sizeof(Span) * spans.size();
  }
};

class CpuScanner final : public Scanner {
 public:
  CpuScanner(const Context& context, std::shared_ptr<const RuleSetData> rules, const ScanPlan& plan)
      : Scanner(context, std::move(rules), plan) {
    const ProgramView program = view_of(this->rules().program);
    const Count threads = std::clamp<Count>(
        plan.scratch_bytes / RecordMatcher::bytes_for(plan, program.filter_count), 1, context.threads());
    for (Count i = 0; i < threads; ++i) matchers_.emplace_back(program, this->plan());
    const Count roomy_blocks = plan.result_bytes / std::max(plan.fullest_result(), least_result_quota) / 2;
    blocks_.resize(std::clamp<Count>(roomy_blocks, 1, threads * blocks_per_thread));
    result_quota_ = plan.result_bytes / std::ssize(blocks_) / 2;
  }

  void scan(Input input, const Matcher::Receive& receive) override {
    while (!input.empty()) {
      const std::span<Block> wave = cut_wave(input);
      input = input.after(pass_on(wave.empty() ? match_long_record(input) : match_wave(wave), receive));
    }
  }

 private:
  // It ends before a long record.
  std::span<Block> cut_wave(Input input) {
    std::size_t count = 0;
    while (count < blocks_.size() && !input.empty()) {
      const Input next = input.take_up_to(block_bytes_, block_bytes_);
      if (next.size() > std::max(plan().longest_short_record, block_bytes_)) break;
      blocks_[count++].input = next;
    }
    return std::span(blocks_).first(count);
  }

  // Returns the blocks at its front that were started in time.
  std::span<const Block> match_wave(std::span<Block> wave) {
    const auto deadline = std::chrono::steady_clock::now() + latest_block_start;
    run_tasks(std::ssize(wave), static_cast<int>(matchers_.size()), [&](Count place, int worker) {
      Block& block = wave[place];
      block.is_started = place == 0 || std::chrono::steady_clock::now() < deadline;
      if (block.is_started) match_block(block, matchers_[worker]);
    });
    return {wave.begin(), std::ranges::find(wave, false, &Block::is_started)};
  }

  // Each thread seeks the literals in a part of it. A rule may read the whole for any of them, so there are
  // no more parts than threads.
  std::span<const Block> match_long_record(Input input) {
    Block& block = blocks_[0] = {.done = input.take_one(), .records = 1};
    const Bytes record = input.ending().record_of(bytes_in(block.done.text()));
    const auto threads = static_cast<int>(matchers_.size());
    std::vector<std::pair<Index, Span>> parts;
    for (auto filter = static_cast<Index>(rules().program.filters.size()); filter-- > 0;) {
      const Count count = rules().program.filters[filter].reach > 0 ? threads : 1;
      for (Count part = 0; part < count; ++part)
        parts.emplace_back(filter, Span{record.size() * part / count, record.size() * (part + 1) / count});
    }
    std::vector<std::atomic<bool>> has_matched(plan().rules);
    run_tasks(std::ssize(parts), threads, [&](Count part, int worker) {
      for (const Index rule : matchers_[worker].match_part(record, parts[part].first, parts[part].second))
        has_matched[rule] = true;
    });
    for (Index rule = 0; rule < plan().rules && (!plan().first_only || block.rules.empty()); ++rule) {
      if (has_matched[rule]) block.rules.push_back(rule);
    }
    if (!block.rules.empty()) block.matched.push_back({0, 0, block.done.size(), 0, std::ssize(block.rules)});
    if (plan().locate == Locate::none) return {&block, 1};

    std::vector<std::vector<Span>> spans(block.rules.size());
    run_tasks(std::ssize(spans), threads,
              [&](Count i, int worker) { matchers_[worker].locate(block.rules[i], record, spans[i]); });
    block.span_offsets = {0};
    for (const std::vector<Span>& own : spans) {
      block.spans.insert(block.spans.end(), own.begin(), own.end());
      block.span_offsets.push_back(std::ssize(block.spans));
    }
    return {&block, 1};
  }

  void match_block(Block& block, RecordMatcher& matcher) const {
    block.matched.clear();
    block.rules.clear();
    block.spans.clear();
    const bool locates = plan().locate != Locate::none;
    block.span_offsets.assign(locates ? 1 : 0, 0);
    matcher.start(bytes_in(block.input.text()));
    const LineEnding ending = block.input.ending();
    Input rest = block.input;
    Count records = 0;
    for (; !rest.empty() && (records == 0 || block.result_bytes() < result_quota_); ++records) {
      const Count begin = block.input.size() - rest.size();
      const Input line = rest.take_one();
      const Bytes record = ending.record_of(bytes_in(line.text()));
      const std::span<const Index> rules = matcher.match(record);
      if (rules.empty()) continue;
      const Count first = std::ssize(block.rules);
      block.matched.push_back({records, begin, begin + line.size(), first, first + std::ssize(rules)});
      block.rules.insert(block.rules.end(), rules.begin(), rules.end());
      if (!locates) continue;
      for (const Index rule : rules) {
        matcher.locate(rule, record, block.spans);
        block.span_offsets.push_back(std::ssize(block.spans));
      }
    }
    block.records = records;
    block.done = Input(block.input).take_up_to(block.input.size() - rest.size(), records);
    block.input = rest;
  }

  // Returns the last records that it passed on.
  Input pass_on(std::span<const Block> wave, const Matcher::Receive& receive) {
    Count fullest = 0;
    for (const Block& block : wave) {
      receive({.text = block.done.text(),
               .lines = block.records,
               .matched = block.matched,
               .rules = block.rules,
               .span_offsets = block.span_offsets,
               .spans = block.spans});
      fullest = std::max(fullest, block.result_bytes());
      if (block.input.empty()) continue;
      block_bytes_ =
          std::max<Count>(1, std::min(block_bytes_, std::max(block.done.size(), block.records)) / 2);
      return block.done;
    }
    if (fullest < result_quota_ / 4) block_bytes_ = std::min(2 * block_bytes_, most_block_bytes);
    return wave.back().done;
  }

  std::vector<RecordMatcher> matchers_;
  std::vector<Block> blocks_;
  Count result_quota_;
  Count block_bytes_ = most_block_bytes;
};

}  // namespace

std::unique_ptr<Scanner> make_cpu_scanner(const Context& context, std::shared_ptr<const RuleSetData> rules,
                                          const ScanPlan& plan) {
  return std::make_unique<CpuScanner>(context, std::move(rules), plan);
}

}  // namespace headrace::match
