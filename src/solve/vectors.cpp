#include "solve/vectors.hpp"

#include <algorithm>
#include <cmath>

#include "sparse/conversion.hpp"

namespace headrace {
namespace {

// What any part was given. One without rows may have arrays of any type.
struct GivenTypes {
  bool is_x_complex = false;
  bool is_x_single = false;
  bool has_guess = false;

  void operator+=(const GivenTypes& other) {
    is_x_complex |= other.is_x_complex;
    is_x_single |= other.is_x_single;
    has_guess |= other.has_guess;
  }
};

void add_new(std::vector<std::string>& lines, const std::vector<std::string>& more) {
  for (const std::string& line : more) {
    if (std::ranges::count(lines, line) == 0) lines.push_back(line);
  }
}

}  // namespace

Vectors::Vectors(Communicator& communicator, const MatrixPart* matrix, bool is_complex,
                 const GivenVectors& given)
    : communicator_(communicator),
      device_(communicator.device()),
      matrix_(matrix),
      is_complex_(is_complex),
      given_(given) {
  const GivenTypes all =
      communicator.merge(GivenTypes{given.x.is_complex(), is_single(given.x.type()), !given.guess.empty()});
  is_split_ = all.is_x_complex && !is_complex;
  has_guess_ = all.has_guess;
  is_x_single_ = all.is_x_single;
  if (given.stride == 0) return;
  if (has_guess_ && given.guess.empty()) throw InputError("some ranks were given a guess, and some none");
  if (all.is_x_complex != given.x.is_complex() || is_x_single_ != is_single(given.x.type()))
    throw InputError("the ranks were given different types of x");
}

template <class View>
View Vectors::share_of(View all, Count column) const {
  const Count given_column = std::ssize(all) > given_.stride ? column / (is_split_ ? 2 : 1) : 0;
  return all.subspan(given_column * given_.stride + given_.first_row, given_.rows);
}

Vectors::Input Vectors::read(ValueView all, Count column) const {
  const auto import = [&](ValueView own) {
    return matrix_ != nullptr ? matrix_->import_vector(own) : read_doubles(device_, own, is_complex_);
  };
  if (!is_split_) return {import(share_of(all, column))};

  const Buffer<double> halves(device_, 2 * given_.rows);
  const LargestHalves largest =
      communicator_.merge(split_complex(device_, share_of(all, column), halves.data()));
  const double own = (column % 2 == 0 ? largest.real : largest.imaginary).value;
  DeviceInput<double> half = import(halves.span().subspan(column % 2 * given_.rows, given_.rows));
  half.own(device_, given_.rows);
  return {std::move(half), own > 0 ? std::max(largest.real.value, largest.imaginary.value) / own : 1};
}

double* Vectors::place_of_x(Count column) const {
  const MutableValueView own = share_of(given_.x, column);
  const bool is_moved = is_split_ || (matrix_ != nullptr && matrix_->redistribution);
  return !is_moved && takes_doubles(device_, own) ? static_cast<double*>(own.data()) : nullptr;
}

void Vectors::write_x(Count column, Buffer<double> x) {
  MutableValueView to = share_of(given_.x, column);
  if (is_split_) {
    if (halves_.empty()) halves_ = {device_, 2 * given_.rows};
    to = halves_.span().subspan(column % 2 * given_.rows, given_.rows);
  }
  if (matrix_ != nullptr) {
    matrix_->export_vector(x.data(), to);
  } else {
    write_doubles(device_, x.data(), to);
  }
  if (is_split_ && column % 2 == 1) join_complex(device_, halves_.data(), share_of(given_.x, column));
}

Result join_results(const Result& real, const Result& imaginary, double real_norm, double imaginary_norm) {
  // The rest is told of the half that failed, or else of that which took longer.
  const bool is_second =
      real.converged() == imaginary.converged() ? imaginary.iterations > real.iterations : real.converged();
  Result joined = is_second ? imaginary : real;
  const Result& other = is_second ? real : imaginary;
  const double norm = std::hypot(real_norm, imaginary_norm);
  joined.relative_residual = norm > 0 && std::isfinite(norm)
                                 ? std::hypot(real.relative_residual * (real_norm / norm),
                                              imaginary.relative_residual * (imaginary_norm / norm))
                                 : std::max(real.relative_residual, imaginary.relative_residual);
  joined.scaled_residual = std::max(real.scaled_residual, imaginary.scaled_residual);
  joined.error_estimate = std::max(real.error_estimate, imaginary.error_estimate);
  add_new(joined.warnings, other.warnings);
  add_new(joined.notes, other.notes);
  joined.seconds.solve += other.seconds.solve;
  joined.seconds.download += other.seconds.download;
  return joined;
}

}  // namespace headrace
