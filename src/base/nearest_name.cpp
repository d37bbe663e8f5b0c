#include "base/nearest_name.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace {
namespace {

constexpr std::size_t shortest_stem = 3;
constexpr std::size_t most_suggestions = 3;

// A slip adds, drops or changes a letter, or swaps two neighbours.
std::size_t slips_between(std::string_view a, std::string_view b) {
  std::vector<std::size_t> older(b.size() + 1);
  std::vector<std::size_t> old(b.size() + 1);
  std::vector<std::size_t> slips(b.size() + 1);
  std::iota(slips.begin(), slips.end(), 0);
  for (std::size_t i = 1; i <= a.size(); ++i) {
    older.swap(old);
    old.swap(slips);
    slips[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      slips[j] = std::min({old[j] + 1, slips[j - 1] + 1, old[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        slips[j] = std::min(slips[j], older[j - 2] + 1);
    }
  }
  return slips.back();
}

}  // namespace

std::string letters_and_digits(std::string_view text) {
  std::string plain;
  for (const char mark : text) {
    if (mark >= 'A' && mark <= 'Z') plain += static_cast<char>(mark - 'A' + 'a');
    if ((mark >= 'a' && mark <= 'z') || (mark >= '0' && mark <= '9')) plain += mark;
  }
  return plain;
}

std::vector<std::size_t> nearest_names(std::string_view typed, std::span<const std::string> names) {
  const std::string word = letters_and_digits(typed);
  std::size_t fewest = (word.size() + 1) / 3;
  std::vector<std::size_t> nearest;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const std::string name = letters_and_digits(names[i]);
    const bool shares_stem = std::min(word.size(), name.size()) >= shortest_stem && word != name &&
                             (name.starts_with(word) || word.starts_with(name));
    const std::size_t slips = shares_stem ? 1 : slips_between(word, name);
    if (slips > fewest) continue;
    if (slips < fewest) nearest.clear();
    fewest = slips;
    nearest.push_back(i);
  }
  return nearest;
}

std::string did_you_mean(std::span<const std::string> names) {
  if (names.empty()) return "";
  return fmt::format("; did you mean {}{}{}?", fmt::join(names.first(names.size() - 1), ", "),
                     names.size() > 1 ? " or " : "", names.back());
}

std::string suggest_name(std::string_view typed, std::span<const std::string> names) {
  std::vector<std::string> nearest;
  for (const std::size_t place : nearest_names(typed, names)) {
    if (nearest.size() < most_suggestions) nearest.push_back(names[place]);
  }
  return did_you_mean(nearest);
}

}  // namespace headrace
