#include "queens.hpp"

#include <algorithm>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "callbacks.hpp"
#include "headrace/queens.hpp"
#include "host_arrays.hpp"

namespace headrace::python {
namespace {

using Integers = HostInput<std::int32_t>;

// `squares` are rows and columns by turns.
queens::Puzzle puzzle_of(std::int32_t size, const Integers& squares, const Integers& sums,
                         const Integers& differences) {
  queens::Puzzle puzzle = {
      .size = size,
      .forbidden_sums = {sums.data(), sums.data() + sums.size()},
      .forbidden_differences = {differences.data(), differences.data() + differences.size()}};
  for (std::size_t i = 0; i + 1 < squares.size(); i += 2)
    puzzle.queens.push_back({squares(i), squares(i + 1)});
  return puzzle;
}

// Python gets copies, which it may keep.
queens::Receive passing_to(const nb::callable& receive) {
  return [&receive](const queens::Batch& batch) {
    HostArray<std::int32_t> columns(batch.columns.size());
    std::ranges::copy(batch.columns, columns.begin());
    HostArray<std::int32_t> answers(batch.answers.size());
    std::ranges::transform(batch.answers, answers.begin(),
                           [](queens::Answer answer) { return static_cast<int>(answer); });
    const nb::gil_scoped_acquire lock;
    receive(numpy_of(std::move(columns)), numpy_of(std::move(answers)));
  };
}

template <class Search>
nb::tuple searched(queens::SolveOptions options, const Search& search) {
  Watch watch{nb::none()};
  options.progress = [&](double) {
    if (!watch({})) watch.rethrow();
  };
  const queens::SolveSummary summary = unlocked([&] { return search(options); });
  return nb::make_tuple(to_string(summary.answer), summary.device.id);
}

nb::tuple solve_queens(const queens::Puzzle& puzzle, const nb::callable& receive, const std::string& device,
                       int threads, std::int64_t boards, std::uint64_t seed, std::int64_t memory) {
  return searched({device, threads, boards, seed, memory}, [&](const queens::SolveOptions& options) {
    return queens::solve(puzzle, passing_to(receive), options);
  });
}

nb::tuple complete(bool repairs, std::int32_t size, const Integers& starts, const nb::callable& receive,
                   const std::string& device, int threads, std::uint64_t seed, std::int64_t memory) {
  queens::Starts unread = {size, span_of(starts)};
  return searched({device, threads, 1, seed, memory}, [&](const queens::SolveOptions& options) {
    return (repairs ? queens::repair : queens::complete)([&] { return std::exchange(unread, {}); },
                                                         passing_to(receive), options);
  });
}

std::uint64_t count(const queens::Puzzle& puzzle, const std::string& device, int threads,
                    const std::optional<nb::bytes>& resume, const std::optional<nb::callable>& save,
                    const nb::callable& progress) {
  queens::CountOptions options = {device, threads};
  if (resume) options.resume.emplace(resume->c_str(), resume->size());
  if (save) {
    options.save = [&](std::string_view checkpoint) {
      const nb::gil_scoped_acquire lock;
      (*save)(nb::bytes(checkpoint.data(), checkpoint.size()));
    };
  }
  options.progress = [&](const queens::CountProgress& now) {
    const nb::gil_scoped_acquire lock;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    progress(now.fraction, now.seconds_left);
  };
  return unlocked([&] { return queens::count(puzzle, options).solutions; });
}

nb::object check(const Integers& board) {
  const std::optional<queens::Clash> clash = unlocked([&] { return queens::check(span_of(board)); });
  if (!clash) return nb::none();
  return nb::make_tuple(clash->row, clash->other_row, clash->message);
}

}  // namespace

void bind_queens(nb::module_& module) {
  nb::class_<queens::Puzzle>(module, "Puzzle").def_static("of", &puzzle_of);
  module.def("solve_queens", &solve_queens)
      .def("complete_queens", &complete)
      .def("count_queens", &count)
      .def("check_queens", &check);
}

}  // namespace headrace::python
