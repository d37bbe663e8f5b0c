// The queens on each device: many boards, one huge board, and counts. Every board is checked again on the
// host.
#include "headrace/queens.hpp"

#include <cstdio>
#include <map>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "measure.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr std::string_view usage =
    "usage: headrace-bench-queens DEVICE [BOARDSxN | N] ...\n"
    "BOARDSxN solves, and N counts. A time is the best of three, without the device's start.\n";
constexpr int runs = 3;

struct Timed {
  double seconds;
  std::string note;
  double total() const { return seconds; }
};

Timed solve(const std::string& device, std::int64_t boards, std::int32_t size) {
  std::uint64_t digest = 0;
  const auto check_all = [&](const queens::Batch& batch) {
    run_tasks(std::ssize(batch.answers), resolve_threads(0), [&](std::int64_t i, int /*worker*/) {
      if (const auto clash = queens::check(batch.board(i))) throw Error(clash->message);
    });
    for (std::size_t i = 0; i < batch.answers.size(); ++i) digest = 31 * digest + batch.board(i).back();
  };
  const queens::SolveSummary summary = queens::solve({size}, check_all, {.device = device, .boards = boards});
  if (summary.solved != boards) throw Error("there are too few boards");
  return {summary.search_seconds,
          fmt::format("{:.1f} MB; digest {:016x}", static_cast<double>(summary.memory_bytes) / 1e6, digest)};
}

Timed count(const std::string& device, std::int32_t size) {
  // OEIS A000170.
  const std::map<int, std::uint64_t> known = {{14, 365596},      {15, 2279184},      {16, 14772512},
                                              {17, 95815104},    {18, 666090624},    {19, 4968057848},
                                              {20, 39029188884}, {21, 314666222712}, {22, 2691008701644}};
  if (!known.contains(size)) throw Error("it can check the counts of 14 to 22 queens");
  const queens::CountResult result = queens::count({size}, {.device = device});
  if (result.solutions != known.at(size)) throw Error(fmt::format("{} is the wrong count", result.solutions));
  return {result.search_seconds, fmt::format("{} solutions", result.solutions)};
}

int run(const std::vector<std::string>& words) {
  if (words.size() < 2) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  const Table table("Queens on " + words[0], {"work", "ms", "result"});
  for (const std::string& work : std::span(words).subspan(1)) {
    const std::size_t times = work.find('x');
    const Timed timed = fastest_of(runs, [&] {
      return times == std::string::npos
                 ? count(words[0], std::stoi(work))
                 : solve(words[0], std::stoll(work), std::stoi(work.substr(times + 1)));
    });
    table.row({work, in_ms(timed.seconds), timed.note});
  }
  return 0;
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) try {
  return headrace::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "headrace-bench-queens: %s\n", error.what());
  return 1;
}
