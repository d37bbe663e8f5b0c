// A small piece of work for each engine, from its input to a checked answer.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "headrace/context.hpp"

namespace headrace::testing {

struct Job {
  std::string name;
  // Whether the answer is right. It makes a context of its own from the options, unless it needs none.
  std::function<bool(const ContextOptions& options)> run;
};

std::vector<Job> all_jobs();

}  // namespace headrace::testing
