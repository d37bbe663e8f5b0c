#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

// Rule sets and matchers. It comes after the other errors' translator, which it overrides for RuleError.
void bind_match(nanobind::module_& module);

}  // namespace headrace::python
