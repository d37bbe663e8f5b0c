// [A U; L C] by its block triangle, with a stand-in for the Schur complement S = C - L A^-1 U. With D for A's
// diagonal, there are three:
//
//   a viscous flow   A is stiff, so S is like a mass matrix: a multiple of the diagonal of C - L D^-1 U
//   a mixed form     A is itself like a mass matrix: multigrid on C - L D^-1 U
//   multipliers      A may be singular, and takes the constraints as springs, whose softness is then S
#include "runtime/team.hpp"
#include "solve/coupled/field_solver.hpp"
#include "solve/coupled/inverses.hpp"
#include "sparse/algebra.hpp"
#include "sparse/multivector.hpp"

namespace headrace::coupled {
namespace {

// Of A^-1 over D^-1, between a pressure's neighbours.
constexpr double viscous_softness = 2.5;
// Over the stiffness of what they tie. Stiffer ones would slow multigrid.
constexpr double spring_stiffness = 10;
// Constraints are multipliers where they are so few, and their springs would add so few entries to A.
constexpr double most_multiplier_share = 0.2;
constexpr double most_spring_share = 0.3;
// A longer one gets no springs.
constexpr Count longest_tie = 64;
// For each of the matrix's entries. Past that, L D^-1 U is too dense to form, and its diagonal must do.
constexpr Count most_schur_products = 8;
// A is stiff where a third of its rows add up to less than this share of their diagonal.
constexpr double stiff_row_sum = 0.02;

struct Quarters {
  DeviceCsr a;
  DeviceCsr upper;
  DeviceCsr lower;
  DeviceCsr corner;
};

Buffer<Index> rows_where(Device& device, const Buffer<bool>& flags, bool value) {
  const bool* is_set = flags.data();
  return list_where(device, static_cast<Index>(flags.size()),
                    [=] HEADRACE_HD(Count row) { return is_set[row] == value; });
}

Buffer<Index> list_all(Device& device, Index count) {
  Buffer<Index> buffer(device, count);
  Index* list = buffer.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) { list[i] = static_cast<Index>(i); });
  return buffer;
}

Buffer<Index> picked(Device& device, const Index* all, const Buffer<Index>& places) {
  Buffer<Index> buffer(device, places.size());
  const Index* from = places.data();
  Index* to = buffer.data();
  for_each(device, places.size(), [=] HEADRACE_HD(Count i) { to[i] = all[from[i]]; });
  return buffer;
}

Buffer<double> inverse_diagonal_of(Device& device, const CsrArrays& given) {
  const CsrArrays a = given;
  Buffer<double> buffer(device, a.rows);
  double* inverses = buffer.data();
  for_each(device, a.rows, [=] HEADRACE_HD(Count row) {
    const double diagonal = a.at(static_cast<Index>(row), static_cast<Index>(row));
    inverses[row] = diagonal != 0 ? 1 / diagonal : 0;
  });
  return buffer;
}

// A copy with its columns times `factor` and their scales, and renamed. Either array may be null.
DeviceCsr with_columns(Device& device, const CsrArrays& given, double factor, const double* scales,
                       const Index* names) {
  const CsrArrays a = given;
  Buffer<Index> index_buffer(device, a.entries);
  Buffer<double> value_buffer(device, a.entries);
  Index* indices = index_buffer.data();
  double* values = value_buffer.data();
  for_each(device, a.entries, [=] HEADRACE_HD(Count k) {
    indices[k] = static_cast<Index>(user_row(names, a.indices[k]));
    values[k] = factor * a.values[k] * (scales != nullptr ? scales[a.indices[k]] : 1);
  });
  return {a.rows,
          a.columns,
          a.entries,
          Buffer<Count>::copy_of(device, a.offsets, Count{a.rows} + 1),
          std::move(index_buffer),
          std::move(value_buffer)};
}

// One over the diagonal of C - softness L D^-1 U. A constraint on other constraints alone goes by its row.
Buffer<double> invert_schur_diagonal(Device& device, const Quarters& quarters, const double* inverses,
                                     double softness) {
  const CsrArrays lower = quarters.lower.arrays();
  const CsrArrays upper = quarters.upper.arrays();
  const CsrArrays corner = quarters.corner.arrays();
  Buffer<double> buffer(device, lower.rows);
  double* result = buffer.data();
  for_each_team(device, {lower.rows, lower.entries, 2}, [=] HEADRACE_HD(Count item, Team team) {
    const auto row = static_cast<Index>(item);
    double sum = 0;
    for (Count k = lower.offsets[row] + team.lane; k < lower.offsets[row + 1]; k += team.size)
      sum += lower.values[k] * inverses[lower.indices[k]] * upper.at(lower.indices[k], row);
    double diagonal = corner.at(row, row) - softness * team.sum(sum);
    for (Count k = corner.offsets[row]; k < corner.offsets[row + 1] && diagonal == 0; ++k)
      diagonal = corner.values[k];
    if (team.leads()) result[row] = diagonal != 0 ? 1 / diagonal : 0;
  });
  return buffer;
}

struct Census {
  Count rows = 0;
  Count are_smooth = 0;

  HEADRACE_HD void operator+=(const Census& other) {
    rows += other.rows;
    are_smooth += other.are_smooth;
  }
};

bool is_stiff(Device& device, const CsrArrays& given) {
  const CsrArrays a = given;
  const auto census = reduce<Census>(device, 1024, [=] HEADRACE_HD(Count sample, Census & total) {
    const auto row = static_cast<Index>(scramble(sample) % a.rows);
    double sum = 0;
    for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) sum += a.values[k];
    const double diagonal = a.at(row, row);
    if (sum != diagonal) total += {1, std::fabs(sum) < stiff_row_sum * std::fabs(diagonal)};
  });
  return 3 * census.are_smooth > census.rows;
}

Count count_spring_entries(Device& device, const CsrArrays& given) {
  const CsrArrays lower = given;
  return reduce<Count>(device, lower.rows, [=] HEADRACE_HD(Count row, Count & entries) {
    entries += lower.length(row) * smaller(lower.length(row), longest_tie);
  });
}

Count count_products(Device& device, const CsrArrays& left, const CsrArrays& right) {
  const CsrArrays upper = right;
  const Index* columns = left.indices;
  return reduce<Count>(device, left.entries,
                       [=] HEADRACE_HD(Count k, Count & products) { products += upper.length(columns[k]); });
}

// Turns the inverse of S into that with springs, and returns the rows of L that get them, times their
// stiffness.
DeviceCsr attach_springs(Device& device, const CsrArrays& given, double* inverse_schur, Buffer<Index>& ties) {
  const CsrArrays lower = given;
  ties =
      list_where(device, lower.rows, [=] HEADRACE_HD(Count row) { return lower.length(row) <= longest_tie; });
  DeviceCsr springs = submatrix(device, lower, ties, list_all(device, lower.columns));
  const Count* offsets = springs.offsets.data();
  double* values = springs.values.own_data();
  const Index* rows = ties.data();
  for_each(device, ties.size(), [=] HEADRACE_HD(Count i) {
    inverse_schur[rows[i]] *= spring_stiffness;
    for (Count k = offsets[i]; k < offsets[i + 1]; ++k) values[k] *= -inverse_schur[rows[i]];
  });
  return springs;
}

// A + U W L is the first block of the matrix after a step of elimination, which also changes the right-hand
// side by U W r. That is as much again as U takes from it.
Buffer<double> double_the_ties(Device& device, Index constraints, const Buffer<Index>& ties) {
  Buffer<double> buffer(device, constraints);
  double* factors = buffer.data();
  const Index* rows = ties.data();
  for_each(device, constraints, [=] HEADRACE_HD(Count i) { factors[i] = 1; });
  for_each(device, ties.size(), [=] HEADRACE_HD(Count i) { factors[rows[i]] = 2; });
  return buffer;
}

class SaddlePoint final : public ApproximateInverse {
 public:
  SaddlePoint(const System& system, UsersMatrix matrix, const Fields& fields) : ApproximateInverse(system) {
    Device& device = system.device;
    const Buffer<Index> firsts = rows_where(device, fields.is_second, false);
    const Buffer<Index> seconds = rows_where(device, fields.is_second, true);
    const CsrArrays whole = matrix.arrays();
    Quarters quarters = {submatrix(device, whole, firsts, firsts), submatrix(device, whole, firsts, seconds),
                         submatrix(device, whole, seconds, firsts),
                         submatrix(device, whole, seconds, seconds)};
    matrix.csr = {};
    Buffer<Index> first_rows = picked(device, matrix.solver_rows.data(), firsts);
    Buffer<Index> second_rows = picked(device, matrix.solver_rows.data(), seconds);
    const CsrArrays upper = quarters.upper.arrays();
    const CsrArrays lower = quarters.lower.arrays();
    Buffer<double> inverses = inverse_diagonal_of(device, quarters.a.arrays());

    const bool has_multipliers = lower.rows <= most_multiplier_share * lower.columns &&
                                 static_cast<double>(count_spring_entries(device, lower)) <=
                                     most_spring_share * static_cast<double>(quarters.a.entries);
    Buffer<double> factors;
    Buffer<double> inverse_schur;
    if (has_multipliers) {
      name_ = "multipliers";
      inverse_schur = invert_schur_diagonal(device, quarters, inverses.data(), 1);
      Buffer<Index> ties;
      const DeviceCsr springs = attach_springs(device, lower, inverse_schur.data(), ties);
      const DeviceCsr ends = submatrix(device, upper, list_all(device, upper.rows), ties);
      quarters.a =
          add(device, 1, quarters.a.arrays(), 1, multiply(device, ends.arrays(), springs.arrays()).arrays());
      factors = double_the_ties(device, lower.rows, ties);
    } else if (is_stiff(device, quarters.a.arrays())) {
      name_ = "a viscous flow";
      inverse_schur = invert_schur_diagonal(device, quarters, inverses.data(), viscous_softness);
    } else if (count_products(device, lower, upper) > most_schur_products * whole.entries) {
      name_ = "dense constraints";
      inverse_schur = invert_schur_diagonal(device, quarters, inverses.data(), 1);
    }
    upper_ = with_columns(device, upper, -1, factors.data(), second_rows.data());
    if (!inverse_schur.empty()) {
      second_ = std::make_unique<FieldSolver>(device, std::move(inverse_schur), std::move(second_rows));
      first_ = std::make_unique<FieldSolver>(system.communicator, quarters.a.arrays(), std::move(first_rows));
      return;
    }
    lower_ = with_columns(device, lower, -1, inverses.data(), first_rows.data());
    const DeviceCsr product =
        multiply(device, with_columns(device, lower, 1, inverses.data(), nullptr).arrays(), upper);
    second_ = std::make_unique<FieldSolver>(
        system.communicator, add(device, 1, quarters.corner.arrays(), -1, product.arrays()).arrays(),
        std::move(second_rows));
    first_ = std::make_unique<FieldSolver>(device, std::move(inverses), std::move(first_rows));
  }

  void apply(const Product& product) const override {
    second_->solve(product.x, 1, lower_.arrays(), product.x, product.y, product.width);
    first_->solve(product.x, 1, upper_.arrays(), product.y, product.y, product.width);
    add_dots(system_.device, system_.rows, product);
  }

  std::size_t bytes() const override {
    return first_->bytes() + second_->bytes() +
           (upper_.entries + lower_.entries) * (sizeof(double) + sizeof(Index));
  }
  std::string detail() const override {
    return name_ + ": " + first_->detail() + "; and " + second_->detail();
  }

 private:
  std::string name_ = "a mixed form";
  // Negated, and by the solver's rows. The second is for a mixed form alone, and has D^-1 in it.
  DeviceCsr upper_;
  DeviceCsr lower_;
  std::unique_ptr<FieldSolver> first_;
  std::unique_ptr<FieldSolver> second_;
};

}  // namespace

std::unique_ptr<ApproximateInverse> invert_saddle_point(const System& system, UsersMatrix matrix,
                                                        const Fields& fields) {
  return std::make_unique<SaddlePoint>(system, std::move(matrix), fields);
}

}  // namespace headrace::coupled
