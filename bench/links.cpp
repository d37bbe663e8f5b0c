// Measures the links' part of the scaling model, without the solver, and prints them as JSON.
//
//   mpirun -n P headrace-bench-links HALO_BYTES
//
// Each rank trades HALO_BYTES with each of its two neighbours.
#include <algorithm>
#include <array>
#include <charconv>
#include <cstdio>
#include <limits>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <mpi.h>

#include "base/stopwatch.hpp"

namespace headrace::bench {
namespace {

// Long enough to span the scheduler's turns, where ranks share a core.
constexpr double batch_seconds = 0.05;
constexpr int batches = 7;

// The slowest rank's seconds a call, as the median of the batches. Finding their length also warms up.
template <class Call>
double seconds_per_call(const Call& call) {
  const auto time_batch = [&](int calls) {
    MPI_Barrier(MPI_COMM_WORLD);
    Stopwatch stopwatch;
    for (int i = 0; i < calls; ++i) call();
    double seconds = stopwatch.lap();
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
  };
  // The first message also makes the connection.
  call();
  int calls = 2;
  while (time_batch(calls) < batch_seconds) calls *= 2;
  std::array<double, batches> seconds;
  for (double& batch : seconds) batch = time_batch(calls);
  std::ranges::sort(seconds);
  return seconds[batches / 2] / calls;
}

// Between the first rank and the last, which are on different hosts if any are.
double latency_seconds(int rank, int ranks) {
  double message = 0;
  const auto round_trip = [&] {
    const int other = ranks - 1 - rank;
    if (rank == 0) MPI_Send(&message, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
    if (rank == 0 || other == 0)
      MPI_Recv(&message, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (other == 0) MPI_Send(&message, 1, MPI_DOUBLE, other, 0, MPI_COMM_WORLD);
  };
  return seconds_per_call(round_trip) / 2;
}

double exchange_seconds(int rank, int ranks, int bytes) {
  const std::array neighbours = {rank > 0 ? rank - 1 : MPI_PROC_NULL,
                                 rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
  std::vector<std::vector<char>> buffers(4, std::vector<char>(bytes));
  return seconds_per_call([&] {
    std::array<MPI_Request, 4> requests;
    for (int i = 0; i < 2; ++i)
      MPI_Irecv(buffers[i].data(), bytes, MPI_BYTE, neighbours[i], 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < 2; ++i)
      MPI_Isend(buffers[2 + i].data(), bytes, MPI_BYTE, neighbours[i], 0, MPI_COMM_WORLD, &requests[2 + i]);
    MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
  });
}

int parse_bytes(std::string_view text) {
  int bytes = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), bytes);
  if (error != std::errc() || end != text.end() || bytes < 8) {
    throw std::invalid_argument(
        fmt::format("'{}' is not a size from 8 to {} bytes", text, std::numeric_limits<int>::max()));
  }
  return bytes;
}

void run(std::span<char*> arguments) {
  if (arguments.size() != 1) throw std::invalid_argument("give HALO_BYTES");

  const auto halo_bytes = parse_bytes(arguments[0]);
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  const double latency = ranks > 1 ? latency_seconds(rank, ranks) : 0;
  const double exchange = ranks > 1 ? exchange_seconds(rank, ranks, halo_bytes) : 0;
  if (rank != 0) return;
  fmt::print(R"({{"ranks": {},  "latency_seconds": {:.4g}, )"
             R"("exchange_seconds": {:.4g}}}{})",
             ranks, latency, exchange, '\n');
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    headrace::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-bench-links: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  MPI_Finalize();
}
