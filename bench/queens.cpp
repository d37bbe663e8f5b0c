// The queens on each device: many boards, one huge board, and counts. Every board is checked again on the
// host.
#include "headrace/queens.hpp"

#include <cstdio>
#include <map>
#include <numeric>
#include <random>
#include <utility>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "measure.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr std::string_view usage =
    "usage: headrace-bench-queens DEVICE [BOARDSxN | BOARDSxN:START | N] ...\n"
    "BOARDSxN solves, and N counts. A time is the best of three, without the device's start.\n"
    "With a START it repairs such boards: random, identity, column (all in one), solved, or swapped (a "
    "solution\n"
    "with a row in a hundred swapped). The result has the time as a multiple of that from nothing.\n";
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

std::vector<std::int32_t> clashing_boards(const std::string& device, std::int64_t boards, std::int32_t size,
                                          const std::string& start) {
  const bool is_solved = start == "solved" || start == "swapped";
  if (!is_solved && start != "random" && start != "identity" && start != "column")
    throw Error(fmt::format("'{}' is no kind of start", start));
  std::vector<std::int32_t> columns =
      is_solved ? queens::solve({size}, {.device = device, .boards = boards, .seed = 1}).columns
                : std::vector<std::int32_t>(boards * size);
  run_tasks(std::ssize(columns) / size, resolve_threads(0), [&](std::int64_t i, int /*worker*/) {
    const std::span<std::int32_t> board = std::span(columns).subspan(i * size, size);
    std::mt19937_64 random(i);
    if (start == "random" || start == "identity") std::iota(board.begin(), board.end(), 0);
    if (start == "random") std::ranges::shuffle(board, random);
    for (int swap = 0; start == "swapped" && swap <= size / 200; ++swap) {
      const std::size_t row = random() % size;
      std::swap(board[row], board[random() % size]);
    }
  });
  return columns;
}

Timed repair(const std::string& device, queens::Starts boards) {
  std::int64_t seen = 0;
  std::int64_t stayed = 0;
  std::uint64_t digest = 0;
  const auto check_all = [&](const queens::Batch& batch) {
    run_tasks(std::ssize(batch.answers), resolve_threads(0), [&](std::int64_t i, int /*worker*/) {
      if (const auto clash = queens::check(batch.board(i))) throw Error(clash->message);
    });
    for (std::size_t i = 0; i < batch.answers.size(); ++i) digest = 31 * digest + batch.board(i).back();
    for (const std::int32_t column : batch.columns) stayed += column == boards.columns[seen++] ? 1 : 0;
  };
  queens::Starts unread = boards;
  const queens::SolveSummary summary =
      queens::repair([&] { return std::exchange(unread, {}); }, check_all, {.device = device});
  return {summary.search_seconds,
          fmt::format("{:.1f}% stay; digest {:016x}",
                      100.0 * static_cast<double>(stayed) / static_cast<double>(seen), digest)};
}

// The two take turns, so that a busy machine slows both.
Timed repair_beside_solve(const std::string& device, std::int64_t boards, std::int32_t size,
                          const std::string& start) {
  const std::vector<std::int32_t> columns = clashing_boards(device, boards, size, start);
  std::vector<double> from_nothing;
  Timed timed = fastest_of(runs, [&] {
    from_nothing.push_back(solve(device, boards, size).seconds);
    return repair(device, {size, columns});
  });
  timed.note = fmt::format("{:.2f} times; {}", timed.seconds / std::ranges::min(from_nothing), timed.note);
  return timed;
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
    if (const std::size_t colon = work.find(':'); colon != std::string::npos) {
      const Timed timed = repair_beside_solve(words[0], std::stoll(work), std::stoi(work.substr(times + 1)),
                                              work.substr(colon + 1));
      table.row({work, in_ms(timed.seconds), timed.note});
      continue;
    }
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
