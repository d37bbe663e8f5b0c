#include "match/stages/line_splitter.hpp"

#include "runtime/parallel.hpp"

namespace headrace::match {
namespace {

// Its count then takes a thirty-second of the text's memory.
constexpr Count tile_bytes = 256;

HEADRACE_HD Bytes tile_of(Bytes text, Count tile) {
  return {text.begin + tile * tile_bytes, text.begin + smaller((tile + 1) * tile_bytes, text.size())};
}

void count_delimiters(Device& device, Bytes text, unsigned delimiter, Count* counts) {
  for_each(device, divide_up(text.size(), tile_bytes), [=] HEADRACE_HD(Count tile) {
    int count = 0;
    for_each_byte(tile_of(text, tile), [&](unsigned byte) { count += byte == delimiter ? 1 : 0; });
    counts[tile] = count;
  });
}

}  // namespace

LineSplitter::LineSplitter(Device& device, Bytes text, char last_byte, int delimiter)
    : device_(device),
      text_(text),
      delimiter_(delimiter),
      delimiters_before_(device, divide_up(text.size(), tile_bytes) + 1) {
  count_delimiters(device, text, delimiter_, delimiters_before_.data());
  count_ = lengths_to_offsets(device, delimiters_before_) +
           (static_cast<unsigned char>(last_byte) != delimiter_ ? 1 : 0);
}

Buffer<Count> LineSplitter::offsets(Count first, Count count) const {
  Buffer<Count> offsets(device_, count + 1);
  const Count tiles = delimiters_before_.size() - 1;
  const Bytes text = text_;
  const unsigned delimiter = delimiter_;
  const Count* before = delimiters_before_.data();
  Count* starts = offsets.data();
  for_each(device_, tiles, [=] HEADRACE_HD(Count tile) {
    // Line i starts after delimiter i, where those count from 1.
    if (tile == 0 && first == 0) starts[0] = 0;
    if (tile == 0 && first + count > before[tiles]) starts[count] = text.size();
    Count line = before[tile] - first;
    if (line >= count || before[tile + 1] < first) return;
    Count offset = tile * tile_bytes;
    for_each_byte(tile_of(text, tile), [&](unsigned byte) {
      ++offset;
      if (byte != delimiter) return;
      ++line;
      if (line >= 0 && line <= count) starts[line] = offset;
    });
  });
  return offsets;
}

}  // namespace headrace::match
