// Text read in two phases: a header line by line, then the rest in chunks of whole lines on all threads.
//
// From a regular file, each thread fetches its own chunks. From a pipe or a decompressor, threads take turns
// to fetch, and parse while another does. Either way a chunk is parsed while it is still in cache, and the
// whole text is never in memory.
//
// Several readers of one file each parse a range of its chunks, or take turns at those of a decompressor.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string_view>

#include "io/format_error.hpp"
#include "io/input.hpp"
#include "io/numbers.hpp"

namespace headrace::io {

inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";

struct Chunk {
  std::string_view text;  // whole lines, each with its '\n'
  std::int64_t sequence;  // its place among the chunks
  int worker;

  const char* limit() const { return text.data() + text.size(); }
};

struct ChunkTally {
  std::int64_t lines = 0;
  std::int64_t records = 0;  // the lines that hold data
};

// Calls `parse(at)` at the first mark of each line that has any. It returns whether the line held a record,
// and may move `at` as far as the line's '\n'. An error gets its line within the chunk.
template <class Parse>
ChunkTally parse_lines(const Chunk& chunk, const Parse& parse) {
  ChunkTally tally;
  try {
    for (const char* at = chunk.text.data(); at != chunk.limit(); at = end_of_line(at) + 1) {
      ++tally.lines;
      at = skip_blanks(at);
      if (*at != '\n' && parse(at)) ++tally.records;
    }
  } catch (FormatError& error) {
    error.line = tally.lines;
    throw;
  }
  return tally;
}

class TextReader {
 public:
  explicit TextReader(Input& input);

  // The current line with its '\n', valid until the reader moves on. Empty at the end of the text.
  std::string_view line() const { return line_; }
  std::int64_t line_number() const { return line_number_; }
  void next_line();

  // For a format whose data is read line by line too. It has no limit on lines, and reports progress.
  void next_data_line();

  // False for a last line that the file leaves open.
  bool has_line_break() const { return has_line_break_; }

  // A few lines, from the current one on.
  std::string_view look_ahead(std::size_t bytes = 4096) { return input_.content().peek(bytes); }

  // Parses from the current line to the end, and returns the count of records. It gives up once that passes
  // `max_records`. Of several errors it throws the first in the file. Collective: the count and the
  // errors are those of all readers.
  std::int64_t parse_rest(std::int64_t max_records, const std::function<ChunkTally(const Chunk&)>& parse);

  // After parse_rest, the count of records before a chunk.
  std::int64_t records_before(std::int64_t sequence) const { return records_before_.at(sequence); }

 private:
  void load_line();

  Input& input_;
  char newline_;  // in the file; parsers always see '\n'
  std::string line_;
  std::size_t stored_length_ = 0;  // without a '\n' that the file's last line lacks
  bool has_line_break_ = false;
  std::int64_t line_number_ = 1;
  std::map<std::int64_t, std::int64_t> records_before_;
};

}  // namespace headrace::io
