#include "mesh/base64.hpp"

#include <algorithm>
#include <array>

#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace::mesh {
namespace {

constexpr std::string_view base64_letters =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

// One more than each letter's value.
constexpr auto base64_places = [] {
  std::array<std::uint8_t, 256> places{};
  for (std::size_t i = 0; i < base64_letters.size(); ++i)
    places.at(base64_letters[i]) = static_cast<std::uint8_t>(i + 1);
  places['='] = 1;
  return places;
}();

}  // namespace

std::string to_base64(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size() / 3 * 4 + 4);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    const std::size_t count = std::min<std::size_t>(3, bytes.size() - at);
    unsigned bits = 0;
    for (std::size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < count ? static_cast<std::uint8_t>(bytes[at + i]) : 0);
    for (std::size_t i = 0; i < 4; ++i) text += i <= count ? base64_letters[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

void take_base64(std::string_view& text, std::size_t count, std::string& bytes) {
  unsigned bits = 0;
  int letters = 0;
  int padding = 0;
  for (; bytes.size() < count && !text.empty() && text.front() != '<'; text.remove_prefix(1)) {
    const char letter = text.front();
    if (io::ends_word(letter)) continue;
    const unsigned place = base64_places[static_cast<std::uint8_t>(letter)];
    if (place == 0) io::refuse("{} is no letter of base64", io::excerpt(text.substr(0, 1)));
    bits = bits << 6 | (place - 1);
    padding += letter == '=' ? 1 : 0;
    if (++letters < 4) continue;
    for (int i = 0; i < 3 - padding; ++i) bytes += static_cast<char>(bits >> (16 - 8 * i));
    letters = padding = 0;
  }
}

}  // namespace headrace::mesh
