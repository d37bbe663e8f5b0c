// Bytes that come in order, from a file, a pipe or a decompressor, with a look ahead to tell formats apart.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace headrace::io {

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Fills some of `buffer`, which is not empty, and returns how much. 0 means the end.
  virtual std::size_t read_some(std::span<char> buffer) = 0;

  // All its bytes, read or not, where that is known in advance.
  virtual std::optional<std::int64_t> size() const { return std::nullopt; }
};

class Stream {
 public:
  // For those who take whatever comes: long enough to hide a system call, short enough to stay in cache.
  static constexpr std::size_t block_bytes = 128 << 10;

  explicit Stream(Source& source) : source_(&source) {}

  // The next `count` bytes, or fewer at the end. They stay valid until the next peek.
  std::string_view peek(std::size_t count);

  // As peek, but it does not wait for bytes past a newline or a NUL.
  std::string_view peek_line(std::size_t count);

  // Passes bytes that peek has shown.
  void skip(std::size_t count);

  // Fills `buffer`, or less of it at the end, and returns how much.
  std::size_t read(std::span<char> buffer);

  // Fills some of `buffer` with what has come, and returns how much. 0 means the end.
  std::size_t read_some(std::span<char> buffer);

  std::int64_t position() const { return position_; }
  std::optional<std::int64_t> remaining() const;

 private:
  std::size_t read_source(std::span<char> buffer);
  std::size_t read_source_once(std::span<char> buffer);

  Source* source_;
  std::string ahead_;
  std::size_t ahead_begin_ = 0;
  std::int64_t position_ = 0;
  bool has_ended_ = false;  // a terminal would wait for a second end of file
};

}  // namespace headrace::io
