// Bytes as the inside of a JSON string, at the speed of a copy where few need escaping.
#pragma once

#include <string_view>

#include <fmt/format.h>

namespace headrace::cli {

// What is not UTF-8 becomes U+FFFD.
void append_escaped(std::string_view text, fmt::memory_buffer& out);

}  // namespace headrace::cli
