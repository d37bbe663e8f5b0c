// What someone probably meant by a name that is mistyped.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace headrace {

// In lower case, without all else.
std::string letters_and_digits(std::string_view text);

// The places of the names that take the fewest slips of the hand to reach, if that is about one in three
// letters at most. Case and punctuation count for nothing, and a word cut short or drawn out for one slip.
std::vector<std::size_t> nearest_names(std::string_view typed, std::span<const std::string> names);

// The end of a message: "; did you mean a, b or c?", or nothing for no names.
std::string did_you_mean(std::span<const std::string> names);
// The same, of the nearest few.
std::string suggest_name(std::string_view typed, std::span<const std::string> names);

}  // namespace headrace
