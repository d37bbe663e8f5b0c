#include "solve/direct/direct.hpp"

#include <algorithm>
#include <limits>
#include <new>

#include <fmt/format.h>

#include "base/memory_limit.hpp"
#include "distributed/joined_rows.hpp"
#include "runtime/cpu/threads.hpp"
#include "solve/refusals.hpp"
#include "sparse/conversion.hpp"
#include "sparse/multivector.hpp"

namespace headrace::direct {
namespace {

// One core's rates in Eigen's simplicial code.
constexpr double seconds_per_multiplication = 1.35e-9;
constexpr double seconds_per_factor_entry = 30e-9;
constexpr double solve_seconds_per_entry = 3e-9;
// With complex values.
constexpr double complex_slowing = 2.5;
constexpr double usual_iterations = 3;

// What `auto` spends on a factorisation at most, and what Eigen's 32-bit indices allow.
constexpr Count most_automatic_rows = 2'000'000;
constexpr Count most_automatic_entries = 60'000'000;
constexpr double most_automatic_seconds = 60;
// Every part holds the whole matrix and its factors, so among several it allows this many times less.
constexpr Count split_divisor = 8;
constexpr Count most_factor_entries = std::numeric_limits<Index>::max();

// LU has two factors, and pivoting fills them more than A + A' shows. They seldom fill half of A' A's.
constexpr double lu_growth = 4;
constexpr double lu_growth_by_columns = 1;

double bytes_per_entry(const MatrixPart& matrix) {
  return sizeof(Index) + sizeof(double) * doubles_per_number(matrix.is_complex());
}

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
  const int doubles = doubles_per_number(matrix.is_complex());
  HostMatrix a = {.rows = static_cast<Index>(matrix.whole.rows / doubles),
                  .offsets = {0},
                  .is_complex = matrix.is_complex()};
  a.indices.reserve(indices.size() / doubles / doubles);
  a.values.reserve(values.size() / doubles);
  const auto add = [&](Index column, double real, double imaginary) {
    a.indices.push_back(column);
    a.values.push_back(real);
    if (a.is_complex) a.values.push_back(imaginary);
  };
  for (Index row = 0; row < a.rows; ++row) {
    // The upper row of a real form's block is its entry's conjugate.
    const Count first = offsets[Count{row} * doubles];
    const Count last = offsets[Count{row} * doubles + 1];
    if (std::all_of(values.begin() + first, values.begin() + last, [](double value) { return value == 0; })) {
      add(row, (matrix.diagonal.positive ? 1 : -1) * matrix.diagonal.typical_scale(), 0);
    } else {
      for (Count k = first; k < last; k += doubles)
        add(indices[k] / doubles, values[k], -values[k + doubles - 1]);
    }
    a.offsets.push_back(static_cast<Index>(a.indices.size()));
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

void Factorisation::order() {
  copied_version_ = matrix_.version;
  const HostMatrix& a = copy_.emplace(download(matrix_));
  const bool is_by_columns = !equals_transpose(matrix_) && lacks_most_of_diagonal(a);
  fill_ = is_by_columns ? order_columns_for_fill(a) : order_for_fill(a);
  if (kind_ == Kind::lu) growth_ = is_by_columns ? lu_growth_by_columns : lu_growth;
  user_rows_ = matrix_.order.to_host();
  first_row_ = matrix_.communicator.sum_before(matrix_.rows);
}

Cost Factorisation::cost() const {
  const double slowing = matrix_.is_complex() ? complex_slowing : 1;
  return {slowing * growth_ *
              (seconds_per_multiplication * fill_.multiplications + seconds_per_factor_entry * fill_.entries),
          slowing * solve_seconds_per_entry * fill_.entries, usual_iterations};
}

std::optional<Cost> Factorisation::analyse(double most_seconds) {
  const Count doubles = doubles_per_number(matrix_.is_complex());
  const Count rows = matrix_.whole.rows / doubles;
  const Count nonzeros = matrix_.whole.nonzeros / (doubles * doubles);
  // The ordering needs room for both triangles and as much again.
  if (nonzeros + rows > most_factor_entries / 4) return std::nullopt;
  Count most_entries = most_factor_entries;
  if (is_automatic_) {
    most_entries = most_automatic_entries / (matrix_.communicator.is_alone() ? 1 : split_divisor);
    most_seconds = std::min(most_seconds, most_automatic_seconds);
    if (rows > most_automatic_rows || nonzeros > most_entries / 2) return std::nullopt;
  }
  if (!is_ordered_) on_host(matrix_.communicator, [&] { order(); });
  is_ordered_ = true;

  const auto most =
      static_cast<Count>(std::min<double>(most_entries, most_seconds / seconds_per_factor_entry) / growth_);
  count_fill(fill_, most);
  const bool fits = fill_.is_counted() && fill_.entries <= most && cost().setup <= most_seconds;
  return fits ? std::optional(cost()) : std::nullopt;
}

void Factorisation::set_up() {
  if (!analyse(HUGE_VAL)) refuse_fill(kind_ == Kind::lu ? "lu" : "cholesky");
  const auto factor_on_all = [&](double shift) {
    try {
      on_host(matrix_.communicator, [&] { factor(shift); });
    } catch (const Error&) {
      factors_.reset();
      throw;
    }
  };
  try {
    factor_on_all(0);
  } catch (const InputError&) {
    // A singular system may still have solutions.
    if (!is_automatic_ || kind_ != Kind::lu) throw;
    factor_on_all(rounding_shift);
  }
}

bool Factorisation::follow_values(Reuse reuse) {
  if (reuse != Reuse::keep) factors_.reset();
  return true;
}

void Factorisation::factor(double shift) {
  factors_.reset();
  const bool is_lu = kind_ == Kind::lu;
  require_host_memory(growth_ * bytes_per_entry(matrix_) * fill_.entries, "the factors");
  const bool is_stale = matrix_.communicator.any(!copy_ || copied_version_ != matrix_.version);
  const HostMatrix a = copy_ && !is_stale ? std::move(*copy_) : download(matrix_);
  copy_.reset();
  factors_ = is_lu ? factor_lu(a, shift) : factor_cholesky(a, fill_, std::max(shift, rounding_shift));
  if (factors_) return;
  throw InputError(
      is_lu ? "the matrix is singular, so it has no LU factors"
            : "the matrix is indefinite, so it has no Cholesky factor; use the preconditioner auto or lu");
}

void Factorisation::apply(const Product& product) const {
  Device& device = matrix_.device();
  const int width = product.width;
  if (product.skip != nullptr && are_all_set(to_host(device, product.skip, width).data(), width)) return;
  HostArray<double> own(matrix_.rows * width);
  device.copy(own.data(), product.x, own.size() * sizeof(double));
  const Index* user_rows = user_rows_.empty() ? nullptr : user_rows_.data();
  std::vector<HostArray<double>> columns;
  for (int c = 0; c < width; ++c) {
    HostArray<double> users(matrix_.rows);
    for (Count i = 0; i < matrix_.rows; ++i) users[user_row(user_rows, i)] = own[i * width + c];
    columns.push_back(matrix_.communicator.concatenate(std::move(users)));
  }
  // Eigen allocates as it solves, and no error may leave a thread.
  std::atomic<bool> lacks_memory = false;
  cpu::for_pieces(device, width, factors_->entries(), [&](Count c) {
    try {
      factors_->solve(columns[c]);
    } catch (const std::bad_alloc&) {
      lacks_memory = true;
    }
  });
  if (lacks_memory) throw OutOfMemory("out of memory on the host for a solve by factors");
  for (Count i = 0; i < matrix_.rows; ++i) {
    for (int c = 0; c < width; ++c) own[i * width + c] = columns[c][first_row_ + user_row(user_rows, i)];
  }
  device.copy(product.y, own.data(), own.size() * sizeof(double));
  add_dots(device, matrix_.rows, product);
}

std::size_t Factorisation::bytes() const {
  return static_cast<std::size_t>((kind_ == Kind::lu ? 1 : 2) * bytes_per_entry(matrix_) *
                                  factors_->entries());
}

std::string Factorisation::detail() const {
  return fmt::format("{} entries, on the host", factors_->entries());
}

}  // namespace headrace::direct
