// Expands xz, bzip2, zstd, zip and tar with libarchive, in one pass, so that each may come from a pipe.
#pragma once

#include <exception>
#include <memory>

#include "io/stream.hpp"

struct archive;

namespace headrace::io {

enum class ArchiveKind { xz, bzip2, zstd, zip, tar };

// Reads the bytes of the current member. The kinds other than zip and tar have a single one.
class ArchiveSource final : public Source {
 public:
  ArchiveSource(Stream& packed, ArchiveKind kind);

  // Moves to the next member and gives its name, or nothing after the last.
  std::optional<std::string> next_member();

  std::size_t read_some(std::span<char> buffer) override;
  std::optional<std::int64_t> size() const override { return member_size_; }

 private:
  std::ptrdiff_t feed(const void** block) noexcept;
  [[noreturn]] void fail() const;

  Stream& packed_;
  ArchiveKind kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::exception_ptr feed_failure_;  // held here while libarchive's C frames return
  std::optional<std::int64_t> member_size_;
  std::int64_t expanded_bytes_ = 0;
};

}  // namespace headrace::io
