#include "solve/direct/direct.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include <fmt/format.h>

#include "base/memory_limit.hpp"
#include "distributed/joined_rows.hpp"

namespace headrace::direct {
namespace {

// One core's rates in Eigen's simplicial code.
constexpr double seconds_per_multiplication = 1.35e-9;
constexpr double seconds_per_factor_entry = 30e-9;
constexpr double solve_seconds_per_entry = 3e-9;
constexpr double bytes_per_entry = sizeof(double) + sizeof(Index);

// LU has two factors, and pivoting fills them more than A + A' shows. They seldom fill half of A' A's.
constexpr double lu_growth = 4;
constexpr double lu_growth_by_columns = 1;

// Its rows are then in an order of their own, and A + A' says nothing of the factors.
bool lacks_most_of_diagonal(const HostMatrix& a) {
  Count present = 0;
  for (Index row = 0; row < a.rows; ++row)
    present += std::count(a.indices.begin() + a.offsets[row], a.indices.begin() + a.offsets[row + 1], row);
  return 2 * present < a.rows;
}

// Of all parts.
HostBlocks download_rows(const MatrixPart& matrix) {
  const BlockMatrix own =
      restore_csr(matrix.device(), matrix.stored->reader().rows, matrix.order, Parts::pattern_and_values);
  if (!matrix.coupling) return gather_matrix(Halo(matrix.communicator, matrix.rows), own.rows());
  const NodeCoupling coupling(matrix, 1, false);
  return gather_matrix(*coupling.halo(), coupling.join(own.rows()).rows());
}

HostMatrix download(const MatrixPart& matrix) {
  const auto [offsets, indices, values] = download_rows(matrix);
  HostMatrix a = {.rows = static_cast<Index>(matrix.whole.rows), .offsets = {0}};
  a.indices.reserve(indices.size());
  a.values.reserve(values.size());
  for (Index row = 0; row < a.rows; ++row) {
    const auto first = values.begin() + offsets[row];
    const auto last = values.begin() + offsets[row + 1];
    if (std::all_of(first, last, [](double value) { return value == 0; })) {
      a.indices.push_back(row);
      a.values.push_back((matrix.diagonal.positive ? 1 : -1) * matrix.diagonal.typical_scale());
    } else {
      a.indices.insert(a.indices.end(), indices.begin() + offsets[row], indices.begin() + offsets[row + 1]);
      a.values.insert(a.values.end(), first, last);
    }
    a.offsets.push_back(static_cast<Index>(a.values.size()));
  }
  return a;
}

}  // namespace

void on_host(Communicator& communicator, const std::function<void()>& body) {
  communicator.together([&] {
    try {
      body();
    } catch (const std::bad_alloc&) {
      throw OutOfMemory("out of memory on the host for a factorisation");
    }
  });
}

Factorisation::Factorisation(const MatrixPart& matrix, Preconditioner kind)
    : matrix_(matrix), kind_(kind), copied_version_(matrix.version), steps_(make_cg_steps(matrix.device())) {
  // The ordering needs room for both triangles and as much again, under 32-bit indices.
  if (matrix.whole.nonzeros + matrix.whole.rows > std::numeric_limits<Index>::max() / 4) return;
  const HostMatrix& a = copy_.emplace(download(matrix));
  const bool is_by_columns = !matrix.entries.is_symmetric() && lacks_most_of_diagonal(a);
  fill_ = is_by_columns ? order_columns_for_fill(a) : order_for_fill(a);
  if (kind == Preconditioner::lu) growth_ = is_by_columns ? lu_growth_by_columns : lu_growth;
  user_rows_ = matrix.order.to_host();
  first_row_ = matrix.communicator.sum_before(matrix.rows);
}

bool Factorisation::fits(Count most_entries, double most_seconds) {
  if (fill_.lower.rows != matrix_.whole.rows) return false;
  const auto most =
      static_cast<Count>(std::min<double>(most_entries, most_seconds / seconds_per_factor_entry) / growth_);
  count_fill(fill_, most);
  return fill_.is_counted() && fill_.entries <= most && factor_seconds() <= most_seconds;
}

double Factorisation::factor_seconds() const {
  return growth_ *
         (seconds_per_multiplication * fill_.multiplications + seconds_per_factor_entry * fill_.entries);
}

double Factorisation::solve_seconds() const { return solve_seconds_per_entry * fill_.entries; }

void Factorisation::factor(double shift) {
  factors_.reset();
  const bool is_lu = kind_ == Preconditioner::lu;
  require_host_memory(growth_ * bytes_per_entry * fill_.entries, "the factors");
  const bool is_stale = matrix_.communicator.any(!copy_ || copied_version_ != matrix_.version);
  const HostMatrix a = copy_ && !is_stale ? std::move(*copy_) : download(matrix_);
  copy_.reset();
  factors_ = is_lu ? factor_lu(a, shift) : factor_cholesky(a, fill_, std::max(shift, rounding_shift));
  if (factors_) return;
  throw InputError(
      is_lu ? "the matrix is singular, so it has no LU factors"
            : "the matrix is indefinite, so it has no Cholesky factor; use the preconditioner auto or lu");
}

void Factorisation::multiply(const Product& product) const {
  Device& device = matrix_.device();
  if (product.skip != nullptr && read_value(device, product.skip) != 0) return;
  const auto rows = static_cast<std::size_t>(matrix_.rows);
  HostArray<double> own(rows);
  HostArray<double> users(rows);
  device.copy(own.data(), product.x, rows * sizeof(double));
  const Index* user_rows = user_rows_.empty() ? nullptr : user_rows_.data();
  for (std::size_t i = 0; i < rows; ++i) users[user_row(user_rows, i)] = own[i];
  users = matrix_.communicator.concatenate(std::move(users));
  factors_->solve(users);
  for (std::size_t i = 0; i < rows; ++i) own[i] = users[first_row_ + user_row(user_rows, i)];
  device.copy(product.y, own.data(), rows * sizeof(double));
  if (product.dot != nullptr) steps_->dot(product.x, product.y, matrix_.rows, product.dot);
}

std::size_t Factorisation::bytes() const {
  return static_cast<std::size_t>((kind_ == Preconditioner::lu ? 1 : 2) * bytes_per_entry *
                                  factors_->entries());
}

std::string Factorisation::detail() const {
  return fmt::format("{} entries, on the host", factors_->entries());
}

}  // namespace headrace::direct
