// A file or pipe that is read once, in order, with any compression taken off. It never waits for more than
// the end of a line.
#pragma once

#include "io/input_file.hpp"
#include "io/unwrapped.hpp"

namespace headrace::io {

class StreamedInput {
 public:
  // Marked UTF-16 and UTF-32 come as UTF-8, unless the bytes are wanted as they are.
  explicit StreamedInput(const std::string& path, bool keeps_bytes = false);

  // The content's first bytes, up to the end of a line at least where that comes soon. Not after a read.
  std::string_view start();
  // Passes bytes that `start` has shown.
  void skip(std::size_t count) { content().skip(count); }

  // Fewer only at the end.
  std::string read(std::size_t count);
  // Throws InputError where more than `most_bytes` are left.
  std::string read_all(std::int64_t most_bytes);

  double fraction_read() const { return file_.fraction_read(); }
  // As a pipe may.
  bool may_wait() const { return !file_.size(); }
  // For a reader that names its own faults, in place of `read`.
  Stream& content() { return unwrapped_.content(); }

 private:
  template <class Work>
  auto naming_faults(const Work& work) const;

  std::string name_;
  InputFile file_;
  Unwrapped unwrapped_;
};

}  // namespace headrace::io
