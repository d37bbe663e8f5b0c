// Numbers that Fortran wrote in fields of a fixed width, which touch where a number fills its own.
//
// Programs in other languages often miss the width that they declare, or start a line early. So a line whose
// words are whole fields is split at its blanks, and only any other by columns; where both work they agree.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "io/text_reader.hpp"

namespace headrace::io {

struct FortranFormat {
  std::string text;
  bool is_integer = false;
  int indent = 0;  // before a line's first field
  int width = 0;
  int decimals = 0;
  int scale = 0;  // the k of kP
};

// One repeated field, such as (16I5), (1P,3D24.15) or (4(1X,ES19.12)).
FortranFormat parse_fortran_format(std::string_view text);

// Gives `take` the next `count` numbers, which start on the current line and must end with one. Leaves `text`
// at the line after that. `what` names them in errors, which get their line, those of `take` too.
void read_fortran_fields(TextReader& text, const FortranFormat& format, std::int64_t count, const char* what,
                         const std::function<void(std::int64_t place, double number)>& take);

}  // namespace headrace::io
