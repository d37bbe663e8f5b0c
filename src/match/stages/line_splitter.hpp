// Finds the lines of a text on its device.
#pragma once

#include "match/walk/stride.hpp"
#include "runtime/buffer.hpp"

namespace headrace::match {

class LineSplitter {
 public:
  // The text is not empty, and ends in `last_byte`.
  LineSplitter(Device& device, Bytes text, char last_byte, int delimiter);

  Count count() const { return count_; }
  // Where these lines start, and where the last of them ends.
  Buffer<Count> offsets(Count first, Count count) const;

 private:
  Device& device_;
  Bytes text_;
  unsigned delimiter_;
  // How many delimiters lie before each tile of the text.
  Buffer<Count> delimiters_before_;
  Count count_;
};

}  // namespace headrace::match
