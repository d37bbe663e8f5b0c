// Tells compressed data by its first bytes, and expands it.
#pragma once

#include <memory>

#include "io/stream.hpp"

namespace headrace::io {

// No line's end comes before the bytes that tell.
inline constexpr std::size_t bytes_that_tell_compression = 10;

// `start` is what the stream starts with. Null for data that is not compressed.
std::unique_ptr<Source> open_decompressor(Stream& stored, std::string_view start);

}  // namespace headrace::io
