#include "peer.hpp"

#if __has_include(<suitesparse/cholmod.h>)
#include <suitesparse/cholmod.h>

#include "base/stopwatch.hpp"

namespace headrace::bench {
namespace {

DirectRun run_cholmod(const DirectProblem& given, int ordering) {
  if (given.kind != DirectKind::definite || given.problem.matrix.is_complex)
    throw std::runtime_error("real definite matrices only");
  cholmod_common common;
  cholmod_start(&common);
  common.nmethods = 1;
  common.method[0].ordering = ordering;
  const auto rows = static_cast<std::size_t>(given.problem.matrix.rows);
  // The rows of the upper triangle are the columns of the lower.
  cholmod_sparse a = {.nrow = rows,
                      .ncol = rows,
                      .nzmax = given.columns.size(),
                      .p = const_cast<int*>(given.offsets.data()),
                      .i = const_cast<int*>(given.columns.data()),
                      .x = const_cast<double*>(given.values.data()),
                      .stype = -1,
                      .itype = CHOLMOD_INT,
                      .xtype = CHOLMOD_REAL,
                      .dtype = CHOLMOD_DOUBLE,
                      .sorted = 1,
                      .packed = 1};
  cholmod_dense b = {.nrow = rows,
                     .ncol = 1,
                     .nzmax = rows,
                     .d = rows,
                     .x = const_cast<double*>(given.problem.b.data()),
                     .xtype = CHOLMOD_REAL,
                     .dtype = CHOLMOD_DOUBLE};
  DirectRun run;
  Stopwatch stopwatch;
  cholmod_factor* factor = cholmod_analyze(&a, &common);
  run.analyse = stopwatch.lap();
  cholmod_factorize(&a, factor, &common);
  run.factor = stopwatch.lap();
  cholmod_dense* x = cholmod_solve(CHOLMOD_A, factor, &b, &common);
  run.solve = stopwatch.lap();
  run.entries = common.lnz;
  run.x = x != nullptr ? std::vector(static_cast<double*>(x->x), static_cast<double*>(x->x) + rows)
                       : std::vector<double>(rows);
  cholmod_free_dense(&x, &common);
  cholmod_free_factor(&factor, &common);
  cholmod_finish(&common);
  return run;
}

}  // namespace

std::vector<DirectPeer> cholmod_peers() {
  return {{"CHOLMOD, METIS", [](const DirectProblem& given) { return run_cholmod(given, CHOLMOD_METIS); }},
          {"CHOLMOD, AMD", [](const DirectProblem& given) { return run_cholmod(given, CHOLMOD_AMD); }}};
}

}  // namespace headrace::bench
#else
std::vector<headrace::bench::DirectPeer> headrace::bench::cholmod_peers() { return {}; }
#endif
