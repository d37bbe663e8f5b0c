#include "io/archive_source.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <new>

#include <archive.h>
#include <archive_entry.h>

#include "io/decompressor.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

struct Codec {
  const char* name;
  int (*enable)(archive*);
};

// In the order of ArchiveKind.
constexpr std::array codecs = {
    Codec{"xz", archive_read_support_filter_xz},
    Codec{"bzip2", archive_read_support_filter_bzip2},
    Codec{"zip", archive_read_support_format_zip_streamable},
    Codec{"tar", archive_read_support_format_tar},
};

}  // namespace

ArchiveSource::ArchiveSource(Stream& packed, ArchiveKind kind)
    : packed_(packed), kind_(kind), archive_(archive_read_new(), archive_read_free) {
  if (!archive_) throw std::bad_alloc();
  codecs[static_cast<int>(kind)].enable(archive_.get());
  const bool is_filter = kind != ArchiveKind::zip && kind != ArchiveKind::tar;
  if (is_filter) {
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
  }
  const auto read_block = [](archive* /*archive*/, void* self, const void** block) -> la_ssize_t {
    return static_cast<ArchiveSource*>(self)->feed(block);
  };
  if (archive_read_open(archive_.get(), this, nullptr, read_block, nullptr) != ARCHIVE_OK) fail();
  // Data too short for the filter to know would pass through it unchanged.
  if (is_filter && archive_filter_code(archive_.get(), 0) == ARCHIVE_FILTER_NONE) fail();
}

std::optional<std::string> ArchiveSource::next_member() {
  archive_entry* entry = nullptr;
  // libarchive gives names in the locale's encoding, and none that the C locale's ASCII cannot hold.
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  const int status = archive_read_next_header(archive_.get(), &entry);
  uselocale(previous);
  if (status == ARCHIVE_EOF) {
    // A zip file's directory is left unread.
    if (kind_ != ArchiveKind::zip) expect_end();
    return std::nullopt;
  }
  if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
  is_regular_file_ = archive_entry_filetype(entry) == AE_IFREG;
  member_size_.reset();
  // A zip file that was written to a pipe gives 0 here, and the real size after the data.
  if (archive_entry_size(entry) > 0) member_size_ = archive_entry_size(entry);
  const char* name = archive_entry_pathname(entry);
  return name != nullptr ? name : "";
}

std::size_t ArchiveSource::read_some(std::span<char> buffer) {
  const auto count =
      archive_read_data(archive_.get(), buffer.data(), std::min<std::size_t>(buffer.size(), 1 << 20));
  if (count < 0) fail();
  if (count == 0 && kind_ == ArchiveKind::bzip2) expect_end();
  expanded_bytes_ += count;
  check_expansion(packed_.position(), expanded_bytes_);
  return count;
}

std::ptrdiff_t ArchiveSource::feed(const void** block) noexcept {
  try {
    const std::string_view bytes = packed_.peek(Stream::block_bytes);
    packed_.skip(bytes.size());
    if (const std::size_t last = bytes.find_last_not_of('\0'); last != std::string_view::npos)
      fed_before_padding_ = fed_bytes_ + static_cast<std::int64_t>(last) + 1;
    fed_bytes_ += std::ssize(bytes);
    *block = bytes.data();
    return std::ssize(bytes);
  } catch (...) {
    feed_failure_ = std::current_exception();
    return ARCHIVE_FATAL;
  }
}

// libarchive stops in silence at whatever follows bzip2 or tar.
void ArchiveSource::expect_end() {
  const char* name = codecs[static_cast<int>(kind_)].name;
  if (archive_filter_bytes(archive_.get(), -1) < fed_before_padding_) refuse_trailing_data(name);
  expect_padding(packed_, name);
}

void ArchiveSource::fail() const {
  if (feed_failure_) std::rethrow_exception(feed_failure_);
  if (archive_errno(archive_.get()) == ENOMEM) throw std::bad_alloc();
  const char* detail = archive_error_string(archive_.get());
  const std::string_view cause = detail != nullptr ? detail : "unexpected end";
  refuse("the {} data is cut short or damaged ({})", codecs[static_cast<int>(kind_)].name,
         cause.substr(0, cause.find('\n')));
}

}  // namespace headrace::io
