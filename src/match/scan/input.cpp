#include "match/scan/input.hpp"

#include <algorithm>
#include <cstring>

namespace headrace::match {

Input Input::take_up_to(Count bytes, Count records) {
  if (is_lines()) {
    const Count whole =
        size() <= bytes ? size() : through_last(text_.substr(0, bytes), static_cast<char>(ending_.delimiter));
    return whole == 0 ? take_one() : take(whole, 0);
  }
  const auto ends = offsets_.subspan(1, std::min(records, std::ssize(offsets_) - 1));
  const Count count = std::max<Count>(1, std::ranges::upper_bound(ends, offsets_[0] + bytes) - ends.begin());
  return take(offsets_[count] - offsets_[0], count);
}

Count through_last(std::string_view text, char delimiter) {
  const auto* last = static_cast<const char*>(memrchr(text.data(), delimiter, text.size()));
  return last == nullptr ? 0 : last + 1 - text.data();
}

}  // namespace headrace::match
