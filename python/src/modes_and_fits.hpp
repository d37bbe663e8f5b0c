#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

// eigs and lstsq.
void bind_modes_and_fits(nanobind::module_& module);

}  // namespace headrace::python
