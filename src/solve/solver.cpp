#include "headrace/solver.hpp"

#include <fmt/format.h>

#include "distributed/matrix_parts.hpp"
#include "headrace/error.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/spread.hpp"
#include "solve/part_options.hpp"
#include "solve/part_solver.hpp"
#include "solve/refusals.hpp"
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
  Crew crew;
  // Where each part's rows start in the caller's vectors, and then where the last one's end.
  std::vector<Origin> origins;
  std::vector<std::unique_ptr<PartSolver>> parts;

  Count rows() const { return origins.back().row; }

  void check(int part, const SolverOptions& options) const {
    require_reachable(context, options.coordinates, "coordinates");
    require_reachable(context, options.near_null, "near_null");
    if (spread_of(context).ranks) check_ranks_hold_nodes(crew.communicator(part), rows(), options.block_size);
    check_options(options, rows(), matrix.has_value());
    crew.communicator(part).require_same(
        std::array{static_cast<int>(options.method), static_cast<int>(options.precond),
                   options.custom_precond ? 1 : 0, options.block_size, options.dimensions},
        "solver options");
  }
};

Solver::Solver(const Matrix& matrix, const SolverOptions& options)
    : impl_(new Impl{matrix, matrix.context(), parts_of(matrix).crew, parts_of(matrix).origins}) {
  impl_->parts.resize(impl_->crew.size());
  impl_->crew.run([&](int part) {
    const MatrixPart& own = *parts_of(matrix).parts[part];
    check_square(own);
    impl_->check(part, options);
    impl_->parts[part] = std::make_unique<PartSolver>(
        own.communicator, &own, nullptr,
        PartOptions(options, own, impl_->origins[part].row, impl_->rows()).get());
  });
}

Solver::Solver(const Context& context, std::shared_ptr<const Operator> matrix, const SolverOptions& options)
    : impl_(new Impl{std::nullopt, context, Crew(context), {{}, {matrix ? matrix->rows() : -1}}}) {
  if (impl_->crew.size() > 1)
    throw InputError("an Operator cannot be split; give it a context of one device");
  impl_->crew.run([&](int part) {
    if (impl_->rows() < 0 || impl_->rows() > max_dimension)
      throw InputError(fmt::format("a solver needs an operator of 0 to {} rows", max_dimension));
    impl_->check(part, options);
    impl_->parts.push_back(
        std::make_unique<PartSolver>(impl_->crew.communicator(part), nullptr, std::move(matrix), options));
  });
}

Solver::Solver(Solver&& other) noexcept = default;
Solver& Solver::operator=(Solver&& other) noexcept = default;
Solver::~Solver() = default;

void Solver::update_values(std::span<const double> values, Reuse reuse) {
  if (!impl_->matrix) throw InputError("update_values needs a Matrix; an Operator holds its own values");
  impl_->matrix->update_values(values);
  impl_->crew.run([&](int part) {
    impl_->crew.communicator(part).require_same(reuse, "ways to reuse the preconditioner");
    impl_->parts[part]->follow_values(reuse);
  });
}

Result Solver::solve(std::span<const double> b, std::span<double> x, const SolveOptions& options) {
  return std::move(solve_many(1, b, x, options).front());
}

void Solver::precondition(std::span<const double> r, std::span<double> z) {
  impl_->crew.run([&](int part) {
    check_length("r", r.size(), impl_->rows(), "rows");
    check_length("z", z.size(), impl_->rows(), "rows");
    require_reachable(impl_->context, r, "r");
    require_reachable(impl_->context, z, "z");
    impl_->parts[part]->precondition({r, z, {}, 1, impl_->rows(), impl_->origins[part].row});
  });
}

std::vector<Result> Solver::solve_many(std::int64_t columns, std::span<const double> b, std::span<double> x,
                                       const SolveOptions& options) {
  std::vector<Result> results;
  impl_->crew.run([&](int part) {
    check_options(options);
    check_lengths(columns, impl_->rows(), b.size(), x.size(), options.guess.size());
    require_reachable(impl_->context, b, "b");
    require_reachable(impl_->context, x, "x");
    require_reachable(impl_->context, options.guess, "the guess");
    // The monitor is called on the caller's thread alone.
    SolveOptions own = options;
    if (part > 0) own.monitor = nullptr;
    const Vectors vectors = {b, x, options.guess, columns, impl_->rows(), impl_->origins[part].row};
    std::vector<Result> same = impl_->parts[part]->solve(vectors, part > 0 ? own : options);
    if (part == 0) results = std::move(same);
  });
  return results;
}

}  // namespace headrace
