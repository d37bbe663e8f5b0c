#include "io/unicode_source.hpp"

#include <cerrno>
#include <cstdint>

#include <iconv.h>

#include "io/descriptor.hpp"
#include "io/format_error.hpp"

namespace headrace::io {
namespace {

using namespace std::string_view_literals;

class UnicodeSource final : public Source {
 public:
  UnicodeSource(Stream& encoded, const char* encoding)
      : encoded_(encoded), encoding_(encoding), converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) throw_system_error(encoding, "decode");
  }
  ~UnicodeSource() override { iconv_close(converter_); }

  std::size_t read_some(std::span<char> buffer) override {
    while (ready_.empty()) {
      if (!convert_some()) return 0;
    }
    const std::size_t count = ready_.copy(buffer.data(), buffer.size());
    ready_.remove_prefix(count);
    return count;
  }

 private:
  // False at the end. A fault is thrown after the text before it.
  bool convert_some() {
    const std::size_t held = input_.size();
    input_.resize(held + Stream::block_bytes);
    input_.resize(held + (is_invalid_ ? 0 : encoded_.read_some(std::span(input_).subspan(held))));
    if (input_.empty()) return false;
    if (input_.size() == held)
      refuse("the {} text is cut short or damaged after {} bytes", encoding_, encoded_.position() - held);
    output_.resize(2 * input_.size());
    char* from = input_.data();
    char* to = output_.data();
    std::size_t left = input_.size();
    std::size_t room = output_.size();
    is_invalid_ = iconv(converter_, &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
    input_.erase(0, input_.size() - left);
    ready_ = {output_.data(), to};
    return true;
  }

  Stream& encoded_;
  const char* encoding_;
  iconv_t converter_;
  std::string input_;  // between calls, the start of a character
  std::string output_;
  std::string_view ready_;
  bool is_invalid_ = false;
};

}  // namespace

std::unique_ptr<Source> open_unicode(Stream& encoded) {
  const std::string_view start = encoded.peek_line(4);
  if (start.starts_with("\0\0\xfe\xff"sv) || start.starts_with("\xff\xfe\0\0"sv))
    return std::make_unique<UnicodeSource>(encoded, "UTF-32");
  if (start.starts_with("\xfe\xff") || start.starts_with("\xff\xfe"))
    return std::make_unique<UnicodeSource>(encoded, "UTF-16");
  return nullptr;
}

}  // namespace headrace::io
