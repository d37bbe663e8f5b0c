#include "headrace/lstsq.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "distributed/matrix_parts.hpp"
#include "runtime/host_memory.hpp"
#include "solve/least_squares/fitter.hpp"
#include "solve/refusals.hpp"
#include "sparse/conversion.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

using fit::Block;

// What will do where rounding forbids the tolerance.
constexpr double three_digits = 1e-3;

class UsersProduct final : public LinearOperator {
 public:
  UsersProduct(Device& device, const RectangularOperator& map, bool is_adjoint)
      : device_(device), map_(map), is_adjoint_(is_adjoint) {}

  Shape shape() const override {
    const int doubles = doubles_per_number(map_.is_complex());
    const Shape own = {map_.rows() * doubles, map_.columns() * doubles, map_.is_complex()};
    return is_adjoint_ ? Shape{own.columns, own.rows, own.is_complex} : own;
  }

  void apply(const Product& product) const override {
    const auto [rows, columns, is_complex] = shape();
    SeparateVectors x(device_, columns, product.width);
    SeparateVectors y(device_, rows, product.width);
    store_columns(device_, {columns, product.width}, product.x, x.columns());
    for (int c = 0; c < product.width; ++c)
      (map_.*(is_adjoint_ ? &RectangularOperator::apply_adjoint : &RectangularOperator::apply))(x[c].span(),
                                                                                                y[c].span());
    load_columns(device_, {rows, product.width}, y.columns(), product.y);
  }

 private:
  Device& device_;
  const RectangularOperator& map_;
  bool is_adjoint_;
};

// Returns the count of right-hand sides.
Count check_fit(const Context& context, Shape a, ValueView b, MutableValueView x,
                const LstsqOptions& options) {
  if (context.parts() > 1)
    throw InputError("lstsq runs on one device; give it a context with no list or ranks");
  if (a.rows < 1 || a.columns < 1 || std::max(a.rows, a.columns) > max_dimension / 2) {
    throw InputError(fmt::format("a fit needs 1 to {} rows and columns; the matrix is {} x {}",
                                 max_dimension / 2, a.rows, a.columns));
  }
  if (!std::isfinite(options.damp) || options.damp < 0)
    throw InputError(fmt::format("damp must be a finite number, zero or more; got {}", options.damp));
  check_options(SolveOptions{.rtol = options.rtol, .max_iterations = options.max_iterations});
  const Count count = std::ssize(b) / a.rows;
  if (count == 0 || std::ssize(b) % a.rows != 0) check_length("b", b.size(), a.rows, "rows");
  if (std::ssize(x) != count * a.columns) {
    throw InputError(fmt::format("x has the wrong length: {} values for {} solution{} of {} unknowns",
                                 x.size(), count, count == 1 ? "" : "s", a.columns));
  }
  require_reachable(context, b, "b");
  require_reachable(context, x, "x");
  check_holds_complex("x", x.type(), a.is_complex, "the matrix is");
  check_holds_complex("x", x.type(), b.is_complex(), "b is");
  return count;
}

// The caller's columns as real ones on the device. A real matrix takes a complex column as two.
class Sides {
 public:
  Sides(const fit::Problem& problem, bool is_complex, Count count, ValueView b, MutableValueView x)
      : device_(problem.device()),
        x_(x),
        halves_(x.is_complex() && !is_complex ? 2 : 1),
        count_(count),
        rows_(problem.given_rows()),
        columns_(problem.columns()),
        solutions_(device_, size() * columns_) {
    if (halves_ == 1) {
      b_ = read_doubles(device_, b, is_complex);
    } else {
      Buffer<double> parts(device_, 2 * std::ssize(b));
      split_complex(device_, b, parts.data());
      b_ = std::move(parts);
    }
  }

  // All real parts come before the imaginary ones.
  Count size() const { return count_ * halves_; }
  Count given_column(Count side) const { return side % count_; }
  const double* b(Count side) const { return b_.data() + side * rows_; }
  double* x(Count side) const { return solutions_.data() + side * columns_; }

  void write() const {
    if (std::isinf(fit::largest_magnitude(device_, solutions_.data(), solutions_.size())))
      throw InputError("x overflows double precision; rescale the matrix or b");
    (halves_ == 1 ? write_doubles : join_complex)(device_, solutions_.data(), x_);
    device_.synchronize();
  }

 private:
  Device& device_;
  MutableValueView x_;
  int halves_;
  Count count_;
  Count rows_;
  Count columns_;
  DeviceInput<double> b_;
  Buffer<double> solutions_;
};

// Of a vector whose squares may be out of range.
double norm_of(Device& device, const double* values, Count size) {
  const double most = fit::largest_magnitude(device, values, size);
  if (most == 0 || std::isinf(most)) return most;
  const Block scaled(device, {size, 1});
  scaled.load(0, values, size, 1 / most);
  return most * scaled.norms()[0];
}

void solve_batch(fit::Problem& problem, fit::Fitter& fitter, const Sides& sides, Count first, int count,
                 LstsqResult& result) {
  Device& device = problem.device();
  const int width = width_for(count + 1);
  const Block b(device, {problem.rows(), width});
  fit::Figures sizes = {};
  for (int c = 0; c < count; ++c) {
    const double most = fit::largest_magnitude(device, sides.b(first + c), problem.given_rows());
    if (std::isinf(most)) throw InputError("b has a value that is not finite, NaN or infinity");
    sizes[c] = most > 0 ? std::ldexp(1.0, std::max(std::ilogb(most), -1000)) : 1;
    b.load(c, sides.b(first + c), problem.given_rows(), 1 / sizes[c]);
  }
  Block y(device, {problem.columns(), width});
  const fit::Outcome outcome = fitter.solve(b, count, y);
  result.error_estimate = std::max(result.error_estimate, outcome.error < 1 ? outcome.error : 1);
  if (outcome.may_be_longer && result.converged()) {
    result.status = Status::stagnated;
    result.message = fmt::format(
        "x fits b, but may not be the shortest that does: the columns are dependent, and their norms differ "
        "by "
        "{:.0e}; bring them to like units, or damp the fit",
        problem.spread());
  }
  result.condition_estimate = outcome.condition;
  result.is_rank_deficient = outcome.is_deficient || problem.has_empty_columns();

  const Block r = problem.residual(b, y);
  const fit::Figures residuals = r.norms(problem.given_rows());
  const Block gradient = problem.transposed_times(r);
  const Buffer<double> column_norms = problem.inverse_scales();
  for (int c = 0; c < count; ++c) {
    const Count given = sides.given_column(first + c);
    const auto add = [&](std::vector<double>& norms, double own) {
      norms[given] = std::hypot(norms[given], own);
    };
    double* x = sides.x(first + c);
    gradient.store(c, column_norms.data(), sizes[c], x);
    add(result.gradient_norms, norm_of(device, x, problem.columns()));
    y.store(c, problem.scales(), sizes[c], x);
    add(result.solution_norms, norm_of(device, x, problem.columns()));
    add(result.residual_norms, sizes[c] * residuals[c]);
  }
}

void word(const LstsqOptions& options, LstsqResult& result) {
  if (result.status == Status::stagnated) return;
  const double error = result.error_estimate;
  const std::string advice = fmt::format(
      "with its columns scaled, the matrix's condition is about {:.0e}{}; damping would make the fit well "
      "posed",
      result.condition_estimate, result.is_rank_deficient ? " beside its null space" : "");
  if (result.status == Status::stopped) {
    result.message = "the monitor stopped the fit";
  } else if (result.status == Status::max_iterations) {
    result.message = fmt::format(
        "the limit of {} iterations was reached; raise it, damp the fit, or use the method direct",
        options.max_iterations.value_or(result.iterations));
  } else if (error > std::max(three_digits, 100 * options.rtol)) {
    result.status = Status::stagnated;
    result.message = "x is not settled to three digits: " + advice;
  } else if (error > 100 * options.rtol && error > 1e-13) {
    result.warnings.push_back(fmt::format("rounding may leave an error of {:.0e} in x: {}", error, advice));
  }
}

LstsqResult solve_fit(fit::Problem& problem, bool is_complex, Count count, ValueView b, MutableValueView x,
                      const LstsqOptions& options) {
  LstsqResult result = {.residual_norms = std::vector<double>(count), .matrix_norm = problem.given_norm()};
  result.gradient_norms = result.solution_norms = result.residual_norms;
  const Sides sides(problem, is_complex, count, b, x);
  fit::Journal journal(options, result);
  fit::Fitter fitter(problem, options, journal);
  // One column of each batch is the probe's.
  constexpr Count batch = max_vectors - 1;
  for (Count first = 0; first < sides.size(); first += batch) {
    solve_batch(problem, fitter, sides, first, static_cast<int>(std::min(batch, sides.size() - first)),
                result);
  }
  sides.write();
  word(options, result);
  return result;
}

}  // namespace

std::string_view to_string(LstsqMethod method) {
  return std::array{"auto", "lsmr", "direct"}.at(static_cast<int>(method));
}

LstsqResult lstsq(const Matrix& a, ValueView b, MutableValueView x, const LstsqOptions& options) {
  Stopwatch stopwatch;
  const Count count = check_fit(a.context(), {a.rows(), a.columns(), a.is_complex()}, b, x, options);
  LstsqResult result;
  parts_of(a).local.run([&](int /*part*/) {
    fit::Problem problem(parts_of(a).first(), options.damp);
    if (!options.scales_columns) problem.scale_uniformly();
    result = solve_fit(problem, a.is_complex(), count, b, x, options);
  });
  result.seconds = stopwatch.lap();
  return result;
}

LstsqResult lstsq(const Context& context, const RectangularOperator& a, ValueView b, MutableValueView x,
                  const LstsqOptions& options) {
  Stopwatch stopwatch;
  const Count count = check_fit(context, {a.rows(), a.columns(), a.is_complex()}, b, x, options);
  if (options.method == LstsqMethod::direct)
    throw InputError("the method direct needs a Matrix, since an operator's entries are unknown");
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  const UsersProduct forward(device, a, false);
  const UsersProduct adjoint(device, a, true);
  fit::Problem problem(device, forward, adjoint, options.damp);
  LstsqResult result = solve_fit(problem, a.is_complex(), count, b, x, options);
  result.seconds = stopwatch.lap();
  return result;
}

}  // namespace headrace
