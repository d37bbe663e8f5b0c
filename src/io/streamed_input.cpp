#include "io/streamed_input.hpp"

#include "base/format.hpp"
#include "headrace/error.hpp"
#include "io/format_error.hpp"

namespace headrace::io {

template <class Work>
auto StreamedInput::naming_faults(const Work& work) const try {
  return work();
} catch (const FormatError& error) {
  throw InputError(fmt::format("{}: {}", name_, error.what()));
}

StreamedInput::StreamedInput(const std::string& path, bool keeps_bytes)
    : name_(input_name(path)), file_(path), unwrapped_(file_) {
  naming_faults([&] {
    unwrapped_.decompress();
    if (!keeps_bytes) unwrapped_.decode_unicode();
  });
}

std::string_view StreamedInput::start() {
  constexpr std::size_t longest_magic = 10;
  return naming_faults([&] { return content().peek_line(longest_magic); });
}

std::string StreamedInput::read(std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(naming_faults([&] { return content().read(bytes); }));
  return bytes;
}

std::string StreamedInput::read_all(std::int64_t most_bytes) {
  std::string all;
  for (std::string block; !(block = read(Stream::block_bytes)).empty();) {
    if (std::ssize(all.append(block)) > most_bytes)
      throw InputError(fmt::format("{}: it is larger than the {} that the memory allows", name_,
                                   format_bytes(most_bytes)));
  }
  return all;
}

}  // namespace headrace::io
