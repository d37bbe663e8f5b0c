// What the caller is after. A file may hold a whole system, and then its reader picks.
#pragma once

#include "headrace/io.hpp"
#include "io/format_error.hpp"

namespace headrace::io {

enum class Wanted { matrix, right_hand_sides, guess, coordinates };

inline Wanted wanted_for(VectorRole role) {
  if (role == VectorRole::guess) return Wanted::guess;
  return role == VectorRole::coordinates ? Wanted::coordinates : Wanted::right_hand_sides;
}

inline const char* name_of(Wanted wanted) {
  if (wanted == Wanted::matrix) return "matrix";
  if (wanted == Wanted::guess) return "starting guess";
  return wanted == Wanted::coordinates ? "coordinates" : "right-hand side";
}

// Vectors are sometimes saved as a tall matrix. Any other, taken for vectors, would be the system's own.
inline void expect_tall(std::int64_t rows, std::int64_t columns, Wanted wanted) {
  if (rows <= columns) refuse("the file holds a {} x {} matrix and no {}", rows, columns, name_of(wanted));
}

}  // namespace headrace::io
