#include "io/gzip_source.hpp"

#include <algorithm>
#include <new>

#define ZLIB_CONST
#include <zlib.h>

#include "io/decompressor.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

class GzipSource final : public Source {
 public:
  explicit GzipSource(Stream& compressed) : compressed_(compressed) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&inflater_, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  }
  ~GzipSource() override { inflateEnd(&inflater_); }

  std::size_t read_some(std::span<char> buffer) override {
    const auto room = static_cast<uInt>(std::min<std::size_t>(buffer.size(), 1 << 20));
    inflater_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    inflater_.avail_out = room;
    while (inflater_.avail_out == room) {
      if (member_has_ended_) {
        // bgzip and cat join several members.
        if (compressed_.peek(gzip_magic.size()) != gzip_magic) {
          expect_padding(compressed_, "gzip");
          return 0;
        }
        inflateReset(&inflater_);
      }
      inflate_some();
    }
    expanded_bytes_ += room - inflater_.avail_out;
    check_expansion(compressed_.position(), expanded_bytes_);
    return room - inflater_.avail_out;
  }

 private:
  void inflate_some() {
    const std::string_view input = compressed_.peek(Stream::block_bytes / 4);
    inflater_.next_in = reinterpret_cast<const Bytef*>(input.data());
    inflater_.avail_in = input.size();
    const int status = inflate(&inflater_, Z_NO_FLUSH);
    compressed_.skip(input.size() - inflater_.avail_in);
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      refuse("the gzip data is cut short or damaged ({})",
             inflater_.msg != nullptr ? inflater_.msg : "unexpected end");
    }
    member_has_ended_ = status == Z_STREAM_END;
  }

  Stream& compressed_;
  z_stream inflater_{};
  std::int64_t expanded_bytes_ = 0;
  bool member_has_ended_ = false;
};

}  // namespace

std::unique_ptr<Source> open_gzip(Stream& compressed) { return std::make_unique<GzipSource>(compressed); }

}  // namespace headrace::io
