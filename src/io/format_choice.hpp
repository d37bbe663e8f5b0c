// What the user has said of files that fit two readings. docs/formats.md has the words.
#pragma once

#include <optional>
#include <string_view>

namespace headrace::io {

enum class TableKind { dense, triplets, abaqus };

// Each is empty where nothing was said.
struct FormatChoice {
  std::optional<TableKind> kind;
  std::optional<int> first_index;
  std::optional<bool> has_heading;
  std::optional<bool> has_labels;
  std::optional<bool> has_decimal_comma;
  // Of PETSc's values of 8 bytes, and of those of 16.
  std::optional<bool> is_petsc_complex64;
  std::optional<bool> is_petsc_complex128;
};

// From ReadOptions::format. Throws InputError for an unknown word, and for two that contradict each other.
FormatChoice parse_format(std::string_view words);

}  // namespace headrace::io
