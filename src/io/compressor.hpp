// Compresses with libarchive on the way to an output file.
#pragma once

#include <exception>
#include <memory>
#include <string_view>

#include "io/output_file.hpp"

struct archive;

namespace headrace::io {

class Compressor {
 public:
  // Whether an extension such as ".gz" asks for compression.
  static bool knows(std::string_view extension);

  Compressor(OutputFile& file, std::string_view extension);
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  ~Compressor();

  void write(std::string_view bytes);
  void finish();

 private:
  std::ptrdiff_t drain(std::string_view bytes) noexcept;
  void check(bool is_ok) const;

  OutputFile& file_;
  std::exception_ptr drain_failure_;  // held here while libarchive's C frames return
  bool is_abandoned_ = false;
  std::unique_ptr<archive, int (*)(archive*)> archive_;  // last, because freeing it drains once more
};

}  // namespace headrace::io
