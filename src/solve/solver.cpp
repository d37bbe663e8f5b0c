#include "headrace/solver.hpp"

#include <fmt/format.h>

#include "distributed/matrix_parts.hpp"
#include "headrace/error.hpp"
#include "runtime/context_state.hpp"
#include "runtime/host_memory.hpp"
#include "solve/part_options.hpp"
#include "solve/part_solver.hpp"
#include "solve/refusals.hpp"
#include "sparse/conversion.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

void check_ranks_hold_nodes(Communicator& ranks, Count own_rows, int block) {
  const Count all_rows = ranks.merge(own_rows);
  check_options({.block_size = block}, all_rows, true);
  if (block > 0 && own_rows % block != 0)
    throw InputError(fmt::format("the block size {} does not divide the {} rows of rank {}", block, own_rows,
                                 ranks.rank()));
}

}  // namespace

struct Solver::Impl {
  // Absent where a user's operator stands for it.
  std::optional<Matrix> matrix;
  Context context;
  LocalParts local;
  // Where each part's rows start in the caller's vectors, and then where the last one's end.
  std::vector<Origin> origins;
  std::vector<std::unique_ptr<PartSolver>> parts;

  bool is_complex = false;

  GivenVectors vectors(int part, Count columns, ValueView b, MutableValueView x, ValueView guess) const {
    const Count first = origins[part].row;
    return {b, x, guess, columns, rows(), first, origins[part + 1].row - first};
  }

  Count rows() const { return origins.back().row; }

  void check(int part, const SolverOptions& options) const {
    require_reachable(context, options.coordinates, "coordinates");
    require_reachable(context, options.near_null, "near_null");
    if (state_of(context).ranks) check_ranks_hold_nodes(local.communicator(part), rows(), options.block_size);
    check_options(options, rows(), matrix.has_value());
    check_types(options, rows(), is_complex);
    local.communicator(part).require_same(
        std::array{static_cast<int>(options.method), static_cast<int>(options.precond),
                   options.custom_precond ? 1 : 0, options.block_size, options.dimensions},
        "solver options");
  }
};

Solver::Solver(const Matrix& matrix, const SolverOptions& options)
    : impl_(new Impl{matrix, matrix.context(), parts_of(matrix).local, parts_of(matrix).origins}) {
  impl_->is_complex = matrix.is_complex();
  impl_->parts.resize(impl_->local.size());
  impl_->local.run([&](int part) {
    const MatrixPart& own = *parts_of(matrix).parts[part];
    check_square(own);
    impl_->check(part, options);
    impl_->parts[part] = std::make_unique<PartSolver>(
        own.communicator, &own, nullptr,
        PartOptions(options, own, impl_->origins[part].row, impl_->rows()).get());
  });
}

Solver::Solver(const Context& context, std::shared_ptr<const Operator> matrix, const SolverOptions& options)
    : impl_(new Impl{std::nullopt, context, LocalParts(context), {{}, {matrix ? matrix->rows() : -1}}}) {
  if (impl_->local.size() > 1)
    throw InputError("an Operator cannot be split; give it a context of one device");
  impl_->local.run([&](int part) {
    impl_->is_complex = matrix && matrix->is_complex();
    const Count most = max_dimension / doubles_per_number(impl_->is_complex);
    if (impl_->rows() < 0 || impl_->rows() > most)
      throw InputError(fmt::format("a solver needs an operator of 0 to {} rows", most));
    impl_->check(part, options);
    // Only multigrid reads the rest.
    const SolverOptions own = {.method = options.method,
                               .precond = options.precond,
                               .custom_precond = options.custom_precond,
                               .log = options.log};
    impl_->parts.push_back(
        std::make_unique<PartSolver>(impl_->local.communicator(part), nullptr, std::move(matrix), own));
  });
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::update_values(ValueView values, Reuse reuse) {
  if (!impl_->matrix) throw InputError("update_values needs a Matrix; an Operator holds its own values");
  impl_->matrix->update_values(values);
  impl_->local.run([&](int part) {
    impl_->local.communicator(part).require_same(reuse, "ways to reuse the preconditioner");
    impl_->parts[part]->follow_values(reuse);
  });
}

LogDeterminant Solver::log_determinant() {
  if (!impl_->matrix)
    throw InputError("a determinant needs a Matrix, since an Operator's entries are unknown");
  LogDeterminant result;
  impl_->local.run([&](int part) {
    const LogDeterminant same = impl_->parts[part]->log_determinant();
    if (part == 0) result = same;
  });
  return result;
}

Result Solver::solve(ValueView b, MutableValueView x, const SolveOptions& options) {
  return std::move(solve_many(1, b, x, options).front());
}

void Solver::precondition(ValueView r, MutableValueView z) {
  impl_->local.run([&](int part) {
    check_length("r", r.size(), impl_->rows(), "rows");
    check_length("z", z.size(), impl_->rows(), "rows");
    require_reachable(impl_->context, r, "r");
    require_reachable(impl_->context, z, "z");
    check_holds_complex("z", z.type(), impl_->is_complex && !z.empty(), "the matrix is");
    check_holds_complex("z", z.type(), r.is_complex() && !z.empty(), "r is");
    impl_->parts[part]->precondition(impl_->vectors(part, 1, r, z, {}));
  });
}

std::vector<Result> Solver::solve_many(std::int64_t columns, ValueView b, MutableValueView x,
                                       const SolveOptions& options) {
  std::vector<Result> results;
  impl_->local.run([&](int part) {
    check_options(options);
    check_lengths(columns, impl_->rows(), b.size(), x.size(), options.guess.size());
    require_reachable(impl_->context, b, "b");
    require_reachable(impl_->context, x, "x");
    require_reachable(impl_->context, options.guess, "the guess");
    check_holds_complex("x", x.type(), impl_->is_complex && !x.empty(), "the matrix is");
    check_holds_complex("x", x.type(), b.is_complex() && !x.empty(), "b is");
    check_holds_complex("x", x.type(), options.guess.is_complex() && !options.guess.empty(), "the guess is");
    // The monitor is called on the caller's thread alone.
    SolveOptions own = options;
    if (part > 0) own.monitor = nullptr;
    const GivenVectors vectors = impl_->vectors(part, columns, b, x, options.guess);
    std::vector<Result> same = impl_->parts[part]->solve(vectors, part > 0 ? own : options);
    if (part == 0) results = std::move(same);
  });
  return results;
}

}  // namespace headrace
