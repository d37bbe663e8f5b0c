// Small products in the registers of one warp, in double precision. A GPU spreads each matrix over the warp's
// threads as its matrix units take it. On the CPU one thread holds all of it.
#pragma once

#include "runtime/complex.hpp"
#include "runtime/thread_block.hpp"

namespace headrace::dense {

// The sides of the unit's product.
inline constexpr int unit_rows = 16;
inline constexpr int unit_columns = 8;
inline constexpr int unit_depth = 8;

// The threads of a warp form eight groups of four.
HEADRACE_HD inline int lane_group() { return Warp::lane() / 4; }
HEADRACE_HD inline int lane_in_group() { return Warp::lane() % 4; }

template <class Wide, int Rows, int Depth>
struct LeftTile {
  static constexpr int slots = Rows * Depth / (is_gpu_code() ? warp_threads : 1);
  Wide held[slots];

  // From entry(row, k).
  template <class Entry>
  HEADRACE_HD void load(const Entry& entry) {
    HEADRACE_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      held[slot] = is_gpu_code()
                       ? entry(slot / 4 % (Rows / unit_rows) * unit_rows + slot % 2 * 8 + lane_group(),
                               slot / (Rows / 4) * unit_depth + slot / 2 % 2 * 4 + lane_in_group())
                       : entry(slot % Rows, slot / Rows);
    }
  }
};

// With one column, or a multiple of the unit's.
template <class Wide, int Depth, int Columns>
struct RightTile {
  static constexpr int units_across = divide_up(Columns, unit_columns);
  static constexpr int slots = is_gpu_code() ? Depth / 4 * units_across : Depth * Columns;
  Wide held[slots];

  // From entry(k, column).
  template <class Entry>
  HEADRACE_HD void load(const Entry& entry) {
    HEADRACE_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      held[slot] = is_gpu_code()
                       ? entry(slot / (2 * units_across) * unit_depth + slot % 2 * 4 + lane_in_group(),
                               Columns == 1 ? 0 : slot / 2 % units_across * unit_columns + lane_group())
                       : entry(slot % Depth, slot / Depth);
    }
  }
};

#ifdef __CUDA_ARCH__
// One unit's product, on this thread's share of each matrix.
__device__ __forceinline__ void add_unit_product(double& c0, double& c1, double& c2, double& c3,
                                                 const double (&a)[4], const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c0), "+d"(c1), "+d"(c2), "+d"(c3)
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
  const auto add_quarter = [](double& even, double& odd, double left, double right) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(even), "+d"(odd)
        : "d"(left), "d"(right));
#else
    HEADRACE_KEEP_ROLLED
    for (int k = 0; k < 4; ++k) {
      const double factor = __shfl_sync(gpu::whole_warp, left, 4 * lane_group() + k);
      even += factor * __shfl_sync(gpu::whole_warp, right, 8 * lane_in_group() + k);
      odd += factor * __shfl_sync(gpu::whole_warp, right, 8 * lane_in_group() + 4 + k);
    }
#endif
  };
  add_quarter(c0, c1, a[0], b[0]);
  add_quarter(c2, c3, a[1], b[0]);
  add_quarter(c0, c1, a[2], b[1]);
  add_quarter(c2, c3, a[3], b[1]);
#endif
}

__device__ __forceinline__ void add_unit_product(double* c, const double* a, const double* b) {
  add_unit_product(c[0], c[1], c[2], c[3], {a[0], a[1], a[2], a[3]}, {b[0], b[1]});
}

__device__ __forceinline__ void add_unit_product(Complex* c, const Complex* a, const Complex* b) {
  const double real[4] = {a[0].real, a[1].real, a[2].real, a[3].real};
  const double imaginary[4] = {a[0].imaginary, a[1].imaginary, a[2].imaginary, a[3].imaginary};
  const auto add_to = [&](double Complex::* part, const double (&left)[4], double b0, double b1) {
    add_unit_product(c[0].*part, c[1].*part, c[2].*part, c[3].*part, left, {b0, b1});
  };
  add_to(&Complex::real, real, b[0].real, b[1].real);
  add_to(&Complex::imaginary, real, b[0].imaginary, b[1].imaginary);
  add_to(&Complex::real, imaginary, -b[0].imaginary, -b[1].imaginary);
  add_to(&Complex::imaginary, imaginary, b[0].real, b[1].real);
}
#endif

HEADRACE_HD inline double sum_in_group(double value) {
#ifdef __CUDA_ARCH__
  value += __shfl_xor_sync(gpu::whole_warp, value, 1);
  value += __shfl_xor_sync(gpu::whole_warp, value, 2);
#endif
  return value;
}
HEADRACE_HD inline Complex sum_in_group(Complex value) {
  return {sum_in_group(value.real), sum_in_group(value.imaginary)};
}

// It starts at zero. A single column is summed without the matrix units, by each thread for its own share.
template <class Wide, int Rows, int Columns>
struct SumTile {
  static constexpr int slots = !is_gpu_code() ? Rows * Columns
                               : Columns == 1 ? Rows / 8
                                              : Rows * Columns / warp_threads;
  Wide held[slots] = {};

  template <int Depth>
  HEADRACE_HD void add(const LeftTile<Wide, Rows, Depth>& left,
                       const RightTile<Wide, Depth, Columns>& right) {
#ifdef __CUDA_ARCH__
    constexpr int down = Rows / unit_rows;
    constexpr int across = Columns / unit_columns;
    if constexpr (Columns == 1) {
      HEADRACE_UNROLL
      for (int slot = 0; slot < left.slots; ++slot)
        held[slot / 4 % down * 2 + slot % 2] +=
            left.held[slot] * right.held[slot / (4 * down) * 2 + slot / 2 % 2];
    } else {
      HEADRACE_UNROLL
      for (int unit = 0; unit < Depth / unit_depth * down * across; ++unit) {
        const int step = unit / (down * across);
        add_unit_product(held + 4 * (unit % (down * across)), left.held + 4 * (step * down + unit % down),
                         right.held + 2 * (step * across + unit / down % across));
      }
    }
#else
    for (int at = 0; at < Depth * Columns; ++at) {
      for (int row = 0; row < Rows; ++row)
        held[at / Depth * Rows + row] += left.held[at % Depth * Rows + row] * right.held[at];
    }
#endif
  }

  HEADRACE_HD static int row_of(int slot) {
    return is_gpu_code() ? slot / 4 % (Rows / unit_rows) * unit_rows + slot / 2 % 2 * 8 + lane_group()
                         : slot % Rows;
  }
  HEADRACE_HD static int column_of(int slot) {
    return is_gpu_code() ? slot / (Rows / 4) * unit_columns + 2 * lane_in_group() + slot % 2 : slot / Rows;
  }

  // Calls body(row, column, sum) once for each.
  template <class Body>
  HEADRACE_HD void visit(const Body& body) const {
    if constexpr (Columns == 1 && is_gpu_code()) {
      static_assert(slots == 4);
      Wide own = 0;
      HEADRACE_UNROLL
      for (int slot = 0; slot < slots; ++slot) {
        const Wide sum = sum_in_group(held[slot]);
        own = lane_in_group() == slot ? sum : own;
      }
      body(8 * lane_in_group() + lane_group(), 0, own);
    } else {
      HEADRACE_UNROLL
      for (int slot = 0; slot < slots; ++slot) body(row_of(slot), column_of(slot), held[slot]);
    }
  }

  // Replaces each by body(row, column, sum).
  template <class Body>
  HEADRACE_HD void transform(const Body& body) {
    static_assert(Columns > 1);
    HEADRACE_UNROLL
    for (int slot = 0; slot < slots; ++slot) held[slot] = body(row_of(slot), column_of(slot), held[slot]);
  }
};

}  // namespace headrace::dense
