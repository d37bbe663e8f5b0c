// What is behind the C interface's handles.
#pragma once

#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "c_api/arguments.hpp"
#include "c_api/errors.hpp"
#include "headrace/eigs.hpp"
#include "headrace/lstsq.hpp"

namespace headrace::c_api {

// Each handle starts with its kind, since to Fortran and most other callers they are all one type.
enum class Kind : std::uint64_t { options = 0x6865616472616365, context, matrix, solver, report };

// A copy of an array in host memory.
class KeptArray {
 public:
  KeptArray() = default;
  explicit KeptArray(ValueView values)
      : bytes_(static_cast<const char*>(values.data()),
               static_cast<const char*>(values.data()) + values.size() * size_of(values.type())),
        type_(values.type()) {}

  ValueView view() const { return {bytes_.data(), bytes_.size() / size_of(type_), type_}; }

 private:
  std::vector<char> bytes_;
  ScalarType type_ = ScalarType::float64;
};

template <class Value>
using Named = std::map<std::string_view, Value>;

// A Result, with its lists as a line an item.
struct KeptResult {
  Result result;
  std::string warnings;
  std::string notes;
};

}  // namespace headrace::c_api

// NOLINTBEGIN(readability-identifier-naming)

struct headrace_options {
  static constexpr auto own_kind = headrace::c_api::Kind::options;
  static constexpr std::string_view name = "options";
  headrace::c_api::Kind kind = own_kind;

  headrace::ContextOptions context;
  headrace::MatrixOptions matrix;
  headrace::SolverOptions solver;
  headrace::c_api::KeptArray coordinates;
  headrace::c_api::KeptArray near_null;
  headrace::SolveOptions solve;
  headrace::Reuse reuse = headrace::Reuse::automatic;
  std::optional<headrace::Which> which;
  std::optional<double> shift;
  headrace::EigsMethod eigs_method = headrace::EigsMethod::automatic;
  double damp = 0;
  headrace::LstsqMethod lstsq_method = headrace::LstsqMethod::automatic;
};

struct headrace_context {
  static constexpr auto own_kind = headrace::c_api::Kind::context;
  static constexpr std::string_view name = "context";
  headrace::c_api::Kind kind = own_kind;

  headrace::Context context;
};

struct headrace_matrix {
  static constexpr auto own_kind = headrace::c_api::Kind::matrix;
  static constexpr std::string_view name = "matrix";
  headrace::c_api::Kind kind = own_kind;

  headrace::Matrix matrix;
};

struct headrace_solver {
  static constexpr auto own_kind = headrace::c_api::Kind::solver;
  static constexpr std::string_view name = "solver";
  headrace::c_api::Kind kind = own_kind;

  headrace::Context context;
  headrace::Solver solver;
  // For calls that bring no options.
  headrace::SolveOptions solve;
  headrace::Reuse reuse;
  std::vector<headrace::c_api::KeptResult> results;
};

struct headrace_report {
  static constexpr auto own_kind = headrace::c_api::Kind::report;
  static constexpr std::string_view name = "report";
  headrace::c_api::Kind kind = own_kind;

  headrace::c_api::Named<double> numbers;
  headrace::c_api::Named<std::string> texts;
  headrace::c_api::Named<std::vector<double>> arrays;
};

// NOLINTEND(readability-identifier-naming)

namespace headrace::c_api {

template <class Handle>
bool is_own_kind(const Handle* handle) {
  return handle != nullptr &&
         std::memcmp(static_cast<const void*>(handle), &Handle::own_kind, sizeof(Kind)) == 0;
}

template <class Handle>
Handle& open(Handle* handle) {
  if (!is_own_kind(handle)) refuse_handle(Handle::name, handle == nullptr);
  return *handle;
}

inline const headrace_options& or_defaults(const headrace_options* options) {
  static const headrace_options defaults;
  return options == nullptr ? defaults : open(options);
}

// `make` returns the Handle by value.
template <class Handle, class Make>
int create(Handle** place, const Make& make) noexcept {
  return guarded([&] {
    Handle*& handle = required(place, "the place for the new handle");
    handle = nullptr;
    handle = new Handle(make());
  });
}

template <class Handle>
void destroy(Handle* handle) noexcept {
  if (is_own_kind(handle)) delete handle;
}

}  // namespace headrace::c_api
