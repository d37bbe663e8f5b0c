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

// In plain numbers, since a block's own memory may have no constructors.
template <class Scalar, int Rows, int Columns>
struct SharedMatrix {
  RealOf<Scalar> parts[Rows * Columns * (is_complex_scalar<Scalar> ? 2 : 1)];

  HEADRACE_HD Scalar& operator()(int row, int column) {
    return reinterpret_cast<Scalar*>(parts)[column * Rows + row];
  }
};

template <class Scalar>
struct BlockState {
  // With a row more, so that a row's entries are in different banks.
  SharedMatrix<Scalar, block_side + 1, block_side> entries;
  // The pivot's rows, times its inverse.
  SharedMatrix<Scalar, block_side, 2> multiples;
  // When each was a pivot's, and which were at each turn.
  int row_turns[block_side];
  int column_turns[block_side];
  int rows[block_side];
  int columns[block_side];
  // For each turn, the largest entry on the diagonal and off it, with its place in the low bits.
  int largest[block_side][2];
};

template <class Scalar>
struct EliminateBlocks {
  using Real = RealOf<Scalar>;
  using State = BlockState<Scalar>;
  static constexpr int waiting = block_side;
  // A diagonal entry is taken where it has this share of the largest.
  static constexpr float diagonal_share = 0.5F;
  static constexpr bool is_single = sizeof(Real) == sizeof(float);
  // A pivot below the first is rounding. The second balances the change against the growth that it leaves.
  static constexpr Real noise = is_single ? 1e-6 : 1e-12;
  static constexpr Real replacement = is_single ? 3e-4 : 1e-8;

  Batch batch;
  LevelMemory<Scalar> memory;
  Pivot<Scalar>* pivots;
  Index first;
  Kind kind;
  bool conjugates;

  struct Choice {
    int rows[2];
    int columns[2];
    int size;
  };

  // Its inverse, and for a single pivot zeros beside that.
  struct Inverse {
    Scalar entries[2][2];
  };

  HEADRACE_HD void operator()(Count item, ThreadBlock block, State& state) const {
    const Front front = batch.fronts[item];
    const int side = smaller(block_side, front.pivots - first);
    load(block, state, front, side);
    for (int turn = 0; turn < side;) {
      const Choice choice =
          kind == Kind::cholesky ? Choice{{turn, turn}, {turn, turn}, 1} : choose(block, state, side, turn);
      Pivot<Scalar> found[2];
      const Inverse inverse =
          choice.size == 1 ? invert_one(state, choice, found[0]) : invert_pair(state, choice, found);
      eliminate(block, state, side, turn, choice, inverse);
      for (int i = 0; i < choice.size && block.leads(); ++i) {
        found[i].row_offset = static_cast<std::int8_t>(choice.rows[i] - turn - i);
        pivots[front.first_pivot + first + turn + i] = found[i];
      }
      turn += choice.size;
    }
    store(block, state, front, side);
  }

  HEADRACE_HD void load(ThreadBlock block, State& state, const Front& front, int side) const {
    block.for_each(side * side, [&](int at) {
      const int i = at % side;
      const int j = at / side;
      state.entries(i, j) = i >= j ? memory.factor(front, 0)[first + j][first + i]
                                   : conjugate_if(conjugates, memory.factor(front, 1)[first + i][first + j]);
      if (j > 0) return;
      state.row_turns[i] = state.column_turns[i] = waiting;
      state.largest[i][0] = state.largest[i][1] = -1;
    });
  }

  HEADRACE_HD Choice choose(ThreadBlock block, State& state, int side, int turn) const {
    constexpr int place_bits = 10;
    int own[2] = {-1, -1};
    for (int at = block.lane(); at < side * side; at += block.size()) {
      const int i = at % side;
      const int j = at / side;
      if (state.row_turns[i] != waiting || state.column_turns[j] != waiting || (i < j && kind != Kind::lu))
        continue;
      const std::uint32_t size =
          bits_of_float(static_cast<float>(rough_magnitude(state.entries(i, j)))) & 0x7fffffff;
      const int key = static_cast<int>(size >> place_bits << place_bits) | at;
      own[0] = i == j ? larger(own[0], key) : own[0];
      own[1] = i != j ? larger(own[1], key) : own[1];
    }
    for (int which = 0; which < 2; ++which) {
      if (own[which] >= 0) block.raise(state.largest[turn][which], own[which]);
    }
    block.synchronize();

    const int on = state.largest[turn][0] & ((1 << place_bits) - 1);
    const int off = state.largest[turn][1] & ((1 << place_bits) - 1);
    const auto size_at = [&](int at) { return rough_magnitude(state.entries(at % side, at / side)); };
    const bool has_on = state.largest[turn][0] >= 0;
    if (has_on && (state.largest[turn][1] < 0 ||
                   !(size_at(off) > noise && size_at(on) < diagonal_share * size_at(off))))
      return {{on % side, on % side}, {on % side, on % side}, 1};
    if (kind == Kind::lu) return {{off % side, off % side}, {off / side, off / side}, 1};
    return {{off / side, off % side}, {off / side, off % side}, 2};
  }

  HEADRACE_HD Inverse invert_one(State& state, const Choice& choice, Pivot<Scalar>& pivot) const {
    Scalar value = state.entries(choice.rows[0], choice.columns[0]);
    if (conjugates) value = real_part(value);
    const Real found = kind == Kind::cholesky ? real_part(value) : rough_magnitude(value);
    const Real least = kind == Kind::cholesky ? static_cast<Real>(rounding_shift) : noise;
    const bool is_replaced = !(found >= least);
    // A saddle point's zeros turn negative.
    if (is_replaced) value = kind == Kind::cholesky ? larger(least, rough_magnitude(value)) : -replacement;
    pivot = {value, 0, Scalar(1) / value, 0,    found == found ? static_cast<float>(found) : -1,
             0,     0, is_replaced,       false};
    return {{{pivot.inverse_own, 0}, {0, 0}}};
  }

  HEADRACE_HD Inverse invert_pair(State& state, const Choice& choice, Pivot<Scalar>* pair) const {
    const auto diagonal = [&](int i) {
      return conjugates ? Scalar(real_part(state.entries(i, i))) : state.entries(i, i);
    };
    const Scalar one = diagonal(choice.rows[0]);
    const Scalar two = diagonal(choice.rows[1]);
    const Scalar below = state.entries(choice.rows[1], choice.rows[0]);
    const Scalar above = conjugate_if(conjugates, below);
    const Scalar factor = Scalar(1) / (one * two - below * above);
    const auto found = static_cast<float>(rough_magnitude(below));
    pair[0] = {one, above, two * factor, -above * factor, found, 1, 0, false, false};
    pair[1] = {two, below, one * factor, -below * factor, found, -1, 0, false, false};
    return {
        {{pair[0].inverse_own, pair[0].inverse_coupling}, {pair[1].inverse_coupling, pair[1].inverse_own}}};
  }

  HEADRACE_HD void eliminate(ThreadBlock block, State& state, int side, int turn, const Choice& choice,
                             const Inverse& inverse) const {
    const auto& by = inverse.entries;
    block.for_each(side, [&](int j) {
      const Scalar one = state.entries(choice.rows[0], j);
      const Scalar two = state.entries(choice.rows[1], j);
      state.multiples(j, 0) = by[0][0] * one + by[0][1] * two;
      state.multiples(j, 1) = by[1][0] * one + by[1][1] * two;
    });
    block.for_each(side * side, [&](int at) {
      const int i = at % side;
      const int j = at / side;
      const bool is_pivots =
          i == choice.rows[0] || i == choice.rows[1] || j == choice.columns[0] || j == choice.columns[1];
      if (is_pivots || (state.row_turns[i] != waiting && state.column_turns[j] != waiting)) return;
      state.entries(i, j) -= state.entries(i, choice.columns[0]) * state.multiples(j, 0) +
                             state.entries(i, choice.columns[1]) * state.multiples(j, 1);
    });
    block.for_each(side, [&](int i) {
      const bool is_pivot_row = i == choice.rows[0] || i == choice.rows[1];
      const bool is_pivot_column = i == choice.columns[0] || i == choice.columns[1];
      if (is_pivot_row) {
        state.rows[state.row_turns[i] = turn + (i == choice.rows[0] ? 0 : 1)] = i;
      } else if (state.row_turns[i] == waiting) {
        const Scalar one = state.entries(i, choice.columns[0]);
        const Scalar two = state.entries(i, choice.columns[1]);
        for (int k = 0; k < choice.size; ++k)
          state.entries(i, choice.columns[k]) = -(one * by[0][k] + two * by[1][k]);
      }
      if (is_pivot_column) {
        state.columns[state.column_turns[i] = turn + (i == choice.columns[0] ? 0 : 1)] = i;
      } else if (state.column_turns[i] == waiting) {
        for (int k = 0; k < choice.size; ++k) state.entries(choice.rows[k], i) = -state.multiples(i, k);
      }
    });
  }

  HEADRACE_HD void store(ThreadBlock block, State& state, const Front& front, int side) const {
    Pivot<Scalar>* own = pivots + front.first_pivot + first;
    block.synchronize();
    block.for_each(side * side, [&](int at) {
      const int turn = at % side;
      const int line = at / side;
      const auto entry = [&](int earlier, Scalar stored) {
        return earlier == turn                                                ? Scalar(1)
               : earlier > turn || earlier == turn + own[turn].partner_offset ? Scalar(0)
                                                                              : stored;
      };
      const int of_row = state.row_turns[line];
      const int of_column = state.column_turns[line];
      memory.factor(front, 0)[first + line][first + turn] =
          entry(of_row, state.entries(state.rows[turn], state.columns[of_row]));
      if (kind == Kind::lu)
        memory.factor(front, 1)[first + line][first + turn] =
            entry(of_column, state.entries(state.rows[of_column], state.columns[turn]));
    });
    if (kind != Kind::lu || !block.leads()) return;
    bool flips = false;
    for (int i = 0; i < side; ++i) {
      for (int j = 0; j < i; ++j)
        flips = flips != ((state.rows[j] > state.rows[i]) != (state.columns[j] > state.columns[i]));
    }
    own->flips_sign = flips;
  }
};

}  // namespace headrace::direct::batched
