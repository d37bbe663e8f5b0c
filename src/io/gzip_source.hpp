// Expands gzip with zlib. libarchive, which expands xz and bzip2, does not check gzip's CRC, and so would
// let a damaged file through with wrong digits.
#pragma once

#include <memory>

#include "io/stream.hpp"

namespace headrace::io {

inline constexpr std::string_view gzip_magic = "\x1f\x8b";

std::unique_ptr<Source> open_gzip(Stream& compressed);

}  // namespace headrace::io
