// From exceptions to error codes.
#pragma once

#include <string_view>

#include "headrace/headrace.h"

namespace headrace::c_api {

// Keeps the message for headrace_last_error, and returns the code.
int fail(int code, std::string_view message) noexcept;
int fail_with_current_exception() noexcept;

template <class Body>
int guarded(const Body& body) noexcept {
  try {
    body();
    return HEADRACE_SUCCESS;
  } catch (...) {
    return fail_with_current_exception();
  }
}

}  // namespace headrace::c_api
