// The handler that XLA calls for headrace.jax.solve.
#pragma once

#include <nanobind/nanobind.h>

namespace headrace::python {

void bind_jax(nanobind::module_& module);

}  // namespace headrace::python
