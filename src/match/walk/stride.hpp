// Text is walked eight bytes at a time: a GPU fetches them together, and a walk looks up only between them.
#pragma once

#include <cstdint>
#include <string_view>

#include "match/surroundings.hpp"

namespace headrace::match {

// A GPU may read this far past the end of its text.
inline constexpr Count text_padding = 16;

struct Bytes {
  const std::uint8_t* begin;
  const std::uint8_t* end;

  HEADRACE_HD Count size() const { return end - begin; }
  HEADRACE_HD Side side_before(const std::uint8_t* place) const {
    return place == begin ? Side::edge : side_of(place[-1]);
  }
};

inline Bytes bytes_in(std::string_view text) {
  const auto* begin = reinterpret_cast<const std::uint8_t*>(text.data());
  return {begin, begin + text.size()};
}

// The eight bytes at any place, by aligned loads. It may read up to 7 bytes before them and 7 after.
HEADRACE_HD inline std::uint64_t eight_bytes_at(const std::uint8_t* place) {
  const unsigned skew = reinterpret_cast<std::uintptr_t>(place) % 8;
  const auto* words = reinterpret_cast<const std::uint64_t*>(place - skew);
  return skew == 0 ? words[0] : words[0] >> 8 * skew | words[1] << (64 - 8 * skew);
}

class Stride {
 public:
  static constexpr int most_bytes = 8;

  // Takes its bytes off the front of `rest`, which is not empty.
  HEADRACE_HD explicit Stride(Bytes& rest)
      : size_(static_cast<int>(smaller<Count>(rest.size(), most_bytes))) {
#ifdef __CUDA_ARCH__
    bits_ = eight_bytes_at(rest.begin);
#else
    bytes_ = rest.begin;
#endif
    rest.begin += size_;
  }

  HEADRACE_HD int size() const { return size_; }

  template <class Take>
  HEADRACE_HD void for_each(const Take& take) const {
    // A constant count, which the compilers unroll.
    if (size_ == most_bytes) {
      for (int i = 0; i < most_bytes; ++i) take(byte(i));
    } else {
      for (int i = 0; i < size_; ++i) take(byte(i));
    }
  }

 private:
  HEADRACE_HD unsigned byte(int i) const {
#ifdef __CUDA_ARCH__
    return bits_ >> 8 * i & 0xFF;
#else
    return bytes_[i];
#endif
  }

  union {
    std::uint64_t bits_;
    const std::uint8_t* bytes_;
  };
  int size_;
};

template <class Take>
HEADRACE_HD void for_each_byte(Bytes text, const Take& take) {
  while (text.size() > 0) Stride(text).for_each(take);
}

}  // namespace headrace::match
