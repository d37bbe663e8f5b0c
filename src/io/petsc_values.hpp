// A PETSc file does not name the type of its values. A complex number in single precision has the size of a
// double, and one in double precision that of a real in quadruple. Only the values can tell them apart.
#pragma once

#include <cstdint>
#include <set>
#include <utility>

#include "headrace/host_array.hpp"

namespace headrace::io {

// A word is 8 bytes of an object's values, as a big-endian number.
class PetscValues {
 public:
  // Only the first few thousand count.
  void look_at(std::int64_t place, std::uint64_t word) {
    if (seen_++ < most_seen) sample(place, word);
  }
  // Of values of one word, and of two. False also where they fit both types, as a single round value with no
  // imaginary part does.
  bool look_complex64() const;
  bool look_complex128() const;

 private:
  static constexpr std::int64_t most_seen = 1 << 16;
  static constexpr std::size_t most_distinct = 1 << 10;

  // Kept out of the reader's loop.
  [[gnu::noinline]] void sample(std::int64_t place, std::uint64_t word);

  std::int64_t seen_ = 0;
  std::uint64_t previous_ = 0;
  std::set<std::uint64_t> words_;
  std::set<std::pair<std::uint64_t, std::uint64_t>> pairs_;
};

// From words that each hold a complex number in single precision, to a double for each part.
HostArray<double> widen_complex64(const HostArray<double>& words);

}  // namespace headrace::io
