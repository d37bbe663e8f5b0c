#pragma once

#include <string>

#include <gmock/gmock.h>

#include "headrace/error.hpp"

namespace headrace::testing {

// For EXPECT_THAT: matches a callable that throws `Thrown` with `text` in its message.
template <class Thrown = InputError>
auto fails_with(const std::string& text) {
  return ::testing::ThrowsMessage<Thrown>(::testing::HasSubstr(text));
}

}  // namespace headrace::testing
