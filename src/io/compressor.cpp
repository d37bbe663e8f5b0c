#include "io/compressor.hpp"

#include <algorithm>
#include <array>
#include <new>

#include <archive.h>
#include <archive_entry.h>

namespace headrace::io {
namespace {

struct Filter {
  std::string_view extension;
  int code;
  const char* level;
};

// The digits of a solution are nearly random: higher levels take many times as long to save a few percent.
constexpr std::array filters = {
    Filter{".gz", ARCHIVE_FILTER_GZIP, "1"},
    Filter{".xz", ARCHIVE_FILTER_XZ, "1"},
    Filter{".bz2", ARCHIVE_FILTER_BZIP2, "9"},
    Filter{".zst", ARCHIVE_FILTER_ZSTD, "3"},
};

const Filter* find_filter(std::string_view extension) {
  return std::ranges::find(filters, extension, &Filter::extension);
}

}  // namespace

bool Compressor::knows(std::string_view extension) { return find_filter(extension) != filters.end(); }

Compressor::Compressor(OutputFile& file, std::string_view extension)
    : file_(file), archive_(archive_write_new(), archive_write_free) {
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  if (!archive_ || !entry) throw std::bad_alloc();
  archive* writer = archive_.get();
  const Filter& filter = *find_filter(extension);
  check(archive_write_add_filter(writer, filter.code) == ARCHIVE_OK);
  check(archive_write_set_filter_option(writer, nullptr, "compression-level", filter.level) == ARCHIVE_OK);
  // The same vectors should give the same file.
  if (filter.code == ARCHIVE_FILTER_GZIP)
    archive_write_set_filter_option(writer, nullptr, "timestamp", nullptr);
  archive_write_set_format_raw(writer);
  archive_write_set_bytes_per_block(writer, 0);  // no padding, which is for tapes

  const auto write_block = [](archive* /*writer*/, void* self, const void* block,
                              std::size_t size) -> la_ssize_t {
    return static_cast<Compressor*>(self)->drain({static_cast<const char*>(block), size});
  };
  check(archive_write_open(writer, this, nullptr, write_block, nullptr) == ARCHIVE_OK);
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  check(archive_write_header(writer, entry.get()) == ARCHIVE_OK);
}

// A stream that was not finished must not get the ending that would make it look whole.
Compressor::~Compressor() { is_abandoned_ = true; }

void Compressor::write(std::string_view bytes) {
  while (!bytes.empty()) {
    // The filters count in 32 bits.
    const auto count =
        archive_write_data(archive_.get(), bytes.data(), std::min<std::size_t>(bytes.size(), 1 << 20));
    check(count > 0);
    bytes.remove_prefix(count);
  }
}

void Compressor::finish() { check(archive_write_close(archive_.get()) == ARCHIVE_OK); }

// A failure is kept for check(), and libarchive goes on unaware, so that it can still close in good order.
std::ptrdiff_t Compressor::drain(std::string_view bytes) noexcept {
  try {
    if (!drain_failure_ && !is_abandoned_) file_.write(bytes);
  } catch (...) {
    drain_failure_ = std::current_exception();
  }
  return std::ssize(bytes);
}

void Compressor::check(bool is_ok) const {
  if (drain_failure_) std::rethrow_exception(drain_failure_);
  if (is_ok) return;
  const char* cause = archive_error_string(archive_.get());
  throw IoError(
      fmt::format("{}: cannot compress: {}", file_.name(), cause != nullptr ? cause : "unknown cause"));
}

}  // namespace headrace::io
