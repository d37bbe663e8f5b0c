// After Goto and van de Geijn: both operands are copied into the order in which a kernel reads them, and the
// kernel keeps a tile of the target in registers. The copy of the right one takes in D. A complex product
// runs on the real kernel, as the left operand's real form times the right one's parts.
#include "dense/cpu/product.hpp"

#include <algorithm>
#include <cstring>

#include "base/stop_check.hpp"

namespace headrace::dense {
namespace {

// In real numbers. A strip of the right operand stays in the first-level cache, and a block of the left in
// the second.
constexpr int depth_step = 256;
constexpr int block_bytes = 1536;
// Of one task, which copies its own block of the left operand.
constexpr int task_columns = 768;

template <int VectorBytes, int TileVectors, int TileColumns>
struct Tile {
  static constexpr int vector_bytes = VectorBytes;
  static constexpr int vectors = TileVectors;
  static constexpr int columns = TileColumns;
};

// Each fills all but a few of the registers.
using PlainTile = Tile<16, 3, 4>;
using Avx2Tile = Tile<32, 3, 4>;
using Avx512Tile = Tile<64, 3, 8>;

// Some pivots of an update.
template <class Scalar, class Shape>
struct Step {
  using Real = RealOf<Scalar>;
  using Vector [[gnu::vector_size(Shape::vector_bytes)]] = Real;
  static constexpr int parts = is_complex_scalar<Scalar> ? 2 : 1;
  static constexpr int lanes = Shape::vector_bytes / sizeof(Real);
  static constexpr int tile_reals = Shape::vectors * lanes;
  static constexpr int tile_rows = tile_reals / parts;
  static constexpr int tile_columns = Shape::columns;
  static constexpr int block_rows = block_bytes / sizeof(Scalar);

  const Update<Scalar>& update;
  Index first;
  Index last;
  bool overwrites;
  Real* right;

  int depth() const { return parts * (last - first); }

  void copy_right(Index begin, Index end) const {
    for (Index p = first; p < last; ++p) {
      const Scalar* couplings = update.couplings;
      const bool opens = couplings != nullptr && !(couplings[p] == Scalar(0));
      const bool closes = couplings != nullptr && p > 0 && !(couplings[p - 1] == Scalar(0));
      const Scalar pivot = update.pivots[p][p];
      const Scalar coupling = opens    ? conjugate_if(update.conjugates, couplings[p])
                              : closes ? couplings[p - 1]
                                       : 0;
      const Scalar* own = update.right[p];
      const Scalar* partner = update.right[opens ? p + 1 : closes ? p - 1 : p];
      const auto copy = [&](Index j, Index count) {
        Real* to = right + Count{j - update.first_column} * depth() + (p - first) * parts * tile_columns;
        for (int c = 0; c < count; ++c) {
          Scalar value = pivot * conjugate_if(update.conjugates, own[j + c]);
          if (opens || closes) value += coupling * conjugate_if(update.conjugates, partner[j + c]);
          to[c] = real_part(value);
          if constexpr (parts == 2) to[tile_columns + c] = value.imaginary;
        }
        for (int c = count; c < tile_columns; ++c) to[c] = to[(parts - 1) * tile_columns + c] = 0;
      };
      Index j = begin;
      for (; j + tile_columns <= end; j += tile_columns) copy(j, tile_columns);
      if (j < end) copy(j, end - j);
    }
  }

  void copy_left(Index begin, Index end, Real* left) const {
    for (Index p = first; p < last; ++p) {
      const Scalar* own = update.left[p];
      const auto copy = [&](Index i, Index count) {
        Real* to = left + Count{i - begin} * parts * depth() + (p - first) * parts * tile_reals;
        if (count < tile_rows) std::fill_n(to, parts * tile_reals, 0);
        for (int r = 0; r < count; ++r) {
          to[parts * r] = real_part(own[i + r]);
          if constexpr (parts == 2) {
            to[2 * r + 1] = own[i + r].imaginary;
            to[tile_reals + 2 * r] = -own[i + r].imaginary;
            to[tile_reals + 2 * r + 1] = own[i + r].real;
          }
        }
      };
      Index i = begin;
      for (; i + tile_rows <= end; i += tile_rows) copy(i, tile_rows);
      if (i < end) copy(i, end - i);
    }
  }

  // The rows from i and the columns from j, of which so many exist.
  void multiply_tile(const Real* a, const Real* b, Index i, Index j, Index rows, Index columns) const {
    const bool is_whole = rows >= tile_rows && columns >= tile_columns && i + 1 >= j + tile_columns;
    Real* targets[tile_columns];
    for (int c = 0; c < tile_columns; ++c) {
      targets[c] = reinterpret_cast<Real*>(update.target[j + std::min(c, columns - 1)] + i);
      for (int v = 0; v <= Shape::vectors; ++v) __builtin_prefetch(targets[c] + v * lanes, 1);
    }
    Vector sums[tile_columns][Shape::vectors] = {};
    for (int p = depth(); p > 0; --p, a += tile_reals, b += tile_columns) {
      Vector column[Shape::vectors];
#pragma GCC unroll 4
      for (int v = 0; v < Shape::vectors; ++v) std::memcpy(&column[v], a + v * lanes, sizeof(Vector));
#pragma GCC unroll 8
      for (int c = 0; c < tile_columns; ++c) {
#pragma GCC unroll 4
        for (int v = 0; v < Shape::vectors; ++v) sums[c][v] -= column[v] * b[c];
      }
    }

    Real edge[tile_columns][tile_reals];
#pragma GCC unroll 8
    for (int c = 0; c < tile_columns; ++c) {
#pragma GCC unroll 4
      for (int v = 0; v < Shape::vectors; ++v) {
        Vector value = sums[c][v];
        if (is_whole && !overwrites) {
          Vector old;
          std::memcpy(&old, targets[c] + v * lanes, sizeof old);
          value += old;
        }
        std::memcpy((is_whole ? targets[c] : edge[c]) + v * lanes, &value, sizeof value);
      }
    }
    for (int c = 0; !is_whole && c < std::min(columns, tile_columns); ++c) {
      const int end = parts * std::min(rows, tile_rows);
      for (int r = parts * std::max(j + c - i, 0); r < end; ++r)
        targets[c][r] = overwrites ? edge[c][r] : targets[c][r] + edge[c][r];
    }
  }

  void multiply_block(Index begin, Index first_column, Real* left) const {
    const Index end = std::min<Count>(Count{begin} + block_rows, update.target.rows);
    const Index last_column = std::min({first_column + task_columns, update.last_column, end});
    if (first_column >= last_column) return;
    copy_left(begin, end, left);
    for (Index j = first_column; j < last_column; j += tile_columns) {
      const Real* b = right + Count{j - update.first_column} * depth();
      for (Index i = begin + std::max(j - begin, 0) / tile_rows * tile_rows; i < end; i += tile_rows)
        multiply_tile(left + Count{i - begin} * parts * depth(), b, i, j, end - i, last_column - j);
    }
  }
};

template <class Body>
[[gnu::flatten]] void compiled_for(PlainTile /*shape*/, const Body& body) {
  body();
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target("avx2,fma")]] void compiled_for(Avx2Tile /*shape*/, const Body& body) {
  body();
}

template <class Body>
[[gnu::flatten, gnu::target("avx512f,avx512vl,avx512dq,avx512bw,fma")]] void compiled_for(
    Avx512Tile /*shape*/, const Body& body) {
  body();
}
#endif

template <class Shape, class Scalar>
void subtract_with(const Update<Scalar>& update, Workers workers) {
  using Own = Step<Scalar, Shape>;
  using Real = RealOf<Scalar>;
  const Index columns = update.last_column - update.first_column;
  const Index rows = update.target.rows - update.first_column;
  const Index pivots = update.last_pivot - update.first_pivot;
  if (columns == 0 || (pivots == 0 && !update.overwrites)) return;
  const Count steps = std::max<Count>(divide_up(Count{pivots} * Own::parts, depth_step), 1);
  const Count blocks = divide_up(rows, Own::block_rows);
  const Count stripes = divide_up(columns, task_columns);
  for (Count done = 0; done < steps; ++done) {
    Own step = {update, static_cast<Index>(update.first_pivot + pivots * done / steps),
                static_cast<Index>(update.first_pivot + pivots * (done + 1) / steps),
                update.overwrites && done == 0};
    step.right = workers.own().right.take<Real>(round_up(columns, Shape::columns) * step.depth() + 1);
    workers.share(
        update.first_column, update.last_column, 16 * Shape::columns, step.depth(),
        [&](Index begin, Index end) { compiled_for(Shape(), [&] { step.copy_right(begin, end); }); });
    const double multiplications = static_cast<double>(packed_size(rows, columns)) * (step.last - step.first);
    // The lowest blocks are the widest, so they go first.
    workers.run(
        blocks * stripes, multiplications * Own::parts * Own::parts / 8, [&](Count task, Worker& worker) {
          // A step of a huge front takes seconds, and a small front should not pay for asking.
          if (task % 16 == 15) StopCheck::ask();
          Real* left = worker.left.take<Real>(Count{Own::block_rows} * Own::parts * step.depth() + 1);
          const auto begin =
              static_cast<Index>(update.first_column + (blocks - 1 - task / stripes) * Own::block_rows);
          const auto first_column = static_cast<Index>(update.first_column + task % stripes * task_columns);
          compiled_for(Shape(), [&] { step.multiply_block(begin, first_column, left); });
        });
    workers.own().count(multiplications);
  }
}

}  // namespace

Vectors vectors_of_this_cpu() {
#ifdef __x86_64__
  static const Vectors widest = [] {
    const bool has_avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq") &&
                            __builtin_cpu_supports("avx512bw");
    const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return has_avx512 ? Vectors::avx512 : has_avx2 ? Vectors::avx2 : Vectors::plain;
  }();
  return widest;
#else
  return Vectors::plain;
#endif
}

template <class Scalar>
void subtract_product(const Update<Scalar>& update, Workers workers, [[maybe_unused]] Vectors vectors) {
#ifdef __x86_64__
  if (vectors == Vectors::avx512) return subtract_with<Avx512Tile>(update, workers);
  if (vectors == Vectors::avx2) return subtract_with<Avx2Tile>(update, workers);
#endif
  subtract_with<PlainTile>(update, workers);
}

template void subtract_product(const Update<double>&, Workers, Vectors);
template void subtract_product(const Update<float>&, Workers, Vectors);
template void subtract_product(const Update<ComplexOf<double>>&, Workers, Vectors);
template void subtract_product(const Update<ComplexOf<float>>&, Workers, Vectors);

}  // namespace headrace::dense
