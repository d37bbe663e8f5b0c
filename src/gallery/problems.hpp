// The gallery's problems. Each row is a function of the side and its own number alone, so any range of rows
// can be built without the others, and by any number of threads.
#pragma once

#include <cstdint>

#include "headrace/csr.hpp"

namespace headrace::gallery {

struct RowRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

// A beam's length over its width.
inline constexpr int beam_slenderness = 16;

// Each returns the rows of `range`, with the column numbers of the whole matrix.
HostCsr poisson2d(std::int64_t side, RowRange range, int threads);
HostCsr poisson3d(std::int64_t side, RowRange range, int threads);
HostCsr diffusion3d(std::int64_t side, RowRange range, int threads);
HostCsr convection3d(std::int64_t side, RowRange range, int threads);
HostCsr elasticity3d(std::int64_t side, RowRange range, int threads);
HostCsr beam3d(std::int64_t side, RowRange range, int threads);

// The entries in the rows before `row`, in closed form, so that cutting a problem costs no pass over it.
std::int64_t square_entries_before(std::int64_t side, std::int64_t row);
std::int64_t cube_entries_before(std::int64_t side, std::int64_t row);
std::int64_t solid_entries_before(std::int64_t side, std::int64_t row);
std::int64_t beam_entries_before(std::int64_t side, std::int64_t row);

}  // namespace headrace::gallery
