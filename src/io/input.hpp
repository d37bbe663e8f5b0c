// One file being read: its content with any compression taken off, the caller's options, and who else
// reads it.
#pragma once

#include <memory>

#include "headrace/io.hpp"
#include "io/input_file.hpp"
#include "io/shared_read.hpp"
#include "io/stream.hpp"

namespace headrace::io {

class Input {
 public:
  Input(const std::string& path, const ReadOptions& options, const Readers& readers, int block);

  Stream& content() { return expanded_ ? *expanded_ : stored_; }

  // The file, if the content lies in it as it is, for threads to read at any offset. Otherwise null.
  InputFile* seekable_file() { return file_.size() && !expanded_ ? &file_ : nullptr; }

  int threads() const { return threads_; }
  const Readers& readers() const { return readers_; }
  bool is_shared() const { return readers_.count > 1; }
  int block() const { return block_; }  // as for cut_step

  // Only for the calling thread.
  void report_progress() const;

  // Throws if the compressed data that is still unread proves damaged. Checksums come last, so this tells
  // damage from the nonsense that it decodes to.
  void check_rest();

 private:
  const ReadOptions& options_;
  const Readers& readers_;
  int block_;
  int threads_;
  InputFile file_;
  Stream stored_;
  std::unique_ptr<Source> decompressor_;
  std::optional<Stream> expanded_;
};

}  // namespace headrace::io
