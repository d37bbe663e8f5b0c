// mpirun -n CORES headrace-bench-hypre MATRIX...
//
// BoomerAMG under PCG on the CPU, in several settings. Debian's hypre has no threads, so each core is a rank,
// with an equal run of the rows. Handing it the matrix is not timed.
#include <algorithm>
#include <exception>
#include <numeric>

#include <HYPRE.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include "suites.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

// All have HMIS coarsening, extended+i interpolation cut to 4, and l1 Gauss-Seidel, which are hypre's
// defaults.
struct Setting {
  double threshold;
  int aggressive_levels;
};
// With no aggressive level it takes fewer iterations, but longer in all.
constexpr Setting settings[] = {{0.25, 1}, {0.5, 1}};

// This rank's rows.
class Share {
 public:
  Share(const Problem& problem, int rank, int ranks) {
    const std::vector<int>& offsets = problem.narrow_offsets;
    int shape[] = {static_cast<int>(problem.matrix.rows), problem.unknowns_per_node()};
    MPI_Bcast(shape, 2, MPI_INT, 0, MPI_COMM_WORLD);
    functions_ = shape[1];
    std::vector<int> first_entries;
    for (int r = 0; r <= ranks; ++r) {
      first_rows_.push_back(static_cast<int>(std::int64_t{shape[0]} / functions_ * r / ranks * functions_));
      first_entries.push_back(rank == 0 ? offsets[first_rows_.back()] : 0);
    }
    MPI_Bcast(first_entries.data(), ranks + 1, MPI_INT, 0, MPI_COMM_WORLD);
    rows_.resize(first_rows_[rank + 1] - first_rows_[rank]);
    std::iota(rows_.begin(), rows_.end(), first_rows_[rank]);

    std::vector<int> lengths = scatter(lengths_of(offsets).data(), first_rows_, rank, MPI_INT);
    const std::vector<int> columns =
        scatter(problem.matrix.column_indices.data(), first_entries, rank, MPI_INT);
    const std::vector<double> values = scatter(problem.matrix.values.data(), first_entries, rank, MPI_DOUBLE);
    HYPRE_IJMatrixCreate(MPI_COMM_WORLD, rows_.front(), rows_.back(), rows_.front(), rows_.back(), &a_);
    HYPRE_IJMatrixSetObjectType(a_, HYPRE_PARCSR);
    HYPRE_IJMatrixSetRowSizes(a_, lengths.data());
    HYPRE_IJMatrixInitialize(a_);
    HYPRE_IJMatrixSetValues(a_, size(), lengths.data(), rows_.data(), columns.data(), values.data());
    HYPRE_IJMatrixAssemble(a_);
    const std::vector<double> b = scatter(problem.b.data(), first_rows_, rank, MPI_DOUBLE);
    for (HYPRE_IJVector* vector : {&b_, &x_}) {
      HYPRE_IJVectorCreate(MPI_COMM_WORLD, rows_.front(), rows_.back(), vector);
      HYPRE_IJVectorSetObjectType(*vector, HYPRE_PARCSR);
      HYPRE_IJVectorInitialize(*vector);
      HYPRE_IJVectorSetValues(*vector, size(), rows_.data(), b.data());
      HYPRE_IJVectorAssemble(*vector);
    }
  }
  Share(const Share&) = delete;
  Share& operator=(const Share&) = delete;
  ~Share() {
    HYPRE_IJMatrixDestroy(a_);
    HYPRE_IJVectorDestroy(b_);
    HYPRE_IJVectorDestroy(x_);
  }

  // Fills in the times and the iterations.
  Result solve(Setting setting) const {
    HYPRE_ParCSRMatrix a = nullptr;
    HYPRE_ParVector b = nullptr;
    HYPRE_ParVector x = nullptr;
    HYPRE_IJMatrixGetObject(a_, reinterpret_cast<void**>(&a));
    HYPRE_IJVectorGetObject(b_, reinterpret_cast<void**>(&b));
    HYPRE_IJVectorGetObject(x_, reinterpret_cast<void**>(&x));
    HYPRE_ParVectorSetConstantValues(x, 0);

    HYPRE_Solver amg = nullptr;
    HYPRE_BoomerAMGCreate(&amg);
    HYPRE_BoomerAMGSetTol(amg, 0);
    HYPRE_BoomerAMGSetMaxIter(amg, 1);
    HYPRE_BoomerAMGSetStrongThreshold(amg, setting.threshold);
    HYPRE_BoomerAMGSetAggNumLevels(amg, setting.aggressive_levels);
    HYPRE_BoomerAMGSetNumFunctions(amg, functions_);
    HYPRE_Solver cg = nullptr;
    HYPRE_ParCSRPCGCreate(MPI_COMM_WORLD, &cg);
    HYPRE_ParCSRPCGSetTol(cg, tolerance);
    HYPRE_ParCSRPCGSetTwoNorm(cg, 1);
    HYPRE_ParCSRPCGSetPrecond(cg, HYPRE_BoomerAMGSolve, HYPRE_BoomerAMGSetup, amg);

    const double start = time_of_all();
    HYPRE_ParCSRPCGSetup(cg, a, b, x);
    const double middle = time_of_all();
    HYPRE_ParCSRPCGSolve(cg, a, b, x);
    const double end = time_of_all();
    int iterations = 0;
    HYPRE_ParCSRPCGGetNumIterations(cg, &iterations);
    HYPRE_ParCSRPCGDestroy(cg);
    HYPRE_BoomerAMGDestroy(amg);
    return {.iterations = iterations, .seconds = {.setup = middle - start, .solve = end - middle}};
  }

  // Into rank 0's `all`.
  void gather_x(std::vector<double>& all) const {
    std::vector<double> own(rows_.size());
    HYPRE_IJVectorGetValues(x_, size(), rows_.data(), own.data());
    MPI_Gatherv(own.data(), size(), MPI_DOUBLE, all.data(), lengths_of(first_rows_).data(),
                first_rows_.data(), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  }

 private:
  int size() const { return static_cast<int>(rows_.size()); }

  static double time_of_all() {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
  }

  static std::vector<int> lengths_of(const std::vector<int>& offsets) {
    std::vector<int> lengths;
    for (std::size_t i = 1; i < offsets.size(); ++i) lengths.push_back(offsets[i] - offsets[i - 1]);
    return lengths;
  }

  template <class T>
  static std::vector<T> scatter(const T* all, const std::vector<int>& firsts, int rank, MPI_Datatype type) {
    const std::vector<int> lengths = lengths_of(firsts);
    std::vector<T> own(lengths[rank]);
    MPI_Scatterv(all, lengths.data(), firsts.data(), type, own.data(), lengths[rank], type, 0,
                 MPI_COMM_WORLD);
    return own;
  }

  int functions_;
  std::vector<int> first_rows_;
  std::vector<int> rows_;
  HYPRE_IJMatrix a_ = nullptr;
  HYPRE_IJVector b_ = nullptr;
  HYPRE_IJVector x_ = nullptr;
};

void run(std::span<char*> paths) {
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<std::string> cells = {"system"};
  for (const Setting setting : settings)
    cells.push_back(fmt::format("threshold {}{}", setting.threshold,
                                setting.aggressive_levels > 0 ? ", aggressive" : ""));
  std::optional<Table> table;
  if (rank == 0)
    table.emplace(fmt::format("hypre on {} ranks: set-up + solve (iterations), ms", ranks), cells);

  for (const char* path : paths) {
    const Problem problem = rank == 0 ? load_problem(path) : Problem();
    const Share share(problem, rank, ranks);
    std::vector<double> x(problem.b.size());
    cells = {problem.name};
    // The first run also touches the memory for the first time, and is not counted.
    share.solve(settings[0]);
    for (const Setting setting : settings) {
      const Result result = share.solve(setting);
      share.gather_x(x);
      if (rank == 0) check_solution(problem, x, peer_tolerance, "hypre");
      cells.push_back(fmt::format("{} + {} ({})", in_ms(result.seconds.setup), in_ms(result.seconds.solve),
                                  result.iterations));
    }
    if (table) table->row(cells);
  }
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  HYPRE_Init();
  try {
    headrace::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-bench-hypre: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  HYPRE_Finalize();
  MPI_Finalize();
}
