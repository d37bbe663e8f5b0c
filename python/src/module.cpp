// headrace._core: the library's classes on flat arrays. The package around it is the interface.
#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>
#include <omp.h>

#include "arrays.hpp"
#include "callbacks.hpp"
#include "choices.hpp"
#include "distributed/matrix_parts.hpp"
#include "files.hpp"
#include "fingerprint.hpp"
#include "headrace/version.hpp"
#include "jax.hpp"
#include "match.hpp"
#include "modes_and_fits.hpp"
#include "queens.hpp"
#include "view.hpp"

namespace headrace::python {
namespace {

using namespace nb::literals;
using Unlocked = nb::call_guard<Interruptible>;

// A preconditioner that is given by its entries, which may be real where its vectors are complex.
class MatrixOperator final : public Operator {
 public:
  MatrixOperator(Matrix matrix, bool is_complex) : matrix_(std::move(matrix)), is_complex_(is_complex) {}
  std::int64_t rows() const override { return matrix_.rows(); }
  bool is_complex() const override { return is_complex_; }

  void apply(std::span<const double> x, std::span<double> y) const override {
    const ScalarType type = is_complex_ ? ScalarType::complex128 : ScalarType::float64;
    const auto size = static_cast<std::size_t>(rows());
    matrix_.multiply({x.data(), size, type}, {y.data(), size, type});
  }

 private:
  Matrix matrix_;
  bool is_complex_;
};

void translate_errors(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](const char* name, const Error& error) {
    // A file's name or text need not be UTF-8.
    const nb::object message = nb::bytes(error.what()).attr("decode")("utf-8", "backslashreplace");
    PyErr_SetObject(nb::module_::import_("headrace._errors").attr(name).ptr(), message.ptr());
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    raise("InputError", error);
  } catch (const DeviceError& error) {
    raise("DeviceError", error);
  } catch (const OutOfMemory& error) {
    raise("OutOfMemory", error);
  } catch (const IoError& error) {
    raise("FileError", error);
  } catch (const Stopped& error) {
    if (PyErr_Occurred() == nullptr) raise("Error", error);
  } catch (const Error& error) {
    raise("Error", error);
  }
}

void bind_context(nb::module_& module) {
  nb::class_<Context>(module, "Context")
      .def(
          "__init__",
          [](Context* self, const std::string& device, int threads) {
            new (self) Context({.device = device, .threads = threads});
          },
          // "auto" would take a stop for the fault of the GPU that it is starting.
          "device"_a, "threads"_a, nb::call_guard<nb::gil_scoped_release>())
      .def_prop_ro("device", &Context::device_id)
      .def_prop_ro("parts", &Context::parts)
      .def_prop_ro("notes", &Context::notes)
      .def_prop_ro("stream",
                   [](const Context& self) { return reinterpret_cast<std::uintptr_t>(self.stream()); })
      .def(
          "fingerprint",
          [](const Context& self, const Input& words) {
            const bool are_indices = words.dtype().code == nb::dtype<std::int32_t>().code;
            return fingerprint(self, are_indices ? index_view(words) : words_of(view(words)));
          },
          "words"_a, Unlocked());
}

void bind_matrix(nb::module_& module) {
  nb::class_<Matrix>(module, "Matrix")
      .def(
          "__init__",
          [](Matrix* self, const Context& context, std::int64_t rows, std::int64_t columns,
             const Input& offsets, const Input& indices, const Input& values, std::string_view layout,
             int block_size) {
            new (self)
                Matrix(context, {rows, columns, index_view(offsets), index_view(indices), view(values)},
                       {.layout = parse("layout", layout, up_to(Layout::packed)), .block_size = block_size});
          },
          "context"_a, "rows"_a, "columns"_a, "offsets"_a, "indices"_a, "values"_a, "layout"_a,
          "block_size"_a, Unlocked())
      .def_prop_ro("nonzeros", &Matrix::nonzeros)
      .def_prop_ro("is_complex", &Matrix::is_complex)
      .def_prop_ro("is_symmetric", &Matrix::is_symmetric)
      .def_prop_ro("is_hermitian", &Matrix::is_hermitian)
      .def_prop_ro("layout", [](const Matrix& self) { return to_string(self.layout()); })
      .def_prop_ro("version", [](const Matrix& self) { return parts_of(self).first().version; })
      .def_prop_ro("diagonal_spread",
                   [](const Matrix& self) {
                     const DiagonalSurvey& diagonal = parts_of(self).first().diagonal;
                     return diagonal.largest_scale.value / diagonal.smallest_scale.value;
                   })
      .def_prop_ro("asymmetry", [](const Matrix& self) { return parts_of(self).first().asymmetry.relative; })
      .def_prop_ro("plain_asymmetry",
                   [](const Matrix& self) { return parts_of(self).first().plain_asymmetry.relative; })
      .def(
          "update_values", [](Matrix& self, const Input& values) { self.update_values(view(values)); },
          "values"_a, Unlocked())
      .def(
          "multiply",
          [](const Matrix& self, const Input& x, const Output& y) {
            self.multiply(view(x), view(y));
            // Python may free x, or read y on any stream.
            self.context().synchronize();
          },
          "x"_a, "y"_a.noconvert(), Unlocked());
}

void bind_operators(nb::module_& module) {
  const nb::class_<Operator> base(module, "Operator");
  nb::class_<MatrixOperator, Operator>(module, "MatrixOperator")
      .def(nb::init<Matrix, bool>(), "matrix"_a, "is_complex"_a);
  nb::class_<FunctionOperator, Operator>(module, "FunctionOperator")
      .def(nb::init<const Context&, Output, std::int64_t, nb::callable>(), "context"_a,
           "argument"_a.noconvert(), "rows"_a, "function"_a);
}

// By the names of headrace.Result's fields.
nb::dict fields_of(const Result& result) {
  nb::dict fields;
  fields["status"] = to_string(result.status);
  fields["message"] = result.message;
  fields["warnings"] = result.warnings;
  fields["reason"] = result.reason;
  fields["notes"] = result.notes;
  fields["iterations"] = result.iterations;
  fields["relative_residual"] = result.relative_residual;
  fields["scaled_residual"] = result.scaled_residual;
  fields["error_estimate"] = result.error_estimate;
  fields["history"] = result.history;
  fields["condition_estimate"] = result.condition_estimate;
  fields["method"] = to_string(result.method);
  fields["precond"] = to_string(result.precond);
  fields["factor_entries"] = result.factor_entries;
  const std::optional<Inertia>& inertia = result.inertia;
  fields["inertia"] =
      inertia ? nb::object(nb::make_tuple(inertia->positive, inertia->negative, inertia->zero)) : nb::none();
  const nb::dict seconds;
  seconds["upload"] = result.seconds.upload;
  seconds["setup"] = result.seconds.setup;
  seconds["solve"] = result.seconds.solve;
  seconds["download"] = result.seconds.download;
  fields["seconds"] = seconds;
  return fields;
}

nb::list solve(Solver& solver, std::int64_t columns, const Input& b, const Output& x, const Input& guess,
               double rtol, double atol, std::optional<std::int64_t> limit, std::string_view stop,
               nb::handle monitor, bool transpose) {
  Watch watch(monitor);
  const std::vector<Result> results = [&] {
    const Interruptible interruptible;
    return solver.solve_many(columns, view(b), view(x),
                             {.rtol = rtol,
                              .atol = atol,
                              .max_iterations = limit,
                              .stop = parse("stop rule", stop, up_to(StopRule::accurate)),
                              .guess = view(guess),
                              .monitor = std::ref(watch),
                              .transpose = transpose});
  }();
  watch.rethrow();
  nb::list all;
  for (const Result& result : results) all.append(fields_of(result));
  return all;
}

void bind_solver(nb::module_& module) {
  nb::class_<Solver>(module, "Solver")
      .def(
          "__init__",
          [](Solver* self, const Context& context, const Matrix* matrix, std::shared_ptr<Operator> map,
             std::string_view method, std::string_view precond, std::shared_ptr<Operator> custom_precond,
             int block_size, const Input& coordinates, int dimensions, const Input& near_null,
             std::vector<int> fields) {
            const SolverOptions options = {.method = parse("method", method, all_methods()),
                                           .precond = parse("preconditioner", precond, all_preconditioners()),
                                           .custom_precond = std::move(custom_precond),
                                           .block_size = block_size,
                                           .coordinates = view(coordinates),
                                           .dimensions = dimensions,
                                           .near_null = view(near_null),
                                           .factor_monitor = SetupWatch(),
                                           .fields = std::move(fields)};
            new (self) Solver(matrix != nullptr ? Solver(*matrix, options)
                                                : Solver(context, std::move(map), options));
          },
          "context"_a, "matrix"_a.none(), "operator"_a.none(), "method"_a, "precond"_a,
          "custom_precond"_a.none(), "block_size"_a, "coordinates"_a.none(), "dimensions"_a,
          "near_null"_a.none(), "fields"_a, Unlocked())
      .def("solve", &solve, "columns"_a, "b"_a, "x"_a.noconvert(), "guess"_a.none(), "rtol"_a, "atol"_a,
           "limit"_a.none(), "stop"_a, "monitor"_a.none(), "transpose"_a)
      .def(
          "log_determinant",
          [](Solver& self) {
            const LogDeterminant determinant = self.log_determinant();
            return std::pair(determinant.sign, determinant.log_magnitude);
          },
          Unlocked())
      .def(
          "precondition",
          [](Solver& self, const Input& r, const Output& z) { self.precondition(view(r), view(z)); }, "r"_a,
          "z"_a.noconvert(), Unlocked())
      .def(
          "update_values",
          [](Solver& self, const Input& values, std::string_view reuse) {
            self.update_values(view(values), parse("reuse", reuse, up_to(Reuse::rebuild)));
          },
          "values"_a, "reuse"_a, Unlocked());
}

}  // namespace

NB_MODULE(_core, module) {
  // Contexts are kept until the process ends.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(translate_errors);
  module.attr("version") = version();
  module.def("end_threads", [] { omp_pause_resource_all(omp_pause_soft); });
  bind_context(module);
  bind_matrix(module);
  bind_operators(module);
  bind_solver(module);
  bind_modes_and_fits(module);
  bind_jax(module);
  bind_files(module);
  bind_match(module);
  bind_queens(module);
  bind_view(module);
}

}  // namespace headrace::python
