// Sparse factorisations on the host, by Eigen, as preconditioners for small hard systems.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "distributed/matrix_part.hpp"
#include "headrace/solver.hpp"
#include "solve/krylov/cg_steps.hpp"
#include "solve/preconditioning.hpp"

namespace headrace::direct {

// In the user's order, with a value of typical size on the diagonal of an empty row.
struct HostMatrix {
  Index rows = 0;
  std::vector<Index> offsets;
  std::vector<Index> indices;
  std::vector<double> values;
};

// The ordering for Cholesky's factor of a symmetric pattern, and what that factor costs.
struct Fill {
  Fill() = default;
  explicit Fill(Index rows)
      : new_of_old(rows, -1), lower{rows, {0}}, parents(rows, -1), seen_in(rows, -1), lengths(rows) {}

  std::vector<Index> new_of_old;
  Count entries = 0;
  double multiplications = 0;

  // For counting: the ordered pattern below its diagonal, the next of its rows, and the elimination tree so
  // far.
  HostMatrix lower;
  Index next_row = 0;
  std::vector<Index> parents;
  std::vector<Index> seen_in;
  std::vector<Index> lengths;

  bool is_counted() const { return next_row == lower.rows; }
};

// Counts on from where it was left, and stops past `most_entries`, since counting takes time too.
void count_fill(Fill& fill, Count most_entries);
// For the pattern of A + A'.
Fill order_for_fill(const HostMatrix& a);
// For that of A' A, which holds each of LU's factors whatever the pivots.
Fill order_columns_for_fill(const HostMatrix& a);

class Factors {
 public:
  virtual ~Factors() = default;
  virtual void solve(std::span<double> vector) const = 0;
  virtual Count entries() const = 0;
};

// The least shift of the diagonal, as a share of it, that keeps a singular matrix's pivots from being zero.
inline constexpr double rounding_shift = 0x1p-50;

// Of A or -A, whichever is positive. Null where neither is, beyond rounding; a singular matrix will do.
std::unique_ptr<Factors> factor_cholesky(const HostMatrix& a, const Fill& fill, double shift);
// Null where a pivot is zero.
std::unique_ptr<Factors> factor_lu(const HostMatrix& a, double shift);

// Collective. Eigen and the standard containers report a lack of memory in their own way.
void on_host(Communicator& communicator, const std::function<void()>& body);

class Factorisation final : public Preconditioning {
 public:
  // `kind` is cholesky or lu. Only orders the pattern; `factor` factors, and throws InputError where the
  // values do not allow it.
  Factorisation(const MatrixPart& matrix, Preconditioner kind);

  Preconditioner kind() const { return kind_; }
  bool is_factored() const { return factors_ != nullptr; }
  void forget_values() { factors_.reset(); }
  // Whether the factors are forecast to take no more. It must have said so before any of the calls below.
  bool fits(Count most_entries, double most_seconds);
  // A forecast of `factor`, and of one product.
  double factor_seconds() const;
  double solve_seconds() const;

  // Of the matrix with this share of its diagonal added.
  void factor(double shift = 0);
  void multiply(const Product& product) const override;
  std::size_t bytes() const override;
  std::string detail() const override;

 private:
  const MatrixPart& matrix_;
  Preconditioner kind_;
  // Held from the analysis until the first factorisation.
  std::optional<HostMatrix> copy_;
  Count copied_version_;
  std::vector<Index> user_rows_;
  // Every part factors the whole matrix, and this is where its own rows are.
  Count first_row_ = 0;
  // Empty where the matrix is too large to order.
  Fill fill_;
  // The factors' size over that.
  double growth_ = 1;
  std::unique_ptr<Factors> factors_;
  std::unique_ptr<CgSteps> steps_;
};

}  // namespace headrace::direct
