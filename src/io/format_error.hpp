// What a reader throws at a malformed file. Readers know the cause, and perhaps the line; their caller adds
// the file's name and makes an InputError of it.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

namespace headrace::io {

struct FormatError : std::runtime_error {
  explicit FormatError(const std::string& cause, std::int64_t line_number = 0)
      : std::runtime_error(cause), line(line_number) {}

  // The file's name, the place and the cause.
  std::string in_file(std::string_view name) const;

  std::int64_t line;   // from 1, or 0 for none
  std::string member;  // of an archive, if the error is in one
};

template <class... Args>
[[noreturn, gnu::cold]] void refuse(fmt::format_string<Args...> cause, Args... args) {
  throw FormatError(fmt::format(cause, std::move(args)...));
}

// For a reader that has met complex values, with ReadOptions::allow_complex.
void admit_complex(bool is_allowed);

// A piece of a file, in quotes, made short and safe to print.
std::string excerpt(std::string_view text);

}  // namespace headrace::io
