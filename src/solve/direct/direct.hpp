// Sparse factorisations on the host, by Eigen, as preconditioners for small hard systems.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "solve/precond/approximate_inverse.hpp"

namespace headrace::direct {

// In the user's order, with a value of typical size on the diagonal of an empty row.
struct HostMatrix {
  Index rows = 0;
  std::vector<Index> offsets;
  std::vector<Index> indices;
  std::vector<double> values;
  // If so, each entry has two values, and each row of a vector too.
  bool is_complex = false;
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

enum class Kind { cholesky, lu };

class Factorisation final : public ApproximateInverse {
 public:
  // The system has entries. An automatic choice allows smaller factors than the user's.
  Factorisation(const System& system, Kind kind, bool is_automatic)
      : ApproximateInverse(system), matrix_(*system.entries), kind_(kind), is_automatic_(is_automatic) {}

  Kind kind() const { return kind_; }

  std::optional<Cost> analyse(double most_seconds) override;
  bool is_ready() const override { return factors_ != nullptr; }
  void set_up() override;
  // After `analyse`: of the matrix with this share of its diagonal added. Throws InputError where the values
  // do not allow it.
  void factor(double shift);
  // It keeps the ordering whatever happens, since that depends on the pattern alone.
  bool follow_values(Reuse reuse) override;

  void apply(const Product& product) const override;
  std::size_t bytes() const override;
  std::string detail() const override;

 private:
  void order();
  Cost cost() const;

  const MatrixPart& matrix_;
  Kind kind_;
  bool is_automatic_;
  // Held from the analysis until the first factorisation.
  std::optional<HostMatrix> copy_;
  Count copied_version_ = 0;
  std::vector<Index> user_rows_;
  // Every part factors the whole matrix, and this is where its own rows are.
  Count first_row_ = 0;
  bool is_ordered_ = false;
  Fill fill_;
  // The factors' size over that.
  double growth_ = 1;
  std::unique_ptr<Factors> factors_;
};

}  // namespace headrace::direct
