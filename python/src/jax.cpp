#include "jax.hpp"

#include <algorithm>
#include <map>

#include "choices.hpp"
#include "foreign_stream.hpp"
#include "kept_solvers.hpp"
#include "xla.hpp"

namespace headrace::python {
namespace {

class NoAnswer : public Error {
 public:
  using Error::Error;
};

// An array that has vmap's dimensions in front, each of x's length or of 1.
class Batch {
 public:
  Batch(const xla::Array& array, std::span<const std::int64_t> whole) : array_(array), whole_(whole) {
    for (std::int64_t axis = std::ssize(whole); axis < array.rank; ++axis) size_ *= array.shape[axis];
  }

  // Which of its members goes with that one of x's.
  std::size_t place(std::int64_t member) const {
    std::size_t place = 0;
    std::size_t stride = 1;
    for (std::size_t axis = whole_.size(); axis-- > 0; member /= whole_[axis]) {
      place += member % whole_[axis] % array_.shape[axis] * stride;
      stride *= array_.shape[axis];
    }
    return place;
  }

  IndexView indices(std::int64_t member) const {
    const std::size_t first = place(member) * size_;
    if (array_.type == xla::Type::int64) return std::span(static_cast<Count*>(array_.data) + first, size_);
    return std::span(static_cast<Index*>(array_.data) + first, size_);
  }

  MutableValueView values(std::int64_t member, std::size_t members = 1) const {
    using enum ScalarType;
    static const std::map<xla::Type, ScalarType> types = {{xla::Type::float32, float32},
                                                          {xla::Type::float64, float64},
                                                          {xla::Type::complex64, complex64},
                                                          {xla::Type::complex128, complex128}};
    return MutableValueView(array_.data, 0, types.at(array_.type))
        .subspan(place(member) * size_, members * size_);
  }

  int last_length() const { return static_cast<int>(array_.shape[array_.rank - 1]); }

 private:
  const xla::Array& array_;
  std::span<const std::int64_t> whole_;
  std::size_t size_ = 1;
};

class Settings {
 public:
  explicit Settings(const xla::Attributes& attributes) {
    for (std::int64_t i = 0; i < attributes.count; ++i)
      items_[{attributes.names[i]->data, attributes.names[i]->size}] = attributes.items[i];
  }

  std::string_view text(std::string_view name) const {
    const auto* text = static_cast<const xla::Text*>(items_.at(name));
    return {text->data, text->size};
  }

  template <class T>
  T number(std::string_view name) const {
    return *static_cast<const T*>(static_cast<const xla::Scalar*>(items_.at(name))->value);
  }

 private:
  std::map<std::string_view, const void*> items_;
};

class Keepers {
 public:
  // It is never destroyed, since CUDA may end first.
  static Keepers& all() {
    static Keepers& keepers = *new Keepers;
    return keepers;
  }

  std::shared_ptr<KeptSolvers> of(const std::string& device) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<KeptSolvers>& keeper = by_device_[device];
    if (!keeper) keeper = std::make_shared<KeptSolvers>(device);
    return keeper;
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    by_device_.clear();
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<KeptSolvers>> by_device_;
};

// The arguments are offsets, indices, values, coordinates and b. b and x end in (columns, rows).
void solve_batch(const xla::Call& call, KeptSolvers& keeper) {
  const xla::Array& result = *call.results.items[0];
  const std::span whole(result.shape, result.rank - 2);
  const std::int64_t columns = result.shape[result.rank - 2];
  const auto argument = [&](int i) { return Batch(*call.arguments.items[i], whole); };
  const Batch offsets = argument(0);
  const Batch indices = argument(1);
  const Batch values = argument(2);
  const Batch points = argument(3);
  const Batch b = argument(4);
  const Batch x(result, whole);

  const Settings settings(call.attributes);
  const SolverOptions options = {
      .method = parse("method", settings.text("method"), all_methods()),
      .precond = parse("preconditioner", settings.text("precond"), all_preconditioners()),
      .block_size = settings.number<int>("block_size"),
      .dimensions = points.last_length()};
  SolveOptions goal = {.rtol = settings.number<double>("rtol"),
                       .atol = settings.number<double>("atol"),
                       .transpose = settings.number<int>("transpose") != 0};
  if (const auto limit = settings.number<std::int64_t>("maxiter"); limit >= 0) goal.max_iterations = limit;

  // The members that share a matrix follow each other, so that it is set up once.
  std::map<std::array<std::size_t, 3>, std::vector<std::int64_t>> by_matrix;
  std::int64_t members = 1;
  for (const std::int64_t length : whole) members *= length;
  for (std::int64_t i = 0; i < members; ++i)
    by_matrix[{offsets.place(i), indices.place(i), values.place(i)}].push_back(i);

  for (const auto& entry : by_matrix) {
    const std::vector<std::int64_t>& group = entry.second;
    const auto solve_group = [&](Solver& solver) {
      for (std::size_t done = 0, run = 0; done < group.size(); done += run) {
        const std::int64_t first = group[done];
        const auto follows = [&](std::size_t step) {
          const std::int64_t member = group[done + step];
          return member == first + static_cast<std::int64_t>(step) &&
                 b.place(member) == b.place(first) + step;
        };
        for (run = 1; done + run < group.size() && follows(run);) ++run;
        for (const Result& outcome : solver.solve_many(static_cast<std::int64_t>(run) * columns,
                                                       b.values(first, run), x.values(first, run), goal)) {
          if (!outcome.converged()) throw NoAnswer(outcome.message);
        }
      }
    };
    SolverOptions own = options;
    own.coordinates = points.values(group[0]);
    keeper.lend({result.shape[result.rank - 1], offsets.indices(group[0]), indices.indices(group[0]),
                 values.values(group[0])},
                own, solve_group);
  }
}

template <bool IsOnGpu>
xla::Failure* handle(xla::Call* call) noexcept {
  if (const xla::Extension* asked = call->head.extension;
      asked != nullptr && asked->kind == xla::metadata_kind) {
    // Every minor version has the fields that are used here. The early ones do not tell theirs.
    asked->metadata->version = {
        {sizeof(xla::Version)}, 0, call->api != nullptr ? call->api->version.minor : 1};
    asked->metadata->traits = 0;
    return nullptr;
  }
  const auto fail = [&](xla::Code code, const std::exception& error) {
    const std::string message = std::string("Headrace: ") + error.what();
    xla::NewFailure failure = {.message = message.c_str(), .code = code};
    return call->api->make_failure(&failure);
  };
  try {
    std::string device = "cpu";
    if constexpr (IsOnGpu) {
      xla::StreamQuery query = {.execution = call->execution};
      if (xla::Failure* failure = call->api->find_stream(&query)) return failure;
      device = fmt::format("cuda:{}", finish_foreign_stream(query.stream, call->results.items[0]->data));
    }
    solve_batch(*call, *Keepers::all().of(device));
    return nullptr;
  } catch (const InputError& error) {
    return fail(xla::Code::invalid_argument, error);
  } catch (const OutOfMemory& error) {
    return fail(xla::Code::resource_exhausted, error);
  } catch (const NoAnswer& error) {
    return fail(xla::Code::failed_precondition, error);
  } catch (const std::exception& error) {
    return fail(xla::Code::internal, error);
  }
}

}  // namespace

void bind_jax(nanobind::module_& module) {
  module.def("xla_handler", [](bool is_on_gpu) {
    return nanobind::capsule(reinterpret_cast<void*>(is_on_gpu ? handle<true> : handle<false>));
  });
  module.def(
      "drop_xla_solvers", [] { Keepers::all().clear(); },
      nanobind::call_guard<nanobind::gil_scoped_release>());
}

}  // namespace headrace::python
