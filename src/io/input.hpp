// One file being read: its content with any compression taken off, and the caller's options.
#pragma once

#include <memory>

#include "headrace/io.hpp"
#include "io/input_file.hpp"
#include "io/stream.hpp"

namespace headrace::io {

class Input {
 public:
  Input(const std::string& path, const ReadOptions& options);

  Stream& content() { return expanded_ ? *expanded_ : stored_; }

  // The file, if the content lies in it as it is, for threads to read at any offset. Otherwise null.
  InputFile* seekable_file() { return file_.size() && !expanded_ ? &file_ : nullptr; }

  int threads() const { return threads_; }

  // Only for the calling thread.
  void report_progress() const;

  // Throws if the compressed data that is still unread proves damaged. Checksums come last, so this tells
  // damage from the nonsense that it decodes to.
  void check_rest();

 private:
  const ReadOptions& options_;
  int threads_;
  InputFile file_;
  Stream stored_;
  std::unique_ptr<Source> decompressor_;
  std::optional<Stream> expanded_;
};

}  // namespace headrace::io
