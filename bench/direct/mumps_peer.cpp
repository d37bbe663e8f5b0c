#include "peer.hpp"

// The headers do not tell, since the parallel MUMPS brings them too.
#ifdef HEADRACE_PEER_MUMPS
#include <dmumps_c.h>
#include <zmumps_c.h>

#include "base/stopwatch.hpp"

namespace headrace::bench {
namespace {

// By the numbers of MUMPS's manual, whose arrays count from 1.
constexpr int own_world = -987654;
constexpr int by_minimum_fill = 2;
constexpr int by_scotch = 3;
constexpr int by_pord = 4;

template <class Instance>
DirectRun run_mumps(const DirectProblem& given, int ordering, void (*call)(Instance*)) {
  std::vector<int> rows;
  std::vector<int> columns = given.columns;
  for (int row = 0; row < given.problem.matrix.rows; ++row)
    rows.insert(rows.end(), given.offsets[row + 1] - given.offsets[row], row + 1);
  for (int& column : columns) ++column;
  DirectRun run = {.x = given.problem.b};

  const auto mumps = std::make_unique<Instance>();
  const auto seconds_of = [&](int job) {
    Stopwatch stopwatch;
    mumps->job = job;
    call(mumps.get());
    return stopwatch.lap();
  };
  mumps->sym = given.kind == DirectKind::general ? 0 : given.kind == DirectKind::definite ? 1 : 2;
  mumps->par = 1;
  mumps->comm_fortran = own_world;
  seconds_of(-1);
  std::fill_n(mumps->icntl, 4, 0);
  mumps->icntl[7 - 1] = ordering;
  // Room for delayed pivots, in per cent.
  mumps->icntl[14 - 1] = 100;
  mumps->n = static_cast<int>(given.problem.matrix.rows);
  mumps->nnz = std::ssize(columns);
  mumps->irn = rows.data();
  mumps->jcn = columns.data();
  mumps->a = reinterpret_cast<decltype(mumps->a)>(const_cast<double*>(given.values.data()));
  mumps->rhs = reinterpret_cast<decltype(mumps->rhs)>(run.x.data());
  run.analyse = seconds_of(1);
  run.factor = seconds_of(2);
  run.solve = seconds_of(3);
  const int entries = mumps->infog[29 - 1];
  run.entries = entries < 0 ? -1e6 * entries : entries;
  seconds_of(-2);
  return run;
}

}  // namespace

std::vector<DirectPeer> mumps_peers() {
  std::vector<DirectPeer> peers;
  for (const auto& [name, number] :
       {std::pair("MUMPS, AMF", by_minimum_fill), {"MUMPS, Scotch", by_scotch}, {"MUMPS, PORD", by_pord}}) {
    peers.push_back({name, [ordering = number](const DirectProblem& given) {
                       return given.problem.matrix.is_complex ? run_mumps(given, ordering, zmumps_c)
                                                              : run_mumps(given, ordering, dmumps_c);
                     }});
  }
  return peers;
}

}  // namespace headrace::bench
#else
std::vector<headrace::bench::DirectPeer> headrace::bench::mumps_peers() { return {}; }
#endif
