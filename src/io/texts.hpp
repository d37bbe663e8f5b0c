// The texts in a file that is to be searched: the file itself, or each member of a zip or tar archive. They
// are read once, in order, and a pipe's lines are given as they come.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace headrace::io {

struct TextOptions {
  // Then marked UTF-16 is decoded, a byte-order mark is dropped, and lines that end in CR alone end in LF.
  bool is_utf8 = true;
  bool splits_at_nul = false;
  // They share each large read of a plain file.
  int threads = 1;
};

class Text {
 public:
  // Its path within the archive. Empty for the file itself.
  virtual const std::string& member() const = 0;
  // As a Source does.
  virtual std::size_t read_some(std::span<char> buffer) = 0;
  // Its offset, in what has been read.
  virtual std::optional<std::int64_t> first_nul() const = 0;
  // Of the whole file; 0 for a pipe.
  virtual double fraction_read() const = 0;

 protected:
  ~Text() = default;
};

// Throws InputError, with the file's name and the member's, where either is damaged.
void for_each_text(const std::string& path, const TextOptions& options,
                   const std::function<void(Text&)>& visit);

}  // namespace headrace::io
