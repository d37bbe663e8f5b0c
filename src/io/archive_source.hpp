// Expands xz, bzip2, zip and tar with libarchive, in one pass, so that each may come from a pipe.
#pragma once

#include <exception>
#include <memory>

#include "io/stream.hpp"

struct archive;

namespace headrace::io {

enum class ArchiveKind { xz, bzip2, zip, tar };

// Reads the bytes of the current member. The kinds other than zip and tar have a single one.
class ArchiveSource final : public Source {
 public:
  ArchiveSource(Stream& packed, ArchiveKind kind);

  // Moves to the next member and gives its name, or nothing after the last.
  std::optional<std::string> next_member();

  // Not a folder, a link or a device.
  bool is_regular_file() const { return is_regular_file_; }

  std::size_t read_some(std::span<char> buffer) override;
  std::optional<std::int64_t> size() const override { return member_size_; }

 private:
  std::ptrdiff_t feed(const void** block) noexcept;
  void expect_end();
  [[noreturn]] void fail() const;

  Stream& packed_;
  ArchiveKind kind_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  std::exception_ptr feed_failure_;  // held here while libarchive's C frames return
  std::optional<std::int64_t> member_size_;
  bool is_regular_file_ = false;
  std::int64_t expanded_bytes_ = 0;
  // Of what libarchive was given, and of that up to the last byte other than zero.
  std::int64_t fed_bytes_ = 0;
  std::int64_t fed_before_padding_ = 0;
};

}  // namespace headrace::io
