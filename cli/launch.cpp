#include "launch.hpp"

#include <cstdlib>

#include <malloc.h>

#include "base/stopwatch.hpp"
#include "distributed/communicator.hpp"
#include "headrace/error.hpp"
#include "runtime/context_state.hpp"
#include "start.hpp"

#if HEADRACE_WITH_MPI
#include "headrace/distributed.hpp"
#endif

namespace headrace::cli {
namespace {

// Starting MPI takes a third of a second, so a process that runs alone leaves it be.
int from_launcher(std::initializer_list<const char*> variables, int otherwise) {
  for (const char* variable : variables) {
    if (const char* text = std::getenv(variable)) return static_cast<int>(std::strtol(text, nullptr, 10));
  }
  return otherwise;
}

int launched_rank() { return from_launcher({"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"}, -1); }

}  // namespace

bool has_launcher() { return launched_rank() >= 0; }

Launch::Launch()
    : rank_(std::max(launched_rank(), 0)),
      ranks_(from_launcher(
          {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"},
          std::getenv("PMIX_RANK") != nullptr ? from_launcher({"SLURM_STEP_NUM_TASKS"}, 1) : 1)) {
#if HEADRACE_WITH_MPI
  if (!has_ranks()) return;
  // Left to itself, glibc keeps freed arrays of up to 32 MB, which is the size of a rank's.
  mallopt(M_MMAP_THRESHOLD, 2 << 20);
  Stopwatch stopwatch;
  int threading = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading);
  world_ = state_of(mpi_context(MPI_COMM_WORLD, {.device = "cpu", .threads = 1})).ranks;
  count_start(stopwatch.lap());
#endif
}

Launch::~Launch() {
  world_.reset();
#if HEADRACE_WITH_MPI
  if (has_ranks()) MPI_Finalize();
#endif
}

void Launch::together(const std::function<void()>& body) const {
  if (!has_ranks()) return body();
  if (world_) return world_->together(body);
  throw DeviceError(HEADRACE_WITH_MPI
                        ? "the launcher belongs to another MPI than the one that Headrace was built with"
                        : "this build of Headrace has no MPI: install libopenmpi-dev and build again, or run "
                          "it without mpirun");
}

Context Launch::open(const ContextOptions& options) const {
#if HEADRACE_WITH_MPI
  if (has_ranks()) return mpi_context(MPI_COMM_WORLD, options);
#endif
  return Context(options);
}

}  // namespace headrace::cli
