// headrace-bench-direct DEVICE RUNS MATRIX...
//
// The method direct, and a solve with no options, against the peers of that device that are installed, from
// CSR arrays in its memory. A peer is told the matrix's kind and given its triangle, and counts in its
// quickest setting that reaches the tolerance.
#include <thread>

#include "../measure.hpp"
#include "../table.hpp"
#include "headrace/solver.hpp"
#include "peer.hpp"

namespace headrace::bench {
namespace {

constexpr double tolerance = 1e-8;
// A peer's setting gets further runs while it is this close to the best.
constexpr double contending_ratio = 1.5;
constexpr int many_columns = 64;

// In seconds.
struct OwnRun {
  double matrix = 0;
  double set_up = 0;
  double solve = 0;
  double new_values = 0;
  double substitute = 0;
  double one_of_many = 0;
  double many = 0;
  double memory_ratio = 0;
  Result result;

  double total() const { return matrix + set_up + solve; }
};

// With no check of x beyond its residual, each column takes one substitution.
double seconds_for_columns(const DeviceProblem& on_device, const Problem& problem, Solver& solver,
                           int columns) {
  std::vector<double> all;
  for (int column = 0; column < columns; ++column) {
    const std::vector<double> b = product_with(problem.matrix, random_vector(std::ssize(problem.b), column));
    all.insert(all.end(), b.begin(), b.end());
  }
  const Buffer<double> b = upload(on_device.device, all);
  const Buffer<double> x(on_device.device, b.size());
  const auto size = static_cast<std::size_t>(on_device.rows * columns);
  on_device.device.fill_bytes(x.data(), 0, x.bytes());
  on_device.device.synchronize();
  Stopwatch stopwatch;
  solver.solve_many(columns, {b.data(), size, on_device.type}, {x.data(), size, on_device.type},
                    {.stop = StopRule::residual});
  const double seconds = stopwatch.lap();
  const std::vector<double> solved = x.to_host();
  for (std::size_t first = 0; first < all.size(); first += problem.b.size())
    check_solution(problem, std::span(solved).subspan(first, problem.b.size()), tolerance, "Headrace",
                   std::span(all).subspan(first, problem.b.size()));
  return seconds;
}

OwnRun run_own(const Context& context, const Problem& problem, bool goes_on, Method method = Method::direct) {
  const DeviceProblem on_device(context, problem);
  context.synchronize();
  OwnRun run;
  Stopwatch stopwatch;
  const Matrix matrix(context, on_device.view());
  run.matrix = stopwatch.lap();
  const std::size_t held = context.memory_usage().bytes;
  context.reset_peak_memory();
  Solver solver(matrix, {.method = method});
  run.set_up = stopwatch.lap();
  run.result = solver.solve(on_device.b_span(), on_device.x_span());
  run.solve = stopwatch.lap();
  if (!run.result.converged()) throw std::runtime_error(problem.name + ": " + run.result.message);
  check_solution(problem, on_device.take_x(), tolerance, "Headrace");
  const double factor_bytes =
      static_cast<double>(run.result.factor_entries.value_or(0) * size_of(on_device.type));
  run.memory_ratio = static_cast<double>(context.memory_usage().peak_bytes - held) / factor_bytes;
  if (!goes_on) return run;

  stopwatch.lap();
  solver.update_values(on_device.view().values);
  run.new_values = stopwatch.lap();
  run.substitute =
      median_seconds(context, 1, [&] { solver.precondition(on_device.b_span(), on_device.x_span()); });
  run.one_of_many = std::min(seconds_for_columns(on_device, problem, solver, 1),
                             seconds_for_columns(on_device, problem, solver, 1));
  run.many = seconds_for_columns(on_device, problem, solver, many_columns);
  return run;
}

DirectProblem for_peers(Problem problem, Preconditioner precond) {
  const DirectKind kind = precond == Preconditioner::cholesky ? DirectKind::definite
                          : precond == Preconditioner::ldlt   ? DirectKind::symmetric
                                                              : DirectKind::general;
  DirectProblem given = {std::move(problem), kind, {0}};
  const HostCsr& a = given.problem.matrix;
  const int doubles = a.is_complex ? 2 : 1;
  for (int row = 0; row < a.rows; ++row) {
    bool has_diagonal = false;
    const auto reach = [&](int column) {
      if (column < row || std::exchange(has_diagonal, true) || column == row) return;
      given.columns.push_back(row);
      given.values.insert(given.values.end(), doubles, 0);
    };
    for (Count k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      if (kind != DirectKind::general && a.column_indices[k] < row) continue;
      reach(a.column_indices[k]);
      given.columns.push_back(a.column_indices[k]);
      given.values.insert(given.values.end(), &a.values[k * doubles], &a.values[k * doubles] + doubles);
    }
    reach(row + 1);
    given.offsets.push_back(static_cast<int>(given.columns.size()));
  }
  return given;
}

// Nothing where it fails.
std::optional<DirectRun> try_peer(const DirectPeer& peer, const DirectProblem& given) {
  // Another library's threads stop spinning meanwhile.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  try {
    DirectRun run = peer.run(given);
    check_solution(given.problem, run.x, tolerance, peer.name);
    fmt::print(stderr, "{}, {}: {} ms\n", given.problem.name, peer.name, in_ms(run.total()));
    return run;
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "{}, {}: {}\n", given.problem.name, peer.name, error.what());
    return std::nullopt;
  }
}

std::pair<std::string, DirectRun> best_of(const std::vector<DirectPeer>& peers, const DirectProblem& given,
                                          int runs) {
  std::pair<std::string, DirectRun> best = {"none", {HUGE_VAL}};
  std::vector<double> seconds(peers.size());
  for (int round = 0; round < runs; ++round) {
    for (std::size_t i = 0; i < peers.size(); ++i) {
      if (seconds[i] > contending_ratio * best.second.total()) continue;
      const std::optional<DirectRun> run = try_peer(peers[i], given);
      seconds[i] = run ? run->total() : HUGE_VAL;
      if (run && run->total() < best.second.total()) best = {peers[i].name, *run};
    }
  }
  return best;
}

void compare(const Context& context, int runs, std::span<char*> paths) {
  std::vector<DirectPeer> peers = context.is_gpu() ? cudss_peers(context) : pardiso_peers();
  for (const auto& more : {cholmod_peers(), mumps_peers()}) {
    if (!context.is_gpu()) peers.insert(peers.end(), more.begin(), more.end());
  }
  Table table("The method direct on " + context.device_name() + ", ms",
              {"system", "best peer", "its analysis + factors + solve", "its entries, millions",
               "matrix + set-up + solve", "speed-up", "entries over the peer's", "new values", "substitution",
               "64 columns over one", "memory over the factors'", "with no options", "its speed-up"});
  double log_gain = 0;
  for (const char* path : paths) {
    Problem problem = load_problem(path, true);
    const OwnRun reused = run_own(context, problem, true);
    const OwnRun own = fastest_of(runs, [&] { return run_own(context, problem, false); });
    const OwnRun plain =
        fastest_of(runs, [&] { return run_own(context, problem, false, Method::automatic); });
    const DirectProblem given = for_peers(std::move(problem), own.result.precond);
    const auto [name, peer] = best_of(peers, given, runs);
    const bool has_peer = std::isfinite(peer.total());
    table.row(
        {given.problem.name, name,
         has_peer ? fmt::format("{} + {} + {}", in_ms(peer.analyse), in_ms(peer.factor), in_ms(peer.solve))
                  : "",
         fmt::format("{:.1f}", peer.entries / 1e6),
         fmt::format("{} + {} + {}", in_ms(own.matrix), in_ms(own.set_up), in_ms(own.solve)),
         has_peer ? table.speed_up(peer.total() / own.total()) : "",
         has_peer ? as_ratio(static_cast<double>(own.result.factor_entries.value_or(0)) / peer.entries) : "",
         in_ms(reused.new_values), in_ms(reused.substitute), as_ratio(reused.many / reused.one_of_many),
         as_ratio(own.memory_ratio),
         fmt::format("{} ({})", in_ms(plain.total()), to_string(plain.result.precond)),
         has_peer ? as_ratio(peer.total() / plain.total()) : ""});
    log_gain += std::log(peer.total() / plain.total()) / static_cast<double>(paths.size());
  }
  if (peers.empty()) return;
  table.print_mean();
  fmt::print("With no options it is {}.\n", as_ratio(std::exp(log_gain)));
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    if (argc < 4) throw std::runtime_error("usage: headrace-bench-direct DEVICE RUNS MATRIX...");
    headrace::bench::compare(headrace::Context({.device = argv[1]}), std::stoi(argv[2]),
                             {argv + 3, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-bench-direct: %s\n", error.what());
    return 1;
  }
}
