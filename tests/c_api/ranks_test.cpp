// The C interface under mpirun. Every rank runs every test. Of three ranks, the middle one has no rows.
#include <cmath>
#include <complex>
#include <vector>

#include <gmock/gmock.h>

#include "headrace/headrace_mpi.h"

namespace {

using ::testing::HasSubstr;

void expect_code(int code, int expected, const std::string& words) {
  EXPECT_EQ(code, expected);
  EXPECT_THAT(headrace_last_error(), HasSubstr(words));
}

void expect_done(int code) { EXPECT_EQ(code, HEADRACE_SUCCESS) << headrace_last_error(); }

// A chain of springs, and a b for which x is `known`.
class CRanks : public ::testing::Test {
 protected:
  static constexpr int64_t all_rows = 500;

  CRanks() {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks_);
    is_last_ = rank_ == ranks_ - 1;
    first_ = rank_ == 0 ? 0 : 200;
    rows_ = (is_last_ ? all_rows : 200) - first_;
    for (int64_t row = first_; row < first_ + rows_; ++row) {
      double load = 0;
      for (int64_t column = std::max<int64_t>(row - 1, 0); column < std::min(row + 2, all_rows); ++column) {
        columns_.push_back(column);
        load += values_.emplace_back(column == row ? 2.5 : -1) * known(column);
      }
      offsets_.push_back(std::ssize(values_));
      b_.push_back(load);
    }
    x_.resize(rows_);
    expect_done(headrace_options_create(&options_));
    expect_done(headrace_options_set_text(options_, "device", "cpu"));
    expect_done(headrace_context_create_mpi(MPI_COMM_WORLD, options_, &context_));
  }

  ~CRanks() override {
    headrace_context_destroy(context_);
    headrace_matrix_destroy(a_);
    headrace_solver_destroy(solver_);
    headrace_options_destroy(options_);
  }

  static double known(int64_t row) { return std::sin(0.1 * static_cast<double>(row)); }

  int create(int64_t columns = all_rows, int base = 0) {
    headrace_matrix_destroy(a_);
    return headrace_matrix_create_64(context_, rows_, columns, std::ssize(values_), offsets_.data(),
                                     columns_.data(), values_.data(), base, options_, &a_);
  }

  void set_up(int64_t columns = all_rows, int base = 0) {
    expect_done(create(columns, base));
    headrace_solver_destroy(solver_);
    expect_done(headrace_solver_create(a_, options_, &solver_));
  }

  int solve(const double* b) {
    return headrace_solver_solve(solver_, b, rows_, x_.data(), rows_, nullptr, 0, options_);
  }

  void expect_solved(double share = 1) {
    expect_done(solve(b_.data()));
    for (int64_t row = 0; row < rows_; ++row) ASSERT_NEAR(x_[row], share * known(first_ + row), 1e-6);
  }

  void count_from_one() {
    for (int64_t& offset : offsets_) ++offset;
    for (int64_t& column : columns_) ++column;
  }

  std::string on_last_rank(const std::string& words) const {
    return "on rank " + std::to_string(ranks_ - 1) + ", " + words;
  }

  int rank_ = 0;
  int ranks_ = 0;
  bool is_last_ = false;
  int64_t first_ = 0;
  int64_t rows_ = 0;
  std::vector<int64_t> offsets_ = {0};
  std::vector<int64_t> columns_;
  std::vector<double> values_;
  std::vector<double> b_;
  std::vector<double> x_;
  headrace_options* options_ = nullptr;
  headrace_context* context_ = nullptr;
  headrace_matrix* a_ = nullptr;
  headrace_solver* solver_ = nullptr;
};

TEST_F(CRanks, SolveAndTakeNewValues) {
  std::vector<double> doubled = values_;
  for (double& value : doubled) value *= 2;
  for (const char* precond : {"auto", "jacobi", "amg", "cholesky"}) {
    SCOPED_TRACE(precond);
    expect_done(headrace_options_set_text(options_, "precond", precond));
    set_up();
    expect_solved();
    expect_done(headrace_solver_update_values(solver_, doubled.data(), std::ssize(doubled), nullptr));
    expect_solved(0.5);
    expect_done(headrace_matrix_update_values(a_, values_.data(), std::ssize(values_)));
    expect_solved();
  }
}

TEST_F(CRanks, CountFromOneAndFindTheirColumns) {
  count_from_one();
  set_up(HEADRACE_SQUARE, 1);
  expect_solved();
  std::vector<double> y(rows_);
  expect_done(headrace_matrix_multiply(a_, x_.data(), rows_, y.data(), rows_));
  EXPECT_THAT(y, ::testing::Pointwise(::testing::DoubleNear(1e-6), b_));
}

TEST_F(CRanks, StartFromAGuess) {
  set_up();
  for (int64_t row = 0; row < rows_; ++row) x_[row] = known(first_ + row);
  expect_done(headrace_options_set_text(options_, "stop", "residual"));
  expect_done(headrace_solver_solve(solver_, b_.data(), rows_, x_.data(), rows_, x_.data(), rows_, options_));
  double iterations = -1;
  expect_done(headrace_solver_get_number(solver_, 0, "iterations", &iterations));
  EXPECT_EQ(iterations, 0);
}

TEST_F(CRanks, SolveForAComplexLoad) {
  set_up();
  std::vector<std::complex<double>> x(b_.begin(), b_.end());
  for (auto& value : x) value *= std::complex(0.0, 1.0);
  expect_done(headrace_solver_solve_typed(solver_, HEADRACE_COMPLEX128, x.data(), rows_, HEADRACE_COMPLEX128,
                                          x.data(), rows_, 0, nullptr, 0, nullptr));
  for (int64_t row = 0; row < rows_; ++row) ASSERT_NEAR(x[row].imag(), known(first_ + row), 1e-6);
}

TEST_F(CRanks, AllHearOfOneRanksBadMatrix) {
  expect_code(create(all_rows, is_last_ ? 2 : 0), HEADRACE_INPUT_ERROR, on_last_rank("indices count from"));
  EXPECT_EQ(a_, nullptr);
  expect_code(create(rows_), HEADRACE_INPUT_ERROR, "column");
  count_from_one();
  if (is_last_) columns_[0] -= all_rows;
  expect_code(create(all_rows, 1), HEADRACE_INPUT_ERROR, on_last_rank("column_indices(1) is -300"));
  if (is_last_) columns_[0] += all_rows;
  expect_code(create(int64_t{1} << 40, 1), HEADRACE_INPUT_ERROR, "not square");
  set_up(all_rows, 1);
  expect_solved();
}

TEST_F(CRanks, AllHearOfOneRanksBadArray) {
  set_up();
  const auto or_null = [&](std::vector<double>& array) { return is_last_ ? nullptr : array.data(); };
  expect_code(solve(or_null(b_)), HEADRACE_INPUT_ERROR, on_last_rank("b is a null"));
  expect_code(headrace_matrix_multiply(a_, b_.data(), rows_, or_null(x_), rows_), HEADRACE_INPUT_ERROR,
              on_last_rank("y is a null"));
  const int64_t entries = std::ssize(values_);
  expect_code(headrace_matrix_update_values(a_, or_null(values_), entries), HEADRACE_INPUT_ERROR,
              on_last_rank("values is a null"));
  std::vector<double> sign(2);
  double logarithm = 0;
  expect_code(headrace_solver_log_determinant(solver_, or_null(sign), &logarithm), HEADRACE_INPUT_ERROR,
              on_last_rank("the place for the sign"));
  if (is_last_) values_[0] = NAN;
  expect_code(headrace_solver_update_values(solver_, values_.data(), entries, nullptr), HEADRACE_INPUT_ERROR,
              "not finite");
  expect_solved();
}

TEST_F(CRanks, AllStopAtOneRanksWord) {
  expect_done(headrace_options_set_text(options_, "precond", "none"));
  set_up();
  const auto stop = [](int64_t /*iterations*/, double /*residual*/, void* /*data*/) { return 1; };
  expect_done(headrace_options_set_number(options_, "rtol", 1e-14));
  if (is_last_) expect_done(headrace_options_set_monitor(options_, stop, nullptr));
  expect_code(solve(b_.data()), HEADRACE_NOT_CONVERGED, "monitor");
}

TEST_F(CRanks, NameWhatIsWrongWithAContext) {
  headrace_context* other = nullptr;
  expect_code(headrace_context_create_mpi(MPI_COMM_NULL, nullptr, &other), HEADRACE_INPUT_ERROR,
              "MPI_COMM_NULL");
  if (is_last_) expect_done(headrace_options_set_text(options_, "transport", "mpi"));
  expect_code(headrace_context_create_mpi(MPI_COMM_WORLD, options_, &other), HEADRACE_INPUT_ERROR,
              "different transports");
  EXPECT_EQ(other, nullptr);
}

TEST_F(CRanks, WorkWithinAPartOfTheWorld) {
  MPI_Comm holders = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rows_ > 0 ? 0 : 1, rank_, &holders);
  headrace_context_destroy(context_);
  expect_done(headrace_context_create_mpi(holders, options_, &context_));
  MPI_Comm_free(&holders);
  set_up(HEADRACE_SQUARE);
  expect_solved();
}

}  // namespace

int main(int argc, char** argv) {
  ::testing::InitGoogleTest(&argc, argv);
  headrace_context* early = nullptr;
  expect_code(headrace_context_create_mpi(MPI_COMM_WORLD, nullptr, &early), HEADRACE_INPUT_ERROR,
              "call MPI_Init_thread first");
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
