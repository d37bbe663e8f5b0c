#include "modes_and_fits.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "callbacks.hpp"
#include "choices.hpp"
#include "headrace/eigs.hpp"
#include "headrace/lstsq.hpp"

namespace headrace::python {
namespace {

using namespace nb::literals;

class FunctionPair final : public RectangularOperator {
 public:
  FunctionPair(const Operator& forward, const Operator& adjoint) : forward_(forward), adjoint_(adjoint) {}

  std::int64_t rows() const override { return forward_.rows(); }
  std::int64_t columns() const override { return adjoint_.rows(); }
  bool is_complex() const override { return forward_.is_complex(); }
  void apply(std::span<const double> x, std::span<double> y) const override { forward_.apply(x, y); }
  void apply_adjoint(std::span<const double> x, std::span<double> y) const override { adjoint_.apply(x, y); }

 private:
  const Operator& forward_;
  const Operator& adjoint_;
};

// By the names of the Python results' fields.
template <class Outcome>
nb::dict common_fields(const Outcome& result) {
  nb::dict fields;
  fields["status"] = to_string(result.status);
  fields["message"] = result.message;
  fields["warnings"] = result.warnings;
  fields["method"] = to_string(result.method);
  fields["iterations"] = result.iterations;
  fields["seconds"] = result.seconds;
  return fields;
}

nb::dict find_eigenvalues(const Context& context, const Matrix* k, const std::shared_ptr<Operator>& map,
                          const Matrix* m, const Output& vectors, int count, std::string_view which,
                          double shift, double rtol, std::string_view method,
                          std::optional<std::int64_t> limit, int block_size, const Input& coordinates,
                          int dimensions, nb::handle monitor) {
  Watch watch(monitor);
  const EigsOptions options = {.count = count,
                               .which = parse("choice of eigenvalues", which, up_to(Which::below)),
                               .shift = shift,
                               .rtol = rtol,
                               .method = parse("method", method, up_to(EigsMethod::lanczos)),
                               .max_iterations = limit,
                               .block_size = block_size,
                               .coordinates = view(coordinates),
                               .dimensions = dimensions,
                               .factor_monitor = SetupWatch(),
                               .monitor = [&](const EigsProgress& progress) {
                                 return watch.goes_on(progress.iterations, progress.residual);
                               }};
  const EigsResult result = [&] {
    const Interruptible interruptible;
    if (k == nullptr) return eigs(context, map, view(vectors), options);
    return m != nullptr ? eigs(*k, *m, view(vectors), options) : eigs(*k, view(vectors), options);
  }();
  watch.rethrow();
  const nb::dict fields = common_fields(result);
  fields["values"] = result.values;
  fields["residuals"] = result.residuals;
  fields["is_count_proven"] = result.is_count_proven;
  return fields;
}

nb::dict find_fit(const Context& context, const Matrix* a, const Operator* forward, const Operator* adjoint,
                  const Input& b, const Output& x, double damp, double rtol, std::string_view method,
                  std::optional<std::int64_t> limit, bool scales_columns, nb::handle monitor) {
  Watch watch(monitor);
  const LstsqOptions options = {.damp = damp,
                                .rtol = rtol,
                                .method = parse("method", method, up_to(LstsqMethod::direct)),
                                .max_iterations = limit,
                                .scales_columns = scales_columns,
                                .monitor =
                                    [&](const LstsqProgress& progress) {
                                      return watch.goes_on(progress.iterations, progress.gradient);
                                    },
                                .factor_monitor = SetupWatch()};
  const LstsqResult result = [&] {
    const Interruptible interruptible;
    return a != nullptr ? lstsq(*a, view(b), view(x), options)
                        : lstsq(context, FunctionPair(*forward, *adjoint), view(b), view(x), options);
  }();
  watch.rethrow();
  const nb::dict fields = common_fields(result);
  fields["residual_norms"] = result.residual_norms;
  fields["gradient_norms"] = result.gradient_norms;
  fields["solution_norms"] = result.solution_norms;
  fields["error_estimate"] = result.error_estimate;
  fields["is_rank_deficient"] = result.is_rank_deficient;
  fields["condition_estimate"] = result.condition_estimate;
  fields["matrix_norm"] = result.matrix_norm;
  return fields;
}

}  // namespace

void bind_modes_and_fits(nb::module_& module) {
  module.def("eigs", &find_eigenvalues, "context"_a, "k"_a.none(), "operator"_a.none(), "m"_a.none(),
             "vectors"_a.noconvert(), "count"_a, "which"_a, "shift"_a, "rtol"_a, "method"_a, "limit"_a.none(),
             "block_size"_a, "coordinates"_a.none(), "dimensions"_a, "monitor"_a.none());
  module.def("lstsq", &find_fit, "context"_a, "a"_a.none(), "forward"_a.none(), "adjoint"_a.none(), "b"_a,
             "x"_a.noconvert(), "damp"_a, "rtol"_a, "method"_a, "limit"_a.none(), "scales_columns"_a,
             "monitor"_a.none());
}

}  // namespace headrace::python
