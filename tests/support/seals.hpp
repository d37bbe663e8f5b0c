// Give changed bytes of a stored format their checksum, as the docs describe it.
#pragma once

#include <cstring>
#include <string>

#include <fmt/format.h>

#include "runtime/portable.hpp"

namespace headrace::testing {

// Its last 8 bytes are replaced.
inline std::string resealed_rule_set(std::string saved) {
  const std::size_t size = saved.size() - 8;
  std::uint64_t sum = size;
  for (std::size_t at = 0; at < size; at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &saved[at], std::min<std::size_t>(8, size - at));
    sum = scramble(sum ^ word);
  }
  std::memcpy(&saved[size], &sum, 8);
  return saved;
}

// From all lines but the last.
inline std::string sealed_checkpoint(std::string_view lines) {
  std::uint64_t sum = 0;
  for (const unsigned char byte : lines) sum = scramble(sum ^ byte);
  return fmt::format("{}checksum {:016x}\n", lines, sum);
}

}  // namespace headrace::testing
