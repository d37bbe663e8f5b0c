#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

void bind_view(nanobind::module_& module);

}  // namespace headrace::python
