// MKL's PARDISO, from the library that HEADRACE_MKL names, such as libmkl_rt.so.3 of PyPI's package mkl.
#include <cstdlib>

#include <dlfcn.h>

#include "base/stopwatch.hpp"
#include "peer.hpp"

namespace headrace::bench {
namespace {

using Initialise = void (*)(void* handle, const int* type, int* settings);
using Pardiso = void (*)(void* handle, const int* factors, const int* factor, const int* type,
                         const int* phase, const int* rows, const void* values, const int* offsets,
                         const int* columns, int* order, const int* right_sides, int* settings,
                         const int* verbosity, const void* b, void* x, int* error);

// The indices are those of the manual's iparm for C.
struct Setting {
  const char* name;
  int ordering;
  bool matches;
  // Its two-level factorisation.
  bool has_two_levels;
};

DirectRun run_pardiso(void* library, const DirectProblem& given, const Setting& setting) {
  const bool is_complex = given.problem.matrix.is_complex;
  const int type = given.kind == DirectKind::general     ? (is_complex ? 13 : 11)
                   : given.kind == DirectKind::symmetric ? (is_complex ? 6 : -2)
                   : is_complex                          ? 4
                                                         : 2;
  if (setting.matches && given.kind == DirectKind::definite)
    throw std::runtime_error("no use for a matching");
  void* handle[64] = {};
  int settings[64] = {};
  reinterpret_cast<Initialise>(dlsym(library, "pardisoinit"))(static_cast<void*>(handle), &type, settings);
  settings[1] = setting.ordering;
  settings[10] = settings[12] = setting.matches ? 1 : 0;
  settings[17] = -1;
  // MKL 2026.2 crashes with 10, its form of this for unsymmetric matrices.
  settings[23] = setting.has_two_levels ? 1 : 0;
  settings[34] = 1;

  DirectRun run = {.x = std::vector<double>(given.problem.b.size())};
  const auto rows = static_cast<int>(given.problem.matrix.rows);
  const auto seconds_of = [&](int phase) {
    const int one = 1;
    const int quiet = 0;
    int error = 0;
    Stopwatch stopwatch;
    reinterpret_cast<Pardiso>(dlsym(library, "pardiso"))(
        static_cast<void*>(handle), &one, &one, &type, &phase, &rows, given.values.data(),
        given.offsets.data(), given.columns.data(), nullptr, &one, settings, &quiet, given.problem.b.data(),
        run.x.data(), &error);
    return stopwatch.lap();
  };
  run.analyse = seconds_of(11);
  run.factor = seconds_of(22);
  run.solve = seconds_of(33);
  run.entries = settings[17];
  seconds_of(-1);
  return run;
}

}  // namespace

std::vector<DirectPeer> pardiso_peers() {
  const char* path = std::getenv("HEADRACE_MKL");
  if (path == nullptr) return {};
  // One pool of threads for all, so that none spins while another works.
  setenv("MKL_THREADING_LAYER", "GNU", 0);
  void* library = dlopen(path, RTLD_NOW);
  if (library == nullptr) throw std::runtime_error(dlerror());
  std::vector<DirectPeer> peers;
  for (const Setting setting : {Setting{"PARDISO, METIS", 3, false, false},
                                {"PARDISO, METIS, two levels", 3, false, true},
                                {"PARDISO, METIS, matching", 3, true, false},
                                {"PARDISO, minimum degree", 0, false, false},
                                {"PARDISO, minimum degree, matching", 0, true, false}})
    peers.push_back(
        {setting.name, [=](const DirectProblem& given) { return run_pardiso(library, given, setting); }});
  return peers;
}

}  // namespace headrace::bench
