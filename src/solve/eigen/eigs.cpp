#include "headrace/eigs.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "distributed/matrix_parts.hpp"
#include "runtime/host_memory.hpp"
#include "solve/eigen/finish.hpp"
#include "solve/eigen/strategy.hpp"
#include "solve/precond/user_operator.hpp"
#include "solve/refusals.hpp"
#include "sparse/algebra.hpp"
#include "sparse/conversion.hpp"

namespace headrace {
namespace {

// An assembly's own, which is under what a residual can show.
constexpr double assembly_asymmetry = 4e-15;
constexpr double noted_asymmetry = 1e-12;

// K or M as the methods need it: symmetric, and complex where the other is.
class Member {
 public:
  Member(const MatrixPart& given, std::string_view name, bool is_complex, EigsResult& result)
      : part_(&given) {
    const double asymmetry = given.asymmetry.relative;
    if (asymmetry > harmless_asymmetry) {
      throw InputError(fmt::format("{}: {}; eigs takes only symmetric or Hermitian matrices", name,
                                   why_unsymmetric(given, Mirror::conjugate_transpose)));
    }
    Device& device = given.device();
    if (is_complex && !given.is_complex()) {
      const DeviceCsr real = csr_of(given);
      CsrView view = real.arrays().view();
      const DeviceInput<double> values = read_doubles(device, view.values, true);
      view.values = {values.data(), view.values.size(), ScalarType::complex128};
      take(view);
    }
    if (asymmetry > assembly_asymmetry) {
      const DeviceCsr a = csr_of(*part_);
      take(add(device, 0.5, a.arrays(), 0.5, transpose(device, a.arrays()).arrays()).arrays().view());
    }
    if (asymmetry > noted_asymmetry) {
      result.warnings.push_back(fmt::format(
          "{} differs from its transpose by {:.0e} of its diagonal; the mean of the two was taken", name,
          asymmetry));
    }
  }

  const MatrixPart& part() const { return *part_; }

 private:
  void take(const CsrView& view) {
    own_ = std::make_unique<MatrixPart>(part_->communicator, view, Origin(), MatrixOptions(), false);
    part_ = own_.get();
  }

  const MatrixPart* part_;
  std::unique_ptr<MatrixPart> own_;
};

void check_request(const Context& context, Count rows, bool is_complex, MutableValueView vectors,
                   const EigsOptions& options) {
  if (context.parts() > 1)
    throw InputError("eigs runs on one device; give it a context with no list or ranks");
  if (options.count < 1 || options.count > rows) {
    throw InputError(
        fmt::format("k is {}, but a matrix of {} rows has {} eigenvalues; ask for 1 to that many",
                    options.count, rows, rows));
  }
  if (!std::isfinite(options.shift) || std::fabs(options.shift) > 1e100)
    throw InputError(fmt::format("the shift must be a number under 1e100; got {}", options.shift));
  check_options(SolveOptions{.rtol = options.rtol, .max_iterations = options.max_iterations});
  const SolverOptions mesh = {
      .block_size = options.block_size, .coordinates = options.coordinates, .dimensions = options.dimensions};
  check_options(mesh, rows, true);
  check_types(mesh, rows, is_complex);
  require_reachable(context, options.coordinates, "coordinates");
  require_reachable(context, vectors, "vectors");
  if (vectors.empty()) return;
  if (std::ssize(vectors) != rows * options.count) {
    throw InputError(fmt::format("vectors has the wrong length: {} values for {} vectors of {} rows",
                                 vectors.size(), options.count, rows));
  }
  if (vectors.is_complex() != is_complex)
    throw InputError(is_complex ? "K or M is complex, so the vectors must be too"
                                : "K and M are real, so the vectors must be too");
}

EigsResult eigs_of(const Matrix& k, const Matrix* m, MutableValueView vectors, const EigsOptions& options) {
  Stopwatch stopwatch;
  EigsResult result;
  const bool is_complex = k.is_complex() || (m != nullptr && m->is_complex());
  const MatrixPart& k_part = parts_of(k).first();
  check_square(k_part);
  check_request(k.context(), k.rows(), is_complex, vectors, options);
  if (m != nullptr && (m->rows() != k.rows() || m->columns() != k.rows()))
    throw InputError(fmt::format("M is {0} x {1}, but K is {2} x {2}", m->rows(), m->columns(), k.rows()));
  if (m != nullptr && (m->context().parts() > 1 || &parts_of(*m).first().device() != &k_part.device()))
    throw InputError("K and M must be made from the same context");

  parts_of(k).local.run([&](int /*part*/) {
    const Member stiffness(k_part, "K", is_complex, result);
    std::optional<Member> mass;
    if (m != nullptr) mass.emplace(parts_of(*m).first(), "M", is_complex, result);
    spectral::Pencil pencil(stiffness.part(), mass ? &mass->part() : nullptr, is_complex);
    spectral::finish(pencil, spectral::find_modes(pencil, options, result), options, vectors, result);
  });
  result.seconds = stopwatch.lap();
  return result;
}

}  // namespace

std::string_view to_string(Which which) {
  return std::array{"smallest", "largest", "largest-magnitude", "nearest", "above", "below"}.at(
      static_cast<int>(which));
}

std::string_view to_string(EigsMethod method) {
  return std::array{"auto", "lobpcg", "shift-invert", "lanczos"}.at(static_cast<int>(method));
}

EigsResult eigs(const Matrix& k, const Matrix& m, MutableValueView vectors, const EigsOptions& options) {
  return eigs_of(k, &m, vectors, options);
}

EigsResult eigs(const Matrix& k, MutableValueView vectors, const EigsOptions& options) {
  return eigs_of(k, nullptr, vectors, options);
}

EigsResult eigs(const Context& context, std::shared_ptr<const Operator> k, MutableValueView vectors,
                const EigsOptions& options) {
  Stopwatch stopwatch;
  EigsResult result;
  if (!k || k->rows() > max_dimension / 2)
    throw InputError(fmt::format("eigs needs an operator of 1 to {} rows", max_dimension / 2));
  check_request(context, k->rows(), k->is_complex(), vectors, options);
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  const UserOperator map(device, std::move(k), nullptr);
  spectral::Pencil pencil(device, map);
  spectral::finish(pencil, spectral::find_modes(pencil, options, result), options, vectors, result);
  result.seconds = stopwatch.lap();
  return result;
}

}  // namespace headrace
