#include "io/input_file.hpp"

#include <algorithm>

#include <fcntl.h>
#include <sys/stat.h>

namespace headrace::io {

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

InputFile::InputFile(const std::string& path)
    : name_(input_name(path)),
      descriptor_(path == "-" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  struct stat status{};
  if (!descriptor_.is_open() || fstat(descriptor_.number(), &status) != 0) throw_system_error(name_, "open");
  // The files of /proc call themselves regular and empty.
  if (S_ISREG(status.st_mode) && status.st_size > 0) {
    start_ = lseek(descriptor_.number(), 0, SEEK_CUR);
    size_ = status.st_size - start_;
  }
}

std::size_t InputFile::read_some(std::span<char> buffer) {
  const auto count = TEMP_FAILURE_RETRY(read(descriptor_.number(), buffer.data(), buffer.size()));
  if (count < 0) throw_system_error(name_, "read");
  bytes_read_ += count;
  return count;
}

std::size_t InputFile::read_at(std::int64_t offset, std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const auto count = TEMP_FAILURE_RETRY(pread(descriptor_.number(), buffer.data() + filled,
                                                buffer.size() - filled, start_ + offset + filled));
    if (count < 0) throw_system_error(name_, "read");
    if (count == 0) break;
    filled += count;
  }
  bytes_read_ += filled;
  return filled;
}

double InputFile::fraction_read() const {
  const std::int64_t total = size_.value_or(0);
  return total > 0 ? std::min(1.0, static_cast<double>(bytes_read_) / static_cast<double>(total)) : 0;
}

}  // namespace headrace::io
