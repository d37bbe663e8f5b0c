#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

// The command's readers and writers.
void bind_files(nanobind::module_& module);

}  // namespace headrace::python
