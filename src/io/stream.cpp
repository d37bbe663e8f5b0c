#include "io/stream.hpp"

#include <algorithm>

namespace headrace::io {

std::string_view Stream::peek(std::size_t count) {
  const std::size_t held = ahead_.size() - ahead_begin_;
  if (held < count && !has_ended_) {
    ahead_.erase(0, ahead_begin_);
    ahead_begin_ = 0;
    ahead_.resize(std::max(count, block_bytes));
    ahead_.resize(held + read_source(std::span(ahead_).subspan(held)));
  }
  return std::string_view(ahead_).substr(ahead_begin_, count);
}

std::string_view Stream::peek_line(std::size_t count) {
  while (ahead_.size() - ahead_begin_ < count && !has_ended_ &&
         ahead_.find_first_of(std::string_view("\n\0", 2), ahead_begin_) == std::string::npos) {
    std::string more(count, '\0');
    ahead_.append(more, 0, read_source_once(more));
  }
  return std::string_view(ahead_).substr(ahead_begin_, count);
}

void Stream::skip(std::size_t count) {
  ahead_begin_ += count;
  position_ += count;
}

std::size_t Stream::read(std::span<char> buffer) {
  const std::size_t held = ahead_.copy(buffer.data(), buffer.size(), ahead_begin_);
  skip(held);
  const std::size_t fresh = read_source(buffer.subspan(held));
  position_ += fresh;
  return held + fresh;
}

std::size_t Stream::read_some(std::span<char> buffer) {
  if (const std::size_t held = ahead_.size() - ahead_begin_; held > 0)
    return read(buffer.first(std::min(held, buffer.size())));
  const std::size_t fresh = read_source_once(buffer);
  position_ += fresh;
  return fresh;
}

std::optional<std::int64_t> Stream::remaining() const {
  const auto size = source_->size();
  return size ? std::optional(*size - position_) : std::nullopt;
}

std::size_t Stream::read_source(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size() && !has_ended_) filled += read_source_once(buffer.subspan(filled));
  return filled;
}

std::size_t Stream::read_source_once(std::span<char> buffer) {
  if (has_ended_) return 0;
  has_ended_ = true;  // and stays so if the source throws: it cannot be read again
  const std::size_t count = source_->read_some(buffer);
  has_ended_ = count == 0;
  return count;
}

}  // namespace headrace::io
