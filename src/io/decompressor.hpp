// Tells compressed data by its first bytes, and expands it.
#pragma once

#include <memory>

#include "io/stream.hpp"

namespace headrace::io {

// `start` is what the stream starts with. Null for data that is not compressed.
std::unique_ptr<Source> open_decompressor(Stream& stored, std::string_view start);

// After the end of the `kind` of data, reads the rest. Only zeros may follow, as tapes and block devices add.
void expect_padding(Stream& stored, std::string_view kind);
[[noreturn]] void refuse_trailing_data(std::string_view kind);

}  // namespace headrace::io
