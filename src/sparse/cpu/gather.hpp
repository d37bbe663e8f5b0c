// For the loops that assemble vectors of x from single loads. Gather instructions are slower than those on
// many CPUs, and wider vectors would spend more on the assembling than they save.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

namespace headrace::cpu {

using Two [[gnu::vector_size(16)]] = double;
using Four [[gnu::vector_size(16)]] = float;

// In one load, since loads are what these loops run out of.
template <class Column>
std::pair<Column, Column> read_pair(const Column* columns) {
  static_assert(std::endian::native == std::endian::little);
  std::conditional_t<sizeof(Column) == 2, std::uint32_t, std::uint64_t> both = 0;
  std::memcpy(&both, columns, sizeof both);
  return {static_cast<Column>(both), static_cast<Column>(both >> 8 * sizeof(Column))};
}

}  // namespace headrace::cpu
