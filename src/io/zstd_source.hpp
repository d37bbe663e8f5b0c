// Expands zstd with its own library. libarchive refuses the large windows of `zstd --long`.
#pragma once

#include <memory>

#include "io/stream.hpp"

namespace headrace::io {

// Whether a frame starts with these bytes.
bool is_zstd(std::string_view start);

std::unique_ptr<Source> open_zstd(Stream& compressed);

}  // namespace headrace::io
