// The page of `headrace solve --report`.
#pragma once

#include "../solve_inputs.hpp"
#include "../solve_report.hpp"
#include "page.hpp"

namespace headrace::cli {

// The non-zeros in each of side × side equal cells of a matrix, by rows.
struct Sparsity {
  int side = 0;
  std::vector<float> counts;
};

// Collective. The inputs must still have their matrix.
Sparsity sparsity_of(const SolveInputs& inputs, Communicator& ranks);

Page solve_page(const SolveReport& report, const Sparsity& sparsity, const SolveArguments& arguments,
                const std::vector<Figure>& pictures);

}  // namespace headrace::cli
