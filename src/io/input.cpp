#include "io/input.hpp"

#include "base/threads.hpp"
#include "io/archive_source.hpp"
#include "io/collectives.hpp"
#include "io/format_error.hpp"
#include "io/gzip_source.hpp"

namespace headrace::io {
namespace {

std::optional<ArchiveKind> compression_of(std::string_view start) {
  if (start.starts_with("\3757zXZ")) return ArchiveKind::xz;
  if (start.starts_with("BZh")) return ArchiveKind::bzip2;
  // pzstd starts with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
    return ArchiveKind::zstd;
  return std::nullopt;
}

// Null for data that is not compressed.
std::unique_ptr<Source> open_decompressor(Stream& stored) {
  const std::string_view start = stored.peek(8);
  if (start.starts_with(gzip_magic)) return open_gzip(stored);
  const auto kind = compression_of(start);
  if (!kind) return nullptr;
  auto source = std::make_unique<ArchiveSource>(stored, *kind);
  if (!source->next_member()) refuse("the file is empty");
  return source;
}

}  // namespace

Input::Input(const std::string& path, const ReadOptions& options, const Readers& readers, int block)
    : options_(options),
      readers_(readers),
      block_(block),
      threads_(resolve_threads(options.threads)),
      file_(path),
      stored_(file_),
      decompressor_(open_decompressor(stored_)) {
  expect_same_file(readers, {file_.size().value_or(0)});
  if (decompressor_) expanded_.emplace(*decompressor_);
}

void Input::report_progress() const {
  // The rest of the work is to put the entries in order.
  constexpr double share_of_reading = 0.8;
  if (options_.progress) options_.progress(share_of_reading * file_.fraction_read());
}

void Input::check_rest() {
  if (!expanded_) return;
  // About a second's work: an error should not wait for the end of a huge file.
  constexpr std::size_t most_bytes = 128 << 20;
  std::string block(Stream::block_bytes, '\0');
  for (std::size_t bytes = 0; bytes < most_bytes; bytes += block.size()) {
    if (expanded_->read(block) < block.size()) return;
  }
}

void Input::finish() {
  if (seekable_file() != nullptr) return;
  std::string block(Stream::block_bytes, '\0');
  while (content().read(block) == block.size()) report_progress();
}

}  // namespace headrace::io
