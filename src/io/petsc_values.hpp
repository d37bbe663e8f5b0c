// A PETSc file does not name the type of its values, and a complex number in single precision has the size of
// a double. Only the values themselves can tell the two apart.
#pragma once

#include <cstdint>
#include <set>

namespace headrace::io {

class PetscValues {
 public:
  // The 8 bytes of a value, as a big-endian number. Only the first few thousand count.
  void look_at(std::uint64_t bits) {
    if (seen_++ < most_seen && distinct_.size() < most_distinct) distinct_.insert(bits);
  }
  // False also where they fit both types, as a single round value with no imaginary part does.
  bool look_complex() const;

 private:
  static constexpr std::int64_t most_seen = 1 << 16;
  static constexpr std::size_t most_distinct = 1 << 10;

  std::int64_t seen_ = 0;
  std::set<std::uint64_t> distinct_;
};

// Of a complex value in single precision. Refuses one that has an imaginary part.
double real_part_of(std::uint64_t bits);

}  // namespace headrace::io
