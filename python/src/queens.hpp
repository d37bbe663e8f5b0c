#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

void bind_queens(nanobind::module_& module);

}  // namespace headrace::python
