// What a scan is given, and how that is cut into runs of whole records.
#pragma once

#include <span>
#include <string_view>

#include "match/walk/records.hpp"

namespace headrace::match {

// Lines, which are host memory, or else the records between offsets.
class Input {
 public:
  Input() = default;
  Input(std::string_view lines, LineEnding ending) : text_(lines), ending_(ending) {}
  // There is at least one offset.
  Input(std::string_view bytes, std::span<const Count> offsets)
      : text_(bytes.substr(offsets.front(), offsets.back() - offsets.front())), offsets_(offsets) {}

  bool is_lines() const { return offsets_.empty(); }
  bool empty() const { return is_lines() ? text_.empty() : offsets_.size() == 1; }
  std::string_view text() const { return text_; }
  Count size() const { return std::ssize(text_); }
  std::span<const Count> offsets() const { return offsets_; }
  LineEnding ending() const { return ending_; }

  // These take records off the front, where there are any.
  Input take_one() {
    if (!is_lines()) return take(offsets_[1] - offsets_[0], 1);
    const std::size_t end = text_.find(static_cast<char>(ending_.delimiter));
    return take(end == std::string_view::npos ? text_.size() : end + 1, 0);
  }
  // As many as fit, or one that does not. Lines are limited by their bytes alone.
  Input take_up_to(Count bytes, Count records);

  // What follows `front`, which was taken from a copy of this.
  Input after(const Input& front) const {
    Input rest = *this;
    rest.take(front.text_.data() + front.size() - text_.data(),
              is_lines() ? 0 : &front.offsets_.back() - offsets_.data());
    return rest;
  }

 private:
  Input take(std::size_t bytes, std::size_t records) {
    Input front = *this;
    front.text_ = text_.substr(0, bytes);
    text_.remove_prefix(bytes);
    if (!is_lines()) {
      front.offsets_ = offsets_.first(records + 1);
      offsets_ = offsets_.subspan(records);
    }
    return front;
  }

  std::string_view text_;
  std::span<const Count> offsets_;
  LineEnding ending_;
};

// How much of the text is whole lines.
Count through_last(std::string_view text, char delimiter);

}  // namespace headrace::match
