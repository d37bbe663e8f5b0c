#include "io/zstd_source.hpp"

#include <algorithm>
#include <new>

#include <zstd.h>
#include <zstd_errors.h>

#include "io/decompressor.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"

namespace headrace::io {
namespace {

class ZstdSource final : public Source {
 public:
  explicit ZstdSource(Stream& compressed)
      : compressed_(compressed), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
    // A window takes memory only as it fills.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

  std::size_t read_some(std::span<char> buffer) override {
    ZSTD_outBuffer output = {buffer.data(), std::min<std::size_t>(buffer.size(), 1 << 20), 0};
    while (output.pos == 0) {
      if (frame_has_ended_ && !is_zstd(compressed_.peek(4))) {
        expect_padding(compressed_, "zstd");
        return 0;
      }
      expand_some(output);
    }
    expanded_bytes_ += static_cast<std::int64_t>(output.pos);
    check_expansion(compressed_.position(), expanded_bytes_);
    return output.pos;
  }

 private:
  void expand_some(ZSTD_outBuffer& output) {
    const std::string_view bytes = compressed_.peek(Stream::block_bytes / 4);
    ZSTD_inBuffer input = {bytes.data(), bytes.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &output, &input);
    compressed_.skip(input.pos);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    const bool has_failed = ZSTD_isError(status) != 0;
    if (has_failed || (status != 0 && bytes.empty() && output.pos == 0))
      refuse("the zstd data is cut short or damaged ({})",
             has_failed ? ZSTD_getErrorName(status) : "unexpected end");
    frame_has_ended_ = status == 0;
  }

  Stream& compressed_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> context_;
  std::int64_t expanded_bytes_ = 0;
  bool frame_has_ended_ = false;
};

}  // namespace

bool is_zstd(std::string_view start) {
  // pzstd starts with a skippable frame, and a seekable file ends with one.
  return start.starts_with("\x28\xb5\x2f\xfd") ||
         (start.size() >= 4 && (start[0] & 0xF0) == 0x50 && start.substr(1).starts_with("\x2a\x4d\x18"));
}

std::unique_ptr<Source> open_zstd(Stream& compressed) { return std::make_unique<ZstdSource>(compressed); }

}  // namespace headrace::io
