#include "io/streamed_input.hpp"

#include <vector>

#include "base/format.hpp"
#include "base/tasks.hpp"
#include "headrace/error.hpp"
#include "io/decompressor.hpp"
#include "io/format_error.hpp"

namespace headrace::io {

template <class Work>
auto StreamedInput::naming_faults(const Work& work) const try {
  return work();
} catch (const FormatError& error) {
  throw InputError(fmt::format("{}: {}", name_, error.what()));
}

StreamedInput::StreamedInput(const std::string& path, int threads)
    : name_(input_name(path)), threads_(threads), file_(path), stored_(file_) {
  decompressor_ = naming_faults([&] { return open_decompressor(stored_, start()); });
  if (decompressor_) expanded_.emplace(*decompressor_);
}

std::string_view StreamedInput::start() {
  return naming_faults([&] { return content().peek_line(bytes_that_tell_compression); });
}

std::size_t StreamedInput::read_some(std::span<char> buffer) {
  if (threads_ > 1 && file_.size() && !expanded_) return read_together(buffer);
  return naming_faults([&] { return content().read_some(buffer); });
}

std::size_t StreamedInput::read_together(std::span<char> buffer) {
  const Blocks blocks = {.size = std::ssize(buffer), .length = 1 << 20};
  const std::int64_t offset = stored_.position() + bytes_read_together_;
  std::vector<std::int64_t> ends(blocks.count());
  run_blocks(blocks, threads_, [&](std::int64_t begin, std::int64_t end) {
    ends[begin / blocks.length] = begin + file_.read_at(offset + begin, buffer.subspan(begin, end - begin));
  });
  // Up to the first short block, even if the file has grown since.
  std::int64_t block = 0;
  while (block + 1 < blocks.count() && ends[block] == blocks.end(block)) ++block;
  bytes_read_together_ += ends[block];
  return ends[block];
}

std::string StreamedInput::read_all(std::int64_t most_bytes) {
  std::string all;
  std::string block(Stream::block_bytes, '\0');
  while (const std::size_t count = read_some(block)) {
    if (std::ssize(all.append(block, 0, count)) > most_bytes)
      throw InputError(fmt::format("{}: it is larger than the {} that the memory allows", name_,
                                   format_bytes(most_bytes)));
  }
  return all;
}

}  // namespace headrace::io
