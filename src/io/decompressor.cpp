#include "io/decompressor.hpp"

#include "io/archive_source.hpp"
#include "io/format_error.hpp"
#include "io/gzip_source.hpp"
#include "io/limits.hpp"
#include "io/zstd_source.hpp"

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
  return std::nullopt;
}

}  // namespace

std::unique_ptr<Source> open_decompressor(Stream& stored, std::string_view start) {
  if (start.starts_with(gzip_magic)) return open_gzip(stored);
  if (is_zstd(start)) return open_zstd(stored);
  const auto kind = compression_of(start);
  if (!kind) return nullptr;
  auto source = std::make_unique<ArchiveSource>(stored, *kind);
  if (!source->next_member()) return std::make_unique<EmptySource>();
  return source;
}

void expect_padding(Stream& stored, std::string_view kind) {
  const std::int64_t end = stored.position();
  for (std::string_view bytes; !(bytes = stored.peek(Stream::block_bytes)).empty();
       stored.skip(bytes.size())) {
    if (bytes.find_first_not_of('\0') != std::string_view::npos ||
        stored.position() - end > max_padding_bytes)
      refuse_trailing_data(kind);
  }
}

void refuse_trailing_data(std::string_view kind) {
  refuse(
      "other data follows the {} data, so the file is damaged, or two files were joined; give each on its "
      "own",
      kind);
}

}  // namespace headrace::io
