#include "io/unwrapped.hpp"

#include "io/decompressor.hpp"
#include "io/unicode_source.hpp"

namespace headrace::io {

void Unwrapped::decompress() {
  // No line's end comes before the bytes that tell.
  constexpr std::size_t bytes_that_tell = 10;
  pass_through(open_decompressor(content(), content().peek_line(bytes_that_tell)));
}

void Unwrapped::decode_unicode() { pass_through(open_unicode(content())); }

void Unwrapped::pass_through(std::unique_ptr<Source> layer) {
  if (layer) streams_.emplace_back(*layers_.emplace_back(std::move(layer)));
}

}  // namespace headrace::io
