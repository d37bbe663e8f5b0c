// The PC type "headrace". docs/petsc.md describes it.
#include <algorithm>
#include <array>
#include <limits>
#include <memory>
#include <optional>
#include <string>

#include <petsc/private/pcimpl.h>
#include <petscksp.h>

#include "arrays.hpp"
#include "headrace/error.hpp"
#include "headrace/solver.hpp"
#if HEADRACE_WITH_MPI
#include "headrace/distributed.hpp"
#endif

namespace headrace::petsc {
namespace {

struct State {
  ContextOptions where;
  SolverOptions choices;
  std::optional<double> rtol;
  // Unless it is set, the KSP's type decides.
  std::optional<bool> solves;
  bool is_verbose = false;
  std::vector<PetscReal> coordinates;

  std::optional<Context> context;
  std::optional<Matrix> matrix;
  std::optional<Solver> solver;
  bool is_preconditioner = false;
  // The matrix's pattern.
  std::vector<PetscInt> offsets;
  std::vector<PetscInt> indices;
  // Why there is no matrix.
  std::string refusal;
  int analyses = 0;
  int updates = 0;
  std::optional<Result> last;

  // Of the KSPSolve that is running. A caller that PETSc does not announce, such as KSPMatSolve under
  // preonly, may take the result for the answer, and so gets a whole solve.
  bool is_in_iteration = false;
  double ksp_rtol = 1;

  void drop_matrix() {
    solver.reset();
    matrix.reset();
    offsets = indices = std::vector<PetscInt>();
  }
};

State& state_of(PC pc) { return *static_cast<State*>(pc->data); }
MPI_Comm ranks_of(PC pc) { return PetscObjectComm(as_object(pc)); }

int size_of(MPI_Comm ranks) {
  int size = 1;
  MPI_Comm_size(ranks, &size);
  return size;
}

void say(PC pc, std::string_view line) {
  check(PetscFPrintf(ranks_of(pc), PETSC_STDERR, "headrace: %s\n", std::string(line).c_str()));
}

template <class Body>
PetscErrorCode guarded(PC pc, const Body& body) {
  const auto raise = [&](PetscErrorCode code, const char* message) {
    return PetscError(ranks_of(pc), __LINE__, "PCHEADRACE", __FILE__, code, PETSC_ERROR_INITIAL, "%s",
                      message);
  };
  try {
    body();
    return {};
  } catch (const PetscFailure& failure) {
    return failure.code;
  } catch (const InputError& error) {
    return raise(PETSC_ERR_ARG_WRONG, error.what());
  } catch (const std::exception& error) {
    return raise(PETSC_ERR_LIB, error.what());
  }
}

// As PETSc's own factorisations fail: a Newton or time-stepping loop may then try a shorter step.
void fail(PC pc, PCFailedReason reason, const std::string& message) {
  if (pc->erroriffailure == PETSC_TRUE) throw Error(message);
  pc->failedreason = reason;
  say(pc, message);
}

Context open_context(PC pc) {
  ContextOptions where = state_of(pc).where;
  if (size_of(ranks_of(pc)) > 1) {
#if HEADRACE_WITH_MPI
    return mpi_context(ranks_of(pc), where);
#else
    throw Error("this plug-in was built for one rank; use it under -pc_type bjacobi, or build it with MPI");
#endif
  }
  // Under block Jacobi, the other ranks have the other cores.
  if (where.threads == 0 && size_of(PETSC_COMM_WORLD) > 1) where.threads = 1;
  return Context(where);
}

// Another maker's GPU is closed to this library.
Memory memory_for(const Context& context) {
  constexpr bool has_hip = PetscDefined(HAVE_HIP);
  constexpr bool has_sycl = PetscDefined(HAVE_SYCL);
  return context.is_gpu() && !has_hip && !has_sycl ? Memory::anywhere : Memory::host;
}

int block_size_of(Mat matrix) {
  PetscInt block = 1;
  check(MatGetBlockSize(matrix, &block));
  return block > 1 && block <= 8 ? static_cast<int>(block) : 0;
}

PetscErrorCode set_up(PC pc) {
  return guarded(pc, [&] {
    State& state = state_of(pc);
    pc->failedreason = PC_NOERROR;
    if (!state.context) state.context = open_context(pc);
    const Memory memory = memory_for(*state.context);
    const OwnRows rows(pc->pmat, memory);
    finish_queued_work(memory);
    const bool is_same = std::ranges::equal(rows.offsets(), state.offsets) &&
                         std::ranges::equal(rows.indices(), state.indices);
    const int own_change = is_same ? 0 : 1;
    int any_change = 0;
    MPI_Allreduce(&own_change, &any_change, 1, MPI_INT, MPI_MAX, ranks_of(pc));
    try {
      if (state.solver && any_change == 0) {
        state.solver->update_values(rows.values());
        ++state.updates;
        return;
      }
      state.drop_matrix();
      MatrixOptions stored;
      stored.block_size = block_size_of(pc->pmat);
      state.matrix.emplace(*state.context, rows.view(), stored);
      state.offsets.assign(rows.offsets().begin(), rows.offsets().end());
      state.indices.assign(rows.indices().begin(), rows.indices().end());
    } catch (const InputError& error) {
      state.drop_matrix();
      state.refusal = error.what();
      fail(pc, PC_FACTOR_OTHER, state.refusal);
    }
  });
}

// It is made at its first use, since PETSc does not tell the set-up what kind of KSP this is.
Solver& solver_for(PC pc, const Matrix& matrix, bool preconditions) {
  State& state = state_of(pc);
  if (state.solver && state.is_preconditioner == preconditions) return *state.solver;
  state.solver.reset();
  state.is_preconditioner = preconditions;
  ++state.analyses;
  const std::vector<PetscScalar> near_null = near_null_of(pc->pmat);
  MatNullSpace space = nullptr;
  check(MatGetNearNullSpace(pc->pmat, &space));

  SolverOptions options = state.choices;
  options.block_size = block_size_of(pc->pmat);
  options.near_null = near_null;
  if (space == nullptr) options.coordinates = state.coordinates;
  if (state.is_verbose) options.log = [pc](std::string_view line) { say(pc, line); };
  // `automatic` may start with Jacobi, and counts on moving on during a solve of its own.
  if (preconditions && options.precond == Preconditioner::automatic && options.method != Method::direct) {
    options.precond = Preconditioner::amg;
    try {
      return state.solver.emplace(matrix, options);
    } catch (const InputError&) {
      options.precond = Preconditioner::automatic;
    }
  }
  return state.solver.emplace(matrix, options);
}

// Returns why there is no x, if there is none.
std::optional<std::string> solve(PC pc, Vec b, Vec x, bool transposes) {
  State& state = state_of(pc);
  if (!state.matrix) return state.refusal;
  const Memory memory = memory_for(state.matrix->context());
  const OwnValues<const PetscScalar> in(b, memory);
  const OwnValues<PetscScalar> out(x, memory);
  finish_queued_work(memory);
  try {
    const bool preconditions = !state.solves.value_or(!state.is_in_iteration);
    Solver& solver = solver_for(pc, *state.matrix, preconditions);
    // The preconditioner has no transpose, so a whole solve takes its place.
    if (preconditions && (!transposes || state.matrix->is_symmetric())) {
      solver.precondition(in.span(), out.span());
      state.matrix->context().synchronize();
      return std::nullopt;
    }
    SolveOptions options;
    options.rtol = state.rtol.value_or(std::min(options.rtol, state.ksp_rtol));
    options.transpose = transposes;
    const Result& result = state.last.emplace(solver.solve(in.span(), out.span(), options));
    return result.converged() ? std::nullopt : std::optional(result.message);
  } catch (const InputError& error) {
    return error.what();
  }
}

template <bool Transposes>
PetscErrorCode apply(PC pc, Vec b, Vec x) {
  return guarded(pc, [&] {
    const std::optional<std::string> failure = solve(pc, b, x, Transposes);
    if (!failure) return;
    check(VecSet(x, std::numeric_limits<PetscReal>::infinity()));
    if (pc->failedreason == PC_NOERROR) fail(pc, PC_SUBPC_ERROR, *failure);
  });
}

PetscErrorCode before_solve(PC pc, KSP ksp, Vec /*b*/, Vec /*x*/) {
  return guarded(pc, [&] {
    State& state = state_of(pc);
    PetscBool is_once = PETSC_FALSE;
    PetscReal rtol = 0;
    check(PetscObjectTypeCompareAny(as_object(ksp), &is_once, KSPPREONLY, "none", ""));
    check(KSPGetTolerances(ksp, &rtol, nullptr, nullptr, nullptr));
    state.is_in_iteration = is_once == PETSC_FALSE;
    state.ksp_rtol = rtol;
  });
}

PetscErrorCode after_solve(PC pc, KSP /*ksp*/, Vec /*b*/, Vec /*x*/) {
  state_of(pc).is_in_iteration = false;
  // The KSP has its reason by now. Left here, it would also fail the next solve, whatever its matrix and b.
  pc->failedreason = PC_NOERROR;
  return {};
}

PetscErrorCode set_coordinates(PC pc, PetscInt dimensions, PetscInt points, PetscReal* coordinates) {
  return guarded(pc, [&] {
    State& state = state_of(pc);
    state.choices.dimensions = static_cast<int>(dimensions);
    state.coordinates.assign(coordinates, coordinates + static_cast<std::ptrdiff_t>(dimensions) * points);
  });
}

// PETSc's macros need the second argument's name, and its type changed in 3.23.
// NOLINTBEGIN(readability-identifier-naming)
template <class Items, class Choice>
void read_choice(Items PetscOptionsObject, const char* option, const std::vector<Choice>& all,
                 Choice& choice) {
  std::vector<std::string> names;
  std::vector<const char*> list;
  names.reserve(all.size());
  list.reserve(all.size());
  for (const Choice each : all) list.push_back(names.emplace_back(to_string(each)).c_str());
  auto index = static_cast<PetscInt>(std::ranges::find(all, choice) - all.begin());
  check(PetscOptionsEList(option, "Headrace's choice by default", nullptr, list.data(),
                          static_cast<PetscInt>(list.size()), list[index], &index, nullptr));
  choice = all[index];
}

template <class Items>
PetscErrorCode set_from_options(PC pc, Items PetscOptionsObject) {
  return guarded(pc, [&] {
    State& state = state_of(pc);
    PetscBool is_set = PETSC_FALSE;
    std::array<char, 256> device{};
    check(PetscOptionsString("-pc_headrace_device", "auto, cpu, cuda or cuda:N", nullptr,
                             state.where.device.c_str(), device.data(), device.size(), &is_set));
    if (is_set == PETSC_TRUE) state.where.device = device.data();
    PetscInt threads = state.where.threads;
    check(PetscOptionsInt("-pc_headrace_threads", "CPU threads of a rank; 0 for its share", nullptr, threads,
                          &threads, nullptr));
    state.where.threads = static_cast<int>(threads);
    read_choice(PetscOptionsObject, "-pc_headrace_method", all_methods(), state.choices.method);
    read_choice(PetscOptionsObject, "-pc_headrace_precond", all_preconditioners(), state.choices.precond);
    PetscReal rtol = state.rtol.value_or(SolveOptions().rtol);
    check(PetscOptionsReal("-pc_headrace_rtol", "The tolerance of a whole solve", nullptr, rtol, &rtol,
                           &is_set));
    if (is_set == PETSC_TRUE) state.rtol = rtol;
    PetscBool flag = PETSC_FALSE;
    check(PetscOptionsBool("-pc_headrace_solve", "Solve the system under any KSP, or never", nullptr, flag,
                           &flag, &is_set));
    if (is_set == PETSC_TRUE) state.solves = flag == PETSC_TRUE;
    check(PetscOptionsBool("-pc_headrace_verbose", "Print each choice and its reason", nullptr, PETSC_FALSE,
                           &flag, &is_set));
    if (is_set == PETSC_TRUE) state.is_verbose = flag == PETSC_TRUE;
  });
}
// NOLINTEND(readability-identifier-naming)

PetscErrorCode view(PC pc, PetscViewer viewer) {
  return guarded(pc, [&] {
    const State& state = state_of(pc);
    PetscBool is_text = PETSC_FALSE;
    check(PetscObjectTypeCompare(as_object(viewer), PETSCVIEWERASCII, &is_text));
    if (is_text == PETSC_FALSE || !state.context) return;
    check(PetscViewerASCIIPrintf(viewer, "  on %s; patterns analysed: %d, new values taken: %d\n",
                                 std::string(state.context->device_id()).c_str(), state.analyses,
                                 state.updates));
    if (!state.last) return;
    const Result& last = *state.last;
    check(PetscViewerASCIIPrintf(
        viewer,
        "  last solve: %s by %s with %s in %d iterations, residual %.1e, estimated error %.1e\n  %s\n",
        std::string(to_string(last.status)).c_str(), std::string(to_string(last.method)).c_str(),
        std::string(to_string(last.precond)).c_str(), static_cast<int>(last.iterations),
        last.relative_residual, last.error_estimate, last.reason.c_str()));
    check(PetscViewerASCIIPrintf(viewer, "  Headrace's own time: %.3f s to set up, %.3f s to solve\n",
                                 last.seconds.upload + last.seconds.setup,
                                 last.seconds.solve + last.seconds.download));
    for (const std::string& warning : last.warnings)
      check(PetscViewerASCIIPrintf(viewer, "  warning: %s\n", warning.c_str()));
  });
}

PetscErrorCode reset(PC pc) {
  State& state = state_of(pc);
  state.drop_matrix();
  state.last.reset();
  state.coordinates.clear();
  return {};
}

PetscErrorCode destroy(PC pc) {
  const std::unique_ptr<State> state(&state_of(pc));
  pc->data = nullptr;
  return PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", nullptr);
}

PetscErrorCode create(PC pc) {
  return guarded(pc, [&] {
    pc->data = std::make_unique<State>().release();
    pc->ops->setup = set_up;
    pc->ops->apply = apply<false>;
    pc->ops->applytranspose = apply<true>;
    pc->ops->presolve = before_solve;
    pc->ops->postsolve = after_solve;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    check(PetscObjectComposeFunction(as_object(pc), "PCSetCoordinates_C", set_coordinates));
  });
}

}  // namespace
}  // namespace headrace::petsc

// PETSc derives this name from the library's.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" PetscErrorCode PetscDLLibraryRegister_headrace_petsc() {
  return PCRegister("headrace", headrace::petsc::create);
}
