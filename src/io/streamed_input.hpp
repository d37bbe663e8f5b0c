// A file or pipe that is read once, in order, with any compression taken off. It never waits for more than
// the end of a line.
#pragma once

#include <memory>

#include "io/input_file.hpp"

namespace headrace::io {

class StreamedInput {
 public:
  // The threads share each large read of a plain file.
  explicit StreamedInput(const std::string& path, int threads = 1);

  // The content's first bytes, up to the end of a line at least where that comes soon. Not after a read.
  std::string_view start();
  // Passes bytes that `start` has shown.
  void skip(std::size_t count) { content().skip(count); }

  // As a Source does.
  std::size_t read_some(std::span<char> buffer);
  // Throws InputError where more than `most_bytes` are left.
  std::string read_all(std::int64_t most_bytes);

  double fraction_read() const { return file_.fraction_read(); }
  // As a pipe may.
  bool may_wait() const { return !file_.size(); }
  // For a reader that names its own faults, in place of `read_some`.
  Stream& content() { return expanded_ ? *expanded_ : stored_; }

 private:
  std::size_t read_together(std::span<char> buffer);
  template <class Work>
  auto naming_faults(const Work& work) const;

  std::string name_;
  int threads_;
  InputFile file_;
  Stream stored_;
  std::unique_ptr<Source> decompressor_;
  std::optional<Stream> expanded_;
  // Past those that `stored_` has given.
  std::int64_t bytes_read_together_ = 0;
};

}  // namespace headrace::io
