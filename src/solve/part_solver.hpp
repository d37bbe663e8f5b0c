// One part's share of a Solver: all of it where there is one part. Its functions are collective.
#pragma once

#include <deque>

#include "solve/driver.hpp"
#include "solve/held_unknowns.hpp"
#include "solve/vectors.hpp"

namespace headrace {

class PartSolver {
 public:
  // One of `matrix` and `map` is null. A matrix and the communicator outlive this.
  PartSolver(Communicator& communicator, const MatrixPart* matrix, std::shared_ptr<const Operator> map,
             const SolverOptions& options);

  void follow_values(Reuse reuse);
  // Every part gets the same results.
  std::vector<Result> solve(const GivenVectors& given, const SolveOptions& options);

  void precondition(const GivenVectors& given);
  LogDeterminant log_determinant();

 private:
  struct Call;

  Device& device() const { return communicator_.device(); }
  void begin_change();
  Driver& transposed_driver();
  void add_column(const Call& call, Count index, std::deque<Column>& columns, Timings& seconds) const;
  void write_x(Call& call, Count index, const Column& column, Timings& seconds) const;
  Result result_of(const Call& call, Outcome& outcome);
  // From the first column that has no result yet.
  void solve_columns(Call& call, Count count);

  Communicator& communicator_;
  const MatrixPart* matrix_;
  // Where there are any, the driver works on their matrix.
  std::unique_ptr<HeldUnknowns> held_;
  std::unique_ptr<Driver> driver_;

  // For solves with the transpose, from when they are first asked for until the values change.
  struct Transposed {
    Count version;
    std::unique_ptr<MatrixPart> matrix;
    std::unique_ptr<Driver> driver;
  };
  std::unique_ptr<Transposed> transposed_;
  // Without their arrays.
  SolverOptions options_;
  // What the solver itself spent on its present values.
  double setup_seconds_ = 0;
  bool is_changing_ = false;
};

}  // namespace headrace
