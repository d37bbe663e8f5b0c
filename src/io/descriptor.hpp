// File descriptors, and the errors of system calls on them.
#pragma once

#include <cerrno>
#include <string_view>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <unistd.h>

#include "headrace/error.hpp"

namespace headrace::io {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (is_open()) close(number_);
  }

  bool is_open() const { return number_ >= 0; }
  int number() const { return number_; }

 private:
  int number_;
};

// Throws InputError where the path is at fault, which the user can mend, and IoError where the machine is.
[[noreturn]] inline void throw_system_error(std::string_view name, std::string_view action,
                                            int code = errno) {
  const auto message = fmt::format("{}: cannot {}: {}", name, action, std::generic_category().message(code));
  for (const int bad_path :
       {ENOENT, ENOTDIR, EISDIR, EACCES, EPERM, EROFS, ELOOP, ENAMETOOLONG, ENXIO, EBADF}) {
    if (code == bad_path) throw InputError(message);
  }
  throw IoError(message);
}

}  // namespace headrace::io
