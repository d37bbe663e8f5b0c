// headrace-bench: Headrace and its peers on the same input, in one process.
#include <algorithm>
#include <exception>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "suites.hpp"

namespace headrace::bench {
namespace {

constexpr const char* usage = R"(usage: headrace-bench [cpu] SUITE... [MATRIX...]

  defaults    set-up and solve with no options, and with multigrid forced
  repeats     set-up after new values
  columns     2, 4 and 8 right-hand sides at once, against one
  choices     the preconditioner auto against each that can be forced; alone, it takes complex matrices too
  choices64   the same for 64 right-hand sides
  spmv        each layout's product against cuSPARSE; alone, it takes complex matrices too
  solve       set-up and Jacobi CG against the cuSPARSE and cuBLAS loop
  latency     the time of an iteration against that loop, for small matrices
  transfer    uploads and downloads against cudaMemcpy
  devices     30 iterations on one CPU thread, on all of them and on the GPU
  eigen       set-up and Jacobi CG on the CPU against Eigen

The first five run on the GPU, or after the word cpu on the CPU. A MATRIX is any argument with a dot or
a colon in it. bench/problems.py writes the standard ones.
)";

using Suite = void (*)(const Context&, std::span<const Problem>);

const std::map<std::string, Suite> suites_by_name = {
    {"defaults", time_defaults},
    {"repeats", time_repeats},
    {"columns", time_columns},
    {"choices", [](const Context& context,
                   std::span<const Problem> problems) { compare_choices(context, problems, 1); }},
    {"choices64", [](const Context& context,
                     std::span<const Problem> problems) { compare_choices(context, problems, 64); }},
#if HEADRACE_WITH_CUDA
    {"spmv", compare_products},
    {"solve", compare_solves},
    {"latency", compare_iterations},
    {"transfer", [](const Context& gpu, std::span<const Problem> /*problems*/) { compare_transfers(gpu); }},
    {"devices", compare_devices},
#endif
    {"eigen",
     [](const Context& /*cpu*/, std::span<const Problem> problems) { compare_with_eigen(problems); }}};

int run(std::span<char*> arguments) {
  std::vector<std::string> suites;
  std::vector<std::string> paths;
  bool is_on_cpu = false;
  for (const std::string argument : arguments) {
    if (argument == "cpu") {
      is_on_cpu = true;
    } else if (argument.find_first_of(".:") == std::string::npos) {
      suites.push_back(argument);
    } else {
      paths.push_back(argument);
    }
  }
  const auto is_known = [&](const std::string& suite) {
    const bool runs_on_cpu = suite == "defaults" || suite == "repeats" || suite == "columns" ||
                             suite.starts_with("choices") || suite == "eigen";
    return suites_by_name.contains(suite) && (runs_on_cpu || !is_on_cpu);
  };
  if (suites.empty() || !std::ranges::all_of(suites, is_known)) {
    std::fputs(usage, stderr);
    return 2;
  }
  std::vector<Problem> problems;
  problems.reserve(paths.size());
  const bool takes_complex = std::ranges::all_of(
      suites, [](const std::string& suite) { return suite == "spmv" || suite.starts_with("choices"); });
  for (const std::string& path : paths) problems.push_back(load_problem(path, takes_complex));
  for (const std::string& suite : suites) {
    const Context context({.device = is_on_cpu || suite == "eigen" ? "cpu" : "cuda"});
    fmt::print("\nOn {}\n", context.device_name());
    suites_by_name.at(suite)(context, problems);
  }
  return 0;
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    return headrace::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-bench: %s\n", error.what());
    return 1;
  }
}
