// Eliminates one diagonal block of each front, with complete pivoting within it (Bunch and Parlett for a
// symmetric one). No pivot can wait for another block, so one that is too small is replaced, and refinement
// has to mend that.
//
// Nothing is exchanged. The steps of Gauss and Jordan leave X below the pivots and Y beside them, in the
// places that the eliminated entries have freed.
#pragma once

#include "runtime/thread_block.hpp"
#include "solve/direct/batched/levels.hpp"

namespace headrace::direct::batched {

template <class Scalar>
struct EliminateBlocks {
  using Real = RealOf<Scalar>;
  // With a row more, so that a row's entries are in different banks.
  using Block = SharedMatrix<Scalar, block_side + 1, block_side>;
  static constexpr int threads = 256;
  // A diagonal entry is taken where it has this share of the largest.
  static constexpr float diagonal_share = 0.5F;
  static constexpr bool is_single = sizeof(Real) == sizeof(float);
  // A pivot below the first is rounding. The second balances the change against the growth that it leaves.
  static constexpr Real noise = is_single ? 1e-6 : 1e-12;
  static constexpr Real replacement = is_single ? 3e-4 : 1e-8;
  static constexpr int place_bits = 10;

  struct Shared {
    // Each step reads one and writes the other, so it needs a single barrier.
    Block blocks[2];
    // The pivot's at each turn.
    int rows[block_side];
    int columns[block_side];
    // For each turn, the largest entry on the diagonal and off it, with its place in the low bits.
    int largest[block_side + 1][2];
  };

  // Every thread has the same. Each mask has a bit for each row, column or turn.
  struct Progress {
    int side;
    unsigned waiting_rows;
    unsigned waiting_columns;
    unsigned pair_starts = 0;
    int turn = 0;
  };

  template <int Size>
  struct Choice {
    int rows[Size];
    int columns[Size];
    Scalar inverse[Size][Size];
  };

  const Front* fronts;
  LevelMemory<Scalar> memory;
  Index first;
  Kind kind;

  HEADRACE_HD void operator()(Count item, ThreadBlock block, Shared& shared) const {
    const Front front = fronts[item];
    const int side = smaller(block_side, front.pivots - first);
    const unsigned all = ~0U >> (block_side - side);
    const dense::Strided<Scalar> lower = memory.factors.pivot_columns(front, 0).from(first);
    const dense::Strided<Scalar> upper = memory.factors.pivot_columns(front, 1).from(first);
    Pivot<Scalar>* pivots = memory.pivots + front.first_pivot + first;
    Progress progress = {side, all, all};
    block.for_each(2 * (side + 1), [&](int at) { shared.largest[at / 2][at % 2] = -1; });
    fill(block, shared, progress, shared.blocks[0], [&](int i, int j) {
      return i >= j ? lower(first + i, j) : conjugate_if(memory.conjugates, upper(first + j, i));
    });
    int now = 0;
    for (; progress.turn < side; now = 1 - now)
      take_turn(block, shared, progress, shared.blocks[now], shared.blocks[1 - now], pivots + progress.turn);

    Block& entries = shared.blocks[now];
    block.share<threads, block_side * block_side>([&](int at) {
      const int turn = at % block_side;
      const int earlier = at / block_side;
      if (turn >= side || earlier >= side) return;
      const bool is_stored = earlier < turn - 1 || (earlier < turn && !has(progress.pair_starts, earlier));
      const Scalar plain = earlier == turn ? 1 : 0;
      lower(first + turn, shared.rows[earlier]) =
          is_stored ? entries(shared.rows[turn], shared.columns[earlier]) : plain;
      if (kind == Kind::lu)
        upper(first + turn, shared.columns[earlier]) =
            is_stored ? entries(shared.rows[earlier], shared.columns[turn]) : plain;
    });
  }

  HEADRACE_HD static bool has(unsigned mask, int bit) { return (mask >> bit & 1) != 0; }

  // Sets each entry to value(row, column), and finds the largest that are waiting.
  template <class Value>
  HEADRACE_HD void fill(ThreadBlock block, Shared& shared, const Progress& progress, Block& entries,
                        const Value& value) const {
    constexpr int each = block_side * block_side / (is_gpu_code() ? threads : 1);
    const auto place_of = [&](int slot) { return slot * (is_gpu_code() ? threads : 1) + block.lane(); };
    const auto is_inside = [&](int at) {
      return at % block_side < progress.side && at / block_side < progress.side;
    };
    // All are read before any is written, so that the reads overlap.
    Scalar values[each];
    HEADRACE_UNROLL
    for (int slot = 0; slot < each; ++slot) {
      const int at = place_of(slot);
      values[slot] = is_inside(at) ? value(at % block_side, at / block_side) : Scalar(0);
    }
    HEADRACE_UNROLL
    for (int slot = 0; slot < each; ++slot)
      entries(place_of(slot) % block_side, place_of(slot) / block_side) = values[slot];
    if (kind != Kind::cholesky) {
      int on = -1;
      int off = -1;
      HEADRACE_UNROLL
      for (int slot = 0; slot < each; ++slot) {
        const int i = place_of(slot) % block_side;
        const int j = place_of(slot) / block_side;
        const bool waits =
            has(progress.waiting_rows, i) && has(progress.waiting_columns, j) && (i >= j || kind == Kind::lu);
        const std::uint32_t size =
            bits_of_float(static_cast<float>(rough_magnitude(values[slot]))) & 0x7fffffff;
        const int key = waits ? static_cast<int>(size >> place_bits << place_bits) | place_of(slot) : -1;
        on = i == j ? larger(on, key) : on;
        off = i != j ? larger(off, key) : off;
      }
      on = Warp::largest(on);
      off = Warp::largest(off);
      if (Warp::lane() == 0) {
        block.raise(shared.largest[progress.turn][0], on);
        block.raise(shared.largest[progress.turn][1], off);
      }
    }
    block.synchronize();
  }

  HEADRACE_HD void take_turn(ThreadBlock block, Shared& shared, Progress& progress, Block& from, Block& to,
                             Pivot<Scalar>* pivots) const {
    int row = progress.turn;
    int column = progress.turn;
    if (kind != Kind::cholesky) {
      const int on = shared.largest[progress.turn][0];
      const int off = shared.largest[progress.turn][1];
      const bool is_on = on >= 0 && (off < 0 || !(float_of_bits(off) > noise &&
                                                  float_of_bits(on) < diagonal_share * float_of_bits(off)));
      row = (is_on ? on : off) % block_side;
      column = (is_on ? on : off) / block_side % block_side;
    }
    if (row == column || kind == Kind::lu) {
      eliminate(block, shared, progress, from, to, invert_one(block, progress, from, row, column, pivots));
    } else {
      progress.pair_starts |= 1U << progress.turn;
      eliminate(block, shared, progress, from, to, invert_pair(block, progress, from, column, row, pivots));
    }
  }

  // The entries are scaled, so a square stays in range.
  HEADRACE_HD static Scalar inverse_of(Scalar value) {
    if constexpr (is_complex_scalar<Scalar>) {
      return conjugate(value) * (1 / (value.real * value.real + value.imaginary * value.imaginary));
    } else {
      return 1 / value;
    }
  }

  HEADRACE_HD Choice<1> invert_one(ThreadBlock block, const Progress& progress, Block& entries, int row,
                                   int column, Pivot<Scalar>* pivot) const {
    Scalar value = memory.conjugates ? Scalar(real_part(entries(row, column))) : entries(row, column);
    const Real found = kind == Kind::cholesky ? real_part(value) : rough_magnitude(value);
    const Real least = kind == Kind::cholesky ? static_cast<Real>(rounding_shift) : noise;
    const bool is_replaced = !(found >= least);
    // A saddle point's zeros turn negative.
    if (is_replaced) value = kind == Kind::cholesky ? larger(least, rough_magnitude(value)) : -replacement;
    const Scalar inverse = inverse_of(value);
    if (block.lane() == block.size() - 1) {
      const int passed = count_bits(progress.waiting_rows & ((1U << row) - 1)) +
                         count_bits(progress.waiting_columns & ((1U << column) - 1));
      *pivot = {value,
                0,
                inverse,
                0,
                found == found ? static_cast<float>(found) : -1,
                0,
                static_cast<std::int8_t>(row - progress.turn),
                is_replaced,
                passed % 2 == 1};
    }
    return {{row}, {column}, {{inverse}}};
  }

  HEADRACE_HD Choice<2> invert_pair(ThreadBlock block, const Progress& progress, Block& entries, int upper,
                                    int lower, Pivot<Scalar>* pair) const {
    const auto diagonal = [&](int i) {
      return memory.conjugates ? Scalar(real_part(entries(i, i))) : entries(i, i);
    };
    const Scalar one = diagonal(upper);
    const Scalar two = diagonal(lower);
    const Scalar below = entries(lower, upper);
    const Scalar above = conjugate_if(memory.conjugates, below);
    // In two steps, since the determinant's square may be out of range in single precision.
    const Scalar scale = inverse_of(below);
    const Scalar factor = inverse_of(one * scale * two - above) * scale;
    if (block.lane() == block.size() - 1) {
      const auto found = static_cast<float>(rough_magnitude(below));
      pair[0] = {one,
                 above,
                 two * factor,
                 -above * factor,
                 found,
                 1,
                 static_cast<std::int8_t>(upper - progress.turn)};
      pair[1] = {two,
                 below,
                 one * factor,
                 -below * factor,
                 found,
                 -1,
                 static_cast<std::int8_t>(lower - progress.turn - 1)};
    }
    return {
        {upper, lower}, {upper, lower}, {{two * factor, -above * factor}, {-below * factor, one * factor}}};
  }

  template <int Size>
  HEADRACE_HD void eliminate(ThreadBlock block, Shared& shared, Progress& progress, Block& from, Block& to,
                             const Choice<Size>& choice) const {
    constexpr int last = Size - 1;
    const auto& by = choice.inverse;
    for (int k = 0; k < Size; ++k) {
      if (block.leads()) {
        shared.rows[progress.turn] = choice.rows[k];
        shared.columns[progress.turn] = choice.columns[k];
      }
      progress.waiting_rows &= ~(1U << choice.rows[k]);
      progress.waiting_columns &= ~(1U << choice.columns[k]);
      ++progress.turn;
    }
    // A pivot's own row and column take the same step, from zero and with a unit in the pivot's place.
    fill(block, shared, progress, to, [&](int i, int j) {
      const bool is_pivot_row = i == choice.rows[0] || i == choice.rows[last];
      const bool is_pivot_column = j == choice.columns[0] || j == choice.columns[last];
      const Scalar old = from(i, j);
      Scalar value = is_pivot_row || is_pivot_column ? Scalar(0) : old;
      for (int k = 0; k < Size; ++k) {
        Scalar multiple = 0;
        for (int m = 0; m < Size; ++m) {
          const Scalar left = from(i, choice.columns[m]);
          multiple += (is_pivot_row ? Scalar(i == choice.rows[m] ? 1 : 0) : left) * by[m][k];
        }
        const Scalar right = from(choice.rows[k], j);
        value -= multiple * (is_pivot_column ? Scalar(j == choice.columns[k] ? 1 : 0) : right);
      }
      return has(progress.waiting_rows, i) || has(progress.waiting_columns, j) ? value : old;
    });
  }
};

}  // namespace headrace::direct::batched
