// The bytes of a file, a pipe or standard input as they are stored.
//
// Threads copy their parts of a regular file with pread. A memory map would save the copy, but its page
// faults cost as much, and a file that shrinks meanwhile would kill the process.
#pragma once

#include <atomic>

#include "io/descriptor.hpp"
#include "io/stream.hpp"

namespace headrace::io {

// How messages call the file at `path`.
std::string input_name(const std::string& path);

class InputFile final : public Source {
 public:
  explicit InputFile(const std::string& path);

  std::size_t read_some(std::span<char> buffer) override;

  // Known for a regular file, and only then may read_at be used.
  std::optional<std::int64_t> size() const override { return size_; }

  // Fills `buffer`, or less of it at the end of the file. Threads may call it at once.
  std::size_t read_at(std::int64_t offset, std::span<char> buffer);

  std::int64_t bytes_read() const { return bytes_read_; }
  // Roughly how much has been read; 0 where the size is unknown.
  double fraction_read() const;

 private:
  std::string name_;
  Descriptor descriptor_;
  std::int64_t start_ = 0;  // a shell may have read the first part of standard input
  std::optional<std::int64_t> size_;
  std::atomic<std::int64_t> bytes_read_ = 0;
};

}  // namespace headrace::io
