#include <charconv>
#include <filesystem>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "io/boards.hpp"
#include "io/numbers.hpp"
#include "io/output_file.hpp"

namespace headrace::io {
namespace {

template <class Item>
std::string_view bytes_of(std::span<const Item> items) {
  return {reinterpret_cast<const char*>(items.data()), items.size_bytes()};
}

// The count of boards is known only at the end, and the header's length never changes.
void write_array(const std::string& path, const ProduceBoards& produce) {
  OutputFile file(path);
  std::int64_t boards = 0;
  std::int32_t size = 0;
  const auto header = [&] { return npy_header("<i4", fmt::format("{}, {}", boards, size)); };
  file.write(header());
  file.overwrite_start(header());
  produce([&](const queens::Batch& batch) {
    if (boards > 0 && batch.size != size)
      throw InputError(fmt::format("{}: an array holds boards of one size, and these have {} and {} rows",
                                   path, size, batch.size));
    size = batch.size;
    boards += std::ssize(batch.answers);
    std::size_t written = 0;
    for (std::size_t i = 0; i < batch.answers.size(); ++i) {
      if (batch.answers[i] == queens::Answer::solved) continue;
      file.write(bytes_of(batch.columns.subspan(written * size, (i - written) * size)));
      const std::vector<std::int32_t> row(
          size, batch.answers[i] == queens::Answer::none ? npy_none : npy_not_found);
      file.write(bytes_of<std::int32_t>(row));
      written = i + 1;
    }
    file.write(bytes_of(batch.columns.subspan(written * size)));
  });
  file.overwrite_start(header());
  file.commit();
}

}  // namespace

void write_board_text(const queens::Batch& batch, int threads, const Write& write, char separator) {
  constexpr std::int64_t longest_column = sizeof("999999999");
  const auto format = [&](std::int64_t begin, std::int64_t end, HostArray<char>& text) {
    text.resize((end - begin) * longest_column);
    char* at = text.data();
    for (std::int64_t board = begin / batch.size; board * batch.size < end; ++board) {
      const std::int64_t first = board * batch.size;
      const std::int64_t last = first + batch.size;
      if (batch.answers[board] != queens::Answer::solved) {
        if (first >= begin)
          at =
              fmt::format_to(at, "{}\n", batch.answers[board] == queens::Answer::none ? "none" : "not found");
        continue;
      }
      for (std::int64_t i = std::max(first, begin); i < std::min(last, end); ++i) {
        at = std::to_chars(at, at + longest_column, batch.columns[i]).ptr;
        *at++ = i + 1 == last ? '\n' : separator;
      }
    }
    text.resize(at - text.data());
  };
  write_text(std::ssize(batch.columns), resolve_threads(threads), write, format);
}

void write_boards(const std::string& path, int threads, const ProduceBoards& produce) {
  refuse_other_format(path, {".npy", ".csv", ".tsv"}, "boards", ".npy, .csv and .txt");
  const std::string extension = format_extension(path);
  if (extension != ".npy") {
    return write_file(path, [&](const Write& write) {
      produce([&](const queens::Batch& batch) {
        write_board_text(batch, threads, write, separator_for(extension));
      });
    });
  }
  if (!lower_case(path).ends_with(".npy"))
    throw InputError(
        fmt::format("{}: boards in .npy cannot be compressed as they are written; text can", path));
  write_array(path, produce);
}

}  // namespace headrace::io
