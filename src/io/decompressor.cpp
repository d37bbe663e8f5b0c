#include "io/decompressor.hpp"

#include "io/archive_source.hpp"
#include "io/gzip_source.hpp"

namespace headrace::io {
namespace {

struct EmptySource final : Source {
  std::size_t read_some(std::span<char> /*buffer*/) override { return 0; }
};

std::optional<ArchiveKind> compression_of(std::string_view start) {
  if (start.starts_with("\3757zXZ")) return ArchiveKind::xz;
  // Text can start with these letters too, so the first byte of a block or of the end must follow the level.
  if (start.starts_with("BZh") && start.size() > 4 && (start[4] == '1' || start[4] == '\x17'))
    return ArchiveKind::bzip2;
  // pzstd starts with a skippable frame.
  if (start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x50\x2a\x4d\x18"))
    return ArchiveKind::zstd;
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Source> open_decompressor(Stream& stored, std::string_view start) {
  if (start.starts_with(gzip_magic)) return open_gzip(stored);
  const auto kind = compression_of(start);
  if (!kind) return nullptr;
  auto source = std::make_unique<ArchiveSource>(stored, *kind);
  if (!source->next_member()) return std::make_unique<EmptySource>();
  return source;
}

}  // namespace headrace::io
