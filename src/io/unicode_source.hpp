// Turns UTF-16 and UTF-32 into UTF-8. Only a byte-order mark tells them: no encoding is guessed.
#pragma once

#include <memory>

#include "io/stream.hpp"

namespace headrace::io {

// Null for text without such a mark.
std::unique_ptr<Source> open_unicode(Stream& encoded);

}  // namespace headrace::io
