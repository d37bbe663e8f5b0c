// One file being read: its content with any compression and encoding taken off, the caller's options, and who
// else reads it.
#pragma once

#include "headrace/io.hpp"
#include "io/format_choice.hpp"
#include "io/input_file.hpp"
#include "io/shared_read.hpp"
#include "io/unwrapped.hpp"

namespace headrace::io {

class Input {
 public:
  Input(const std::string& path, const ReadOptions& options, const Readers& readers, int block);

  // While it lives, the content is a member of the archive that the content was.
  class Member {
   public:
    Member(Input& input, Source& source) : input_(input) { input.member_.emplace(source); }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() { input_.member_.reset(); }

   private:
    Input& input_;
  };

  Stream& content() { return member_ ? *member_ : unwrapped_.content(); }
  bool is_in_member() const { return member_.has_value(); }

  // The file, if the content lies in it as it is, for threads to read at any offset. Otherwise null.
  InputFile* seekable_file() {
    return file_.size() && unwrapped_.is_as_stored() && !member_ ? &file_ : nullptr;
  }

  // 0 where that is unknown.
  std::int64_t stored_bytes() const { return file_.size().value_or(0); }

  const ReadOptions& options() const { return options_; }
  const FormatChoice& format() const { return format_; }
  int threads() const { return threads_; }
  const Readers& readers() const { return readers_; }
  bool is_shared() const { return readers_.count > 1; }
  int block() const { return block_; }  // as for cut_step

  // Only for the calling thread.
  void report_progress() const;

  // Throws if the compressed data that is still unread proves damaged. Checksums come last, so this tells
  // damage from the nonsense that it decodes to.
  void check_rest();

  // For a reader that has what it wants before the content ends: reads on to the checksum.
  void finish();

 private:
  const ReadOptions& options_;
  const Readers& readers_;
  int block_;
  int threads_;
  FormatChoice format_;
  InputFile file_;
  Unwrapped unwrapped_;
  std::optional<Stream> member_;
};

}  // namespace headrace::io
