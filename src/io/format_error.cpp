#include "io/format_error.hpp"

namespace headrace::io {

void admit_complex(bool is_allowed) {
  if (!is_allowed)
    refuse("the values are complex; a program that takes such values sets ReadOptions::allow_complex");
}

std::string FormatError::in_file(std::string_view name) const {
  return fmt::format("{}{}{}: {}", name, member.empty() ? "" : ", member " + member,
                     line > 0 ? fmt::format(", line {}", line) : "", what());
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 64;
  std::string shown = "'";
  for (const unsigned char byte : text.substr(0, longest)) {
    // Escapes also show up a no-break space or a typographic minus, which look like what they are not.
    shown += byte >= ' ' && byte <= '~' ? std::string(1, byte) : fmt::format("\\x{:02x}", byte);
  }
  return shown + (text.size() > longest ? "...'" : "'");
}

}  // namespace headrace::io
