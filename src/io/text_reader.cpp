#include "io/text_reader.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <map>
#include <mutex>

#include "base/format.hpp"
#include "base/tasks.hpp"
#include "io/collectives.hpp"
#include "io/limits.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

// A chunk and the entries parsed from it share a core's second-level cache.
constexpr std::size_t chunk_bytes = 256 << 10;

// How far to look for the end of a line at first.
constexpr std::size_t usual_line_bytes = 256;

void check_line_length(std::size_t bytes) {
  if (bytes > max_line_bytes) {
    refuse("a line is longer than {}; put each entry on a line of its own", format_bytes(max_line_bytes));
  }
}

// What ends a line: '\n', perhaps after CRs, unless the first line ends with CR alone.
char newline_of(std::string_view start) {
  const std::size_t next = start.find_first_not_of('\r', start.find_first_of("\r\n"));
  return next != not_found && start[next] != '\n' ? '\r' : '\n';
}

// The next line with its newline, if it has one.
std::string_view peek_line(Stream& stream, char newline) {
  for (std::size_t length = usual_line_bytes;; length *= 2) {
    const std::string_view text = stream.peek(length);
    if (const std::size_t end = text.find(newline); end != not_found) return text.substr(0, end + 1);
    if (text.size() < length) return text;
    check_line_length(length + 1);
  }
}

// Hands out this reader's chunks from the stream's position on, to any thread.
class ChunkFetcher {
 public:
  ChunkFetcher(Input& input, char newline)
      : file_(input.seekable_file()),
        stream_(input.content()),
        start_(stream_.position()),
        newline_(newline),
        readers_(input.readers()) {
    if (file_ == nullptr) return;
    const std::int64_t chunks = Blocks{file_->size().value_or(0) - start_, chunk_bytes}.count();
    next_sequence_ = share_begin(chunks, readers_.rank, readers_);
    if (input.is_shared()) end_sequence_ = share_begin(chunks, readers_.rank + 1, readers_);
  }

  // Fills in `chunk`, whose text then lies in `buffer`. False at the end. The sequence number is set first,
  // so that a failure has its place in the file too.
  bool fetch(Chunk& chunk, HostArray<char>& buffer) {
    const auto first = file_ != nullptr ? fetch_from_file(chunk, buffer) : fetch_from_stream(chunk, buffer);
    if (!first) return false;
    if (newline_ != '\n') std::ranges::replace(buffer, newline_, '\n');
    if (buffer.size() > *first && buffer.back() != '\n') buffer.push_back('\n');
    chunk.text = {buffer.data() + *first, buffer.size() - *first};
    return true;
  }

 private:
  // Both return where the chunk starts in `buffer`. This one takes the lines that start in a fixed range of
  // bytes, so it reads one byte before the range, and past it to the end of the last line.
  std::optional<std::size_t> fetch_from_file(Chunk& chunk, HostArray<char>& buffer) {
    chunk.sequence = next_sequence_++;
    if (chunk.sequence >= end_sequence_) return std::nullopt;
    const std::size_t lead = chunk.sequence > 0 ? 1 : 0;
    const std::int64_t offset = start_ + chunk.sequence * chunk_bytes - lead;
    const auto extend = [&](std::size_t bytes) {
      const std::size_t held = buffer.size();
      buffer.resize(held + bytes);
      buffer.resize(held + file_->read_at(offset + held, std::span(buffer).subspan(held)));
      return buffer.size() > held;
    };
    const auto find_newline = [&](std::size_t from) {
      return std::string_view(buffer.data(), buffer.size()).find(newline_, from);
    };

    buffer.clear();
    if (!extend(lead + chunk_bytes + usual_line_bytes)) return std::nullopt;
    const std::size_t last_byte = lead + chunk_bytes - 1;
    if (lead > 0 && find_newline(0) >= last_byte) return buffer.size();  // no line starts in the range
    std::size_t end = find_newline(last_byte);
    while (end == not_found && extend(buffer.size())) {
      end = find_newline(last_byte);
      if (buffer.size() > last_byte) check_line_length(std::min(end, buffer.size()) - last_byte);
    }
    if (end != not_found) buffer.resize(end + 1);
    return lead > 0 ? find_newline(0) + 1 : 0;
  }

  std::optional<std::size_t> fetch_from_stream(Chunk& chunk, HostArray<char>& buffer) {
    const std::scoped_lock lock(stream_mutex_);
    do {
      chunk.sequence = next_sequence_++;
      buffer.resize(chunk_bytes);
      buffer.resize(stream_.read(buffer));
      if (buffer.empty()) return std::nullopt;
      const std::string_view rest_of_line = peek_line(stream_, newline_);
      buffer.resize(buffer.size() + rest_of_line.size());
      std::ranges::copy_backward(rest_of_line, buffer.end());
      stream_.skip(rest_of_line.size());
    } while (chunk.sequence % readers_.count != readers_.rank);
    return 0;
  }

  InputFile* file_;
  Stream& stream_;
  std::int64_t start_;
  char newline_;
  const Readers& readers_;
  std::mutex stream_mutex_;
  std::atomic<std::int64_t> next_sequence_ = 0;
  std::int64_t end_sequence_ = std::numeric_limits<std::int64_t>::max();
};

struct ChunkOutcome {
  ChunkTally tally;
  std::exception_ptr failure;
};

using Outcomes = std::map<std::int64_t, ChunkOutcome>;

// Adds the other readers' outcomes. A failure that is not the text's fault is thrown where it happened.
void share_outcomes(Outcomes& outcomes, const Readers& readers) {
  struct Report {
    std::int64_t sequence;
    ChunkTally tally;
    std::int64_t error_line = 0;
    std::size_t error_length = 0;
  };
  std::vector<Report> reports;
  std::vector<char> causes;
  for (const auto& [sequence, outcome] : outcomes) {
    try {
      if (outcome.failure) std::rethrow_exception(outcome.failure);
      reports.push_back({sequence, outcome.tally});
    } catch (const FormatError& error) {
      const std::string_view cause = error.what();
      reports.push_back({sequence, {}, error.line, cause.size()});
      causes.insert(causes.end(), cause.begin(), cause.end());
    }
  }
  causes = gather(readers, causes);
  auto cause = causes.begin();
  for (const Report& report : gather(readers, reports)) {
    ChunkOutcome& outcome = outcomes[report.sequence];
    outcome.tally = report.tally;
    if (report.error_length == 0) continue;
    outcome.failure =
        std::make_exception_ptr(FormatError({cause, cause + report.error_length}, report.error_line));
    cause += report.error_length;
  }
}

// Goes through the outcomes as a serial reader would have met them. Every chunk before a failed one is there.
std::int64_t count_records(const Outcomes& outcomes, std::int64_t first_line, std::int64_t max_records,
                           std::map<std::int64_t, std::int64_t>& records_before) {
  ChunkTally total{.lines = first_line - 1};
  for (const auto& [sequence, outcome] : outcomes) {
    try {
      if (outcome.failure) std::rethrow_exception(outcome.failure);
    } catch (FormatError& error) {
      if (error.line > 0) error.line += total.lines;
      throw;
    }
    records_before[sequence] = total.records;
    total.lines += outcome.tally.lines;
    total.records += outcome.tally.records;
    if (total.records > max_records) break;
  }
  return total.records;
}

}  // namespace

TextReader::TextReader(Input& input)
    : input_(input), newline_(newline_of(input.content().peek(chunk_bytes))) {
  if (input.content().peek(byte_order_mark.size()) == byte_order_mark) {
    input.content().skip(byte_order_mark.size());
  }
  load_line();
}

void TextReader::next_line() {
  input_.content().skip(stored_length_);
  if (++line_number_ > max_header_lines) refuse("there is no data in the first {} lines", max_header_lines);
  load_line();
}

void TextReader::next_data_line() {
  input_.content().skip(stored_length_);
  if (++line_number_ % 4096 == 0) input_.report_progress();
  load_line();
}

void TextReader::load_line() {
  line_ = peek_line(input_.content(), newline_);
  stored_length_ = line_.size();
  has_line_break_ = line_.ends_with(newline_);
  if (!line_.empty() && !line_.ends_with('\n')) line_ += '\n';
  // Lines that end another way would silently be taken as parts of this one.
  if (trim(line_).find(newline_ == '\n' ? '\r' : '\n') != not_found) {
    throw FormatError("some lines end with CR and some with LF; save the file with one kind", line_number_);
  }
}

std::int64_t TextReader::parse_rest(std::int64_t max_records,
                                    const std::function<ChunkTally(const Chunk&)>& parse) {
  ChunkFetcher fetcher(input_, newline_);
  std::mutex outcomes_mutex;
  Outcomes outcomes;
  std::atomic<std::int64_t> records = 0;
  std::atomic<bool> has_failed = false;

  const bool is_short = input_.content().peek(chunk_bytes).size() < chunk_bytes;
  run_tasks(is_short ? 1 : input_.threads(), input_.threads(), [&](std::int64_t /*task*/, int worker) {
    HostArray<char> buffer;
    while (!has_failed && records <= max_records) {
      Chunk chunk{.worker = worker};
      ChunkOutcome outcome;
      try {
        if (!fetcher.fetch(chunk, buffer)) return;
        outcome.tally = parse(chunk);
        records += outcome.tally.records;
        if (worker == 0) input_.report_progress();
      } catch (...) {
        outcome.failure = std::current_exception();
        has_failed = true;
        // Damaged compressed data comes before the nonsense that another reader has parsed from it.
        if (input_.is_shared() && input_.seekable_file() == nullptr && chunk.text.empty()) throw;
      }
      const std::scoped_lock lock(outcomes_mutex);
      outcomes.emplace(chunk.sequence, outcome);
    }
  });
  if (input_.is_shared()) share_outcomes(outcomes, input_.readers());
  return count_records(outcomes, line_number_, max_records, records_before_);
}

}  // namespace headrace::io
