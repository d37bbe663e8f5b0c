// headrace-bench: Headrace and its peers on the same input, in one process.
#include <exception>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "runtime/portable.hpp"
#include "suites.hpp"

namespace headrace::bench {
namespace {

constexpr const char* usage = R"(usage: headrace-bench SUITE... [MATRIX...]

  spmv        each layout's product against cuSPARSE
  solve       set-up and Jacobi CG against the cuSPARSE and cuBLAS loop
  latency     the time of an iteration against that loop, for small matrices
  transfer    uploads and downloads against cudaMemcpy
  devices     30 iterations on one CPU thread, on all of them and on the GPU
  eigen       set-up and Jacobi CG on the CPU against Eigen

A MATRIX is any argument with a dot in it. bench/problems.py writes the standard ones.
)";

// Returns whether there is such a suite.
bool run_suite(const std::string& suite, const std::vector<Problem>& problems) {
  if (suite == "eigen") {
    compare_with_eigen(problems);
    return true;
  }
  if (suite != "spmv" && suite != "solve" && suite != "latency" && suite != "transfer" &&
      suite != "devices") {
    return false;
  }
  const Context gpu({.device = "cuda"});
  fmt::print("\nOn {}\n", gpu.device_name());
  if constexpr (with_cuda) {
    if (suite == "spmv") compare_products(gpu, problems);
    if (suite == "solve") compare_solves(gpu, problems);
    if (suite == "latency") compare_iterations(gpu, problems);
    if (suite == "transfer") compare_transfers(gpu);
    if (suite == "devices") compare_devices(gpu, problems);
  }
  return true;
}

int run(std::span<char*> arguments) {
  std::vector<std::string> suites;
  std::vector<Problem> problems;
  for (const std::string argument : arguments) {
    if (argument.find('.') == std::string::npos) {
      suites.push_back(argument);
    } else {
      problems.push_back(load_problem(argument));
    }
  }
  bool is_understood = !suites.empty();
  for (const std::string& suite : suites) is_understood = is_understood && run_suite(suite, problems);
  if (!is_understood) std::fputs(usage, stderr);
  return is_understood ? 0 : 2;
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
