#include "hyperscan_peer.hpp"

#include <fmt/format.h>
#include <hs/hs.h>

#include "base/stopwatch.hpp"
#include "base/tasks.hpp"
#include "headrace/error.hpp"

namespace headrace::bench {
namespace {

struct alignas(64) Worker {
  std::unique_ptr<hs_scratch_t, decltype(&hs_free_scratch)> scratch = {nullptr, hs_free_scratch};
  std::int64_t line_start = 0;
  PairDigest digest;
};

int note_match(unsigned rule, unsigned long long /*from*/, unsigned long long /*to*/, unsigned /*flags*/,
               void* user) {
  auto& worker = *static_cast<Worker*>(user);
  worker.digest.add(worker.line_start, static_cast<std::int32_t>(rule));
  return 0;
}

void check(hs_error_t status) {
  if (status != HS_SUCCESS) throw Error(fmt::format("Hyperscan failed with code {}", status));
}

constexpr unsigned rule_flags = HS_FLAG_SINGLEMATCH | HS_FLAG_ALLOWEMPTY;

// A set's error names only one rule, and comes after seconds.
bool compiles_alone(const std::string& pattern) {
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  const hs_error_t status =
      hs_compile(pattern.c_str(), rule_flags, HS_MODE_BLOCK, nullptr, &database, &error);
  hs_free_database(database);
  hs_free_compile_error(error);
  return status == HS_SUCCESS;
}

}  // namespace

HyperscanPeer::HyperscanPeer(const std::vector<std::string>& patterns) : has_(patterns.size()) {
  std::vector<const char*> texts;
  std::vector<unsigned> rules;
  int refused = 0;
  for (unsigned rule = 0; rule < patterns.size(); ++rule) {
    if (patterns[rule].empty()) continue;
    if (!compiles_alone(patterns[rule])) {
      ++refused;
      continue;
    }
    texts.push_back(patterns[rule].c_str());
    rules.push_back(rule);
  }
  const std::vector<unsigned> flags(rules.size(), rule_flags);
  hs_database_t* database = nullptr;
  hs_compile_error_t* error = nullptr;
  Stopwatch stopwatch;
  if (hs_compile_multi(texts.data(), flags.data(), rules.data(), rules.size(), HS_MODE_BLOCK, nullptr,
                       &database, &error) != HS_SUCCESS) {
    const std::unique_ptr<hs_compile_error_t, decltype(&hs_free_compile_error)> owned(error,
                                                                                      hs_free_compile_error);
    throw Error(fmt::format("Hyperscan refuses the rules: {}", error->message));
  }
  compile_seconds_ = stopwatch.lap();
  if (refused > 0) fmt::print(stderr, "Hyperscan refuses {} of the rules\n", refused);
  database_.reset(database, hs_free_database);
  for (const unsigned rule : rules) has_[rule] = 1;
}

PairDigest HyperscanPeer::scan_lines(std::string_view text, int threads) const {
  std::vector<Worker> workers(threads);
  for (Worker& worker : workers) {
    hs_scratch_t* scratch = nullptr;
    check(hs_alloc_scratch(database_.get(), &scratch));
    worker.scratch.reset(scratch);
  }
  const auto end_of_line = [&](std::size_t from) {
    return static_cast<std::int64_t>(std::min(text.find('\n', from), text.size()));
  };
  // A block has the lines that start in it.
  const Blocks blocks = {.size = std::ssize(text)};
  run_tasks(blocks.count(), threads, [&](std::int64_t block, int index) {
    Worker& worker = workers[index];
    for (std::int64_t begin = block == 0 ? 0 : end_of_line(blocks.begin(block) - 1) + 1;
         begin < blocks.end(block);) {
      const std::int64_t end = end_of_line(begin);
      worker.line_start = begin;
      check(
          hs_scan(database_.get(), &text[begin], end - begin, 0, worker.scratch.get(), note_match, &worker));
      begin = end + 1;
    }
  });
  PairDigest all;
  for (const Worker& worker : workers) all = {all.pairs + worker.digest.pairs, all.sum + worker.digest.sum};
  return all;
}

}  // namespace headrace::bench
