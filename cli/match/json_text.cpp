#include "json_text.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

#include "match/syntax/runes.hpp"

namespace headrace::cli {
namespace {

// How many bytes at the front stand for themselves, looked at in eights.
std::size_t plain_length(std::string_view text) {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::size_t length = 0;
  for (std::uint64_t bytes = 0; length + sizeof bytes <= text.size(); length += sizeof bytes) {
    std::memcpy(&bytes, text.data() + length, sizeof bytes);
    // A borrow can set a wrong bit only above a right one.
    const std::uint64_t special =
        (bytes | (bytes - ones * ' ') | ((bytes ^ ones * '"') - ones) | ((bytes ^ ones * '\\') - ones)) &
        ones * 0x80;
    if (special != 0) return length + std::countr_zero(special) / 8;
  }
  const auto is_plain = [](unsigned char byte) {
    return byte >= ' ' && byte < 0x80 && byte != '"' && byte != '\\';
  };
  while (length < text.size() && is_plain(text[length])) ++length;
  return length;
}

}  // namespace

void append_escaped(std::string_view text, fmt::memory_buffer& out) {
  const std::size_t start = out.size();
  out.resize(start + 6 * text.size());
  char* end = out.data() + start;
  const auto put = [&](std::string_view piece) { end += piece.copy(end, piece.size()); };
  while (true) {
    const std::size_t plain = plain_length(text);
    put(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return out.resize(end - out.data());
    const auto byte = static_cast<unsigned char>(text[0]);
    std::size_t length = 1;
    if (byte >= 0x80) {
      std::string_view rest = text;
      const std::optional<match::Rune> rune = match::take_utf8(rest);
      const bool is_valid = rune && (*rune < 0xD800 || *rune > 0xDFFF);
      if (is_valid) length = text.size() - rest.size();
      put(is_valid ? text.substr(0, length) : "\uFFFD");
    } else if (const auto known = std::string_view("\"\\\t\r\n").find(text[0]);
               known != std::string_view::npos) {
      *end++ = '\\';
      *end++ = "\"\\trn"[known];
    } else {
      put("\\u00");
      *end++ = static_cast<char>('0' + byte / 16);
      *end++ = "0123456789abcdef"[byte % 16];
    }
    text.remove_prefix(length);
  }
}

}  // namespace headrace::cli
