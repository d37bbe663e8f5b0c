// The library's enumerations, by the names that Python gives.
#pragma once

#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/io.hpp"
#include "headrace/solver.hpp"

namespace headrace::python {

using headrace::to_string;
inline std::string_view to_string(Reuse reuse) {
  return std::array{"auto", "refresh", "keep", "rebuild"}.at(static_cast<int>(reuse));
}
inline std::string_view to_string(Triangle triangle) {
  return std::array{"as-declared", "mirror", "keep", "refuse", "hermitian"}.at(static_cast<int>(triangle));
}

template <class Enum>
Enum parse(std::string_view option, std::string_view name, const std::vector<Enum>& choices) {
  std::vector<std::string_view> names;
  for (const Enum choice : choices) {
    if (names.emplace_back(to_string(choice)) == name) return choice;
  }
  throw InputError(fmt::format("unknown {} '{}': use one of {}", option, name, fmt::join(names, ", ")));
}

template <class Enum>
std::vector<Enum> up_to(Enum last) {
  std::vector<Enum> all(static_cast<std::size_t>(last) + 1);
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<Enum>(i);
  return all;
}

}  // namespace headrace::python
