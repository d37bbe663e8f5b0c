// A summary's labelled lines, which a terminal and a page both show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../console.hpp"

namespace headrace::cli {

struct Fact {
  std::string label;
  std::string value;
};
using Facts = std::vector<Fact>;

std::string to_text(const Facts& facts);

// Such as "3.12 TB/s" and "614 ns".
std::string format_quantity(double value, std::string_view unit);
// Such as "16 KiB".
std::string format_binary(double bytes);

}  // namespace headrace::cli
