// Records in a device's memory.
#pragma once

#include "match/walk/stride.hpp"

namespace headrace::match {

// What a line ends with that is no part of its record.
struct LineEnding {
  static constexpr int none = -1;
  int delimiter = none;
  bool takes_cr = false;

  static LineEnding of(char delimiter, bool is_utf8) {
    return {static_cast<unsigned char>(delimiter), delimiter == '\n' && is_utf8};
  }

  HEADRACE_HD Bytes record_of(Bytes line) const {
    if (line.size() == 0 || line.end[-1] != delimiter) return line;
    --line.end;
    if (takes_cr && line.size() > 0 && line.end[-1] == '\r') --line.end;
    return line;
  }
};

struct Records {
  const std::uint8_t* text;
  // count + 1 of them. The text starts at the offset `origin`.
  const Count* offsets;
  Count origin;
  Count count;
  LineEnding ending;

  HEADRACE_HD Bytes operator[](Count record) const {
    return ending.record_of({text + (offsets[record] - origin), text + (offsets[record + 1] - origin)});
  }
};

}  // namespace headrace::match
