#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "cusparse_peer.hpp"
#include "distributed/matrix_parts.hpp"
#include "measure.hpp"
#include "runtime/cuda/check.hpp"
#include "suites.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr int products_per_batch = 40;

struct Built {
  Matrix matrix;
  double total() const { return matrix.setup_seconds(); }
};

struct ProductTimes {
  double own_order;
  double user_order;
  Matrix matrix;
};

ProductTimes time_product(const Context& gpu, const Problem& problem, const DeviceProblem& on,
                          Layout layout) {
  const Matrix matrix =
      fastest_of(3, [&] { return Built{Matrix(gpu, on.view(), {.layout = layout})}; }).matrix;
  const double user_order =
      median_seconds(gpu, products_per_batch, [&] { matrix.multiply(on.b_span(), on.x_span()); });
  check_product(problem, on.take_x(), std::string(to_string(layout)));
  const MatrixData& data = parts_of(matrix).first();
  if (data.order.is_identity()) return {user_order, user_order, matrix};

  const Buffer<double> x(on.device, data.rows);
  const Buffer<double> y(on.device, data.rows);
  data.order.from_user(on.device, on.b.data(), x.data());
  const double own_order =
      median_seconds(gpu, products_per_batch, [&] { data.stored->apply({x.data(), y.data()}); });
  data.order.to_user(on.device, y.data(), on.x.data());
  check_product(problem, on.take_x(), "the reordered product");
  return {own_order, user_order, matrix};
}

std::string ellrt_cell(const Context& gpu, const Problem& problem, const DeviceProblem& on,
                       const CusparsePeer& peer) {
  try {
    const double seconds = time_product(gpu, problem, on, Layout::ellr_t).user_order;
    const auto sliced = std::ranges::find_if(peer.products(), &PeerProduct::is_sliced);
    return in_us(seconds) +
           (sliced != peer.products().end() ? " (" + as_ratio(sliced->seconds / seconds) + ")" : "");
  } catch (const InputError&) {
    return "refused";
  }
}

struct OwnSolve {
  Result result;
  std::size_t bytes_in_use = 0;
  double total() const { return result.seconds.setup + result.seconds.solve; }
};

// From CSR arrays on the device, with nothing kept from an earlier run but the memory pool.
OwnSolve solve_from_nothing(const Context& gpu, const Problem& problem, const DeviceProblem& on) {
  OwnSolve run;
  const std::size_t before = gpu.memory_usage().bytes;
  const auto note_memory = [&](const Progress& /*progress*/) {
    run.bytes_in_use = std::max(run.bytes_in_use, gpu.memory_usage().bytes - before);
    return true;
  };
  Solver solver(Matrix(gpu, on.view()), {.precond = Preconditioner::jacobi});
  run.result = solver.solve(on.b_span(), on.x_span(),
                            {.rtol = tolerance, .stop = StopRule::both, .monitor = note_memory});
  check_solution(problem, on.take_x(), run.result.converged() ? 1.001 * tolerance : peer_tolerance,
                 "Headrace");
  return run;
}

std::pair<PeerSolve, OwnSolve> solve_both(const Context& gpu, const Problem& problem) {
  const DeviceProblem on(gpu, problem);
  CusparsePeer peer(gpu, problem, on);
  const PeerSolve theirs = fastest_of(2, [&] {
    const PeerSolve run = peer.solve(tolerance);
    check_solution(problem, on.take_x(), peer_tolerance, "the vendor loop");
    return run;
  });
  return {theirs, fastest_of(3, [&] { return solve_from_nothing(gpu, problem, on); })};
}

std::string iterations_cell(const Result& result) {
  return std::to_string(result.iterations) +
         (result.converged() ? "" : ", " + std::string(to_string(result.status)));
}

}  // namespace

void compare_products(const Context& gpu, std::span<const Problem> problems) {
  Table table("SpMV, µs",
              {"system", "cuSPARSE's best", "Headrace", "speed-up", "user's order", "conversion, ms",
               "bytes a non-zero", "ELLR-T (against sliced ELL)", "CSR", "layout"});
  for (const Problem& problem : problems) {
    const DeviceProblem on(gpu, problem);
    const CusparsePeer peer(gpu, problem, on);
    const PeerProduct& best = peer.products().front();
    const auto [own_order, user_order, matrix] = time_product(gpu, problem, on, Layout::automatic);
    table.row({problem.name, fmt::format("{} ({})", in_us(best.seconds), best.name), in_us(own_order),
               table.speed_up(best.seconds / own_order), in_us(user_order), in_ms(matrix.setup_seconds()),
               fmt::format("{:.2f}", static_cast<double>(matrix.stored_bytes()) / matrix.nonzeros()),
               ellrt_cell(gpu, problem, on, peer),
               in_us(time_product(gpu, problem, on, Layout::csr).user_order), matrix.layout_detail()});
  }
  table.print_mean();
}

void compare_solves(const Context& gpu, std::span<const Problem> problems) {
  Table table("Jacobi CG to 1e-8, ms",
              {"system", "vendor loop (iterations)", "set-up + solve (iterations)", "speed-up",
               "µs an iteration", "GB/s", "memory against CSR + 8 vectors"});
  for (const Problem& problem : problems) {
    const auto [theirs, own] = solve_both(gpu, problem);
    const Result& result = own.result;
    const double iteration = result.seconds.solve / result.iterations;
    table.row({problem.name, fmt::format("{} ({})", in_ms(theirs.seconds), theirs.iterations),
               fmt::format("{} + {} ({})", in_ms(result.seconds.setup), in_ms(result.seconds.solve),
                           iterations_cell(result)),
               table.speed_up(theirs.seconds / own.total()), in_us(iteration),
               fmt::format("{:.0f}", result.bytes_per_iteration / iteration / 1e9),
               fmt::format("{:.0f}%",
                           100 * own.bytes_in_use / (problem.csr_bytes() + 64.0 * problem.matrix.rows))});
  }
  table.print_mean();
}

void compare_iterations(const Context& gpu, std::span<const Problem> problems) {
  Table table("Solve time over iterations, µs", {"matrix", "non-zeros", "vendor loop (iterations)",
                                                 "Headrace (iterations)", "speed-up", "set-up, ms"});
  for (const Problem& problem : problems) {
    const auto [theirs, own] = solve_both(gpu, problem);
    const double their_iteration = theirs.seconds / theirs.iterations;
    const double own_iteration = own.result.seconds.solve / own.result.iterations;
    table.row({problem.name, std::to_string(problem.matrix.nonzeros()),
               fmt::format("{} ({})", in_us(their_iteration), theirs.iterations),
               fmt::format("{} ({})", in_us(own_iteration), iterations_cell(own.result)),
               table.speed_up(their_iteration / own_iteration), in_ms(own.result.seconds.setup)});
  }
  table.print_mean();
}

void compare_transfers(const Context& gpu) {
  constexpr std::size_t bytes = 512'000'000;
  std::vector<double> sent(bytes / sizeof(double));
  std::vector<double> received(sent.size());
  DeviceVector vector(gpu, sent.size());
  std::uint64_t seed = 0;

  Table table("512 MB of ordinary host memory, GB/s", {"by", "to the device", "from the device"});
  const auto measure = [&](const std::string& name, const auto& upload, const auto& download) {
    std::ranges::generate(sent, [&] { return static_cast<double>(scramble(++seed)); });
    const double up = median_seconds(gpu, 1, upload);
    const double down = median_seconds(gpu, 1, download);
    if (sent != received) throw std::runtime_error(name + " changed the data");
    table.row({name, fmt::format("{:.1f}", bytes / up / 1e9), fmt::format("{:.1f}", bytes / down / 1e9)});
  };
  const auto cuda_copy = [](void* to, const void* from) {
    gpu::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy");
  };
  measure(
      "cudaMemcpy", [&] { cuda_copy(vector.data(), sent.data()); },
      [&] { cuda_copy(received.data(), vector.data()); });
  measure("Headrace", [&] { vector.copy_from(sent); }, [&] { vector.copy_to(received); });
}

}  // namespace headrace::bench
