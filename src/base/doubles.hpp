// Arrays of real and of complex numbers are both held as doubles.
#pragma once

namespace headrace {

constexpr int doubles_per_number(bool is_complex) { return is_complex ? 2 : 1; }

}  // namespace headrace
