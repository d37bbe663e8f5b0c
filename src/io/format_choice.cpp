#include "io/format_choice.hpp"

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "headrace/error.hpp"
#include "headrace/io.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace {
namespace io {
namespace {

struct Word {
  std::string_view name;
  FormatChoice says;
};

constexpr auto words_of_formats = std::to_array<Word>({
    {"dense", FormatChoice{.kind = TableKind::dense}},
    {"triplets", FormatChoice{.kind = TableKind::triplets}},
    {"triplets-0", FormatChoice{.kind = TableKind::triplets, .first_index = 0}},
    {"triplets-1", FormatChoice{.kind = TableKind::triplets, .first_index = 1}},
    {"abaqus", FormatChoice{.kind = TableKind::abaqus}},
    {"heading", FormatChoice{.has_heading = true}},
    {"no-heading", FormatChoice{.has_heading = false}},
    {"labels", FormatChoice{.has_labels = true}},
    {"no-labels", FormatChoice{.has_labels = false}},
    {"decimal-comma", FormatChoice{.has_decimal_comma = true}},
    {"decimal-point", FormatChoice{.has_decimal_comma = false}},
    {"petsc-real", FormatChoice{.is_petsc_complex64 = false}},
    {"petsc-complex64", FormatChoice{.is_petsc_complex64 = true}},
    {"petsc-complex128", FormatChoice{.is_petsc_complex128 = true}},
});

}  // namespace

FormatChoice parse_format(std::string_view words) {
  FormatChoice choice;
  while (!words.empty()) {
    const std::string_view piece = words.substr(0, words.find(','));
    words.remove_prefix(std::min(words.size(), piece.size() + 1));
    const std::string name = lower_case(trim(piece));
    if (name.empty() || name == "auto") continue;
    const auto* word = std::ranges::find(words_of_formats, name, &Word::name);
    if (word == words_of_formats.end())
      throw InputError(
          fmt::format("--format takes {}; got {}", fmt::join(format_names(), ", "), excerpt(name)));
    const auto take = [&](auto place) {
      const auto& said = word->says.*place;
      if (said && choice.*place && said != choice.*place)
        throw InputError(fmt::format("--format {} contradicts a word before it", name));
      if (said) choice.*place = said;
    };
    take(&FormatChoice::kind);
    take(&FormatChoice::first_index);
    for (const auto place :
         {&FormatChoice::has_heading, &FormatChoice::has_labels, &FormatChoice::has_decimal_comma,
          &FormatChoice::is_petsc_complex64, &FormatChoice::is_petsc_complex128})
      take(place);
  }
  return choice;
}

}  // namespace io

std::vector<std::string_view> format_names() {
  std::vector<std::string_view> names(io::words_of_formats.size());
  std::ranges::transform(io::words_of_formats, names.begin(), &io::Word::name);
  return names;
}

}  // namespace headrace
