#include "io/input.hpp"

#include "base/threads.hpp"
#include "io/collectives.hpp"

namespace headrace::io {

Input::Input(const std::string& path, const ReadOptions& options, const Readers& readers, int block)
    : options_(options),
      readers_(readers),
      block_(block),
      threads_(resolve_threads(options.threads)),
      format_(parse_format(options.format)),
      file_(path),
      unwrapped_(file_) {
  unwrapped_.decompress();
  unwrapped_.decode_unicode();
  expect_same_file(readers, {file_.size().value_or(0)});
}

void Input::report_progress() const {
  // The rest of the work is to put the entries in order.
  constexpr double share_of_reading = 0.8;
  if (options_.progress) options_.progress(share_of_reading * file_.fraction_read());
}

void Input::check_rest() {
  if (unwrapped_.is_as_stored()) return;
  // About a second's work: an error should not wait for the end of a huge file.
  constexpr std::size_t most_bytes = 128 << 20;
  std::string block(Stream::block_bytes, '\0');
  for (std::size_t bytes = 0; bytes < most_bytes; bytes += block.size()) {
    if (unwrapped_.content().read(block) < block.size()) return;
  }
}

void Input::finish() {
  if (seekable_file() != nullptr) return;
  std::string block(Stream::block_bytes, '\0');
  while (content().read(block) == block.size()) report_progress();
}

}  // namespace headrace::io
