#pragma once

#include <string>
#include <string_view>

namespace headrace::mesh {

std::string to_base64(std::string_view bytes);

// Moves groups of four letters from `text` into `bytes`, until those are `count` or the text ends. VTK pads
// in the middle, so any group may be short. Throws io::FormatError.
void take_base64(std::string_view& text, std::size_t count, std::string& bytes);

}  // namespace headrace::mesh
