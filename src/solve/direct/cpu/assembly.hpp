// Sums a front from the matrix's entries and what its children have left.
#pragma once

#include <array>

#include "dense/cpu/workers.hpp"
#include "solve/direct/cpu/front.hpp"

namespace headrace::direct {

template <class Scalar>
class Assembly {
 public:
  // The front has its memory, and the numbers of its own pivots.
  Assembly(const Factoring& factoring, Index index, Front<Scalar>& front, dense::Workers workers)
      : factoring_(factoring),
        tree_(factoring.symbolic.tree),
        index_(index),
        front_(front),
        own_(tree_.pivots(index)),
        workers_(workers) {}

  // Starts the candidates' lines from the matrix. `places` has room for a number for each of its rows.
  void add_entries(Index* places) const {
    const Index first = tree_.first_pivots[index_];
    const Index* boundary = factoring_.symbolic.boundaries.data() + tree_.boundary_starts[index_];
    for (Index i = 0; i < own_; ++i) places[first + i] = i;
    for (Index i = front_.candidates; i < front_.size; ++i) places[boundary[i - front_.candidates]] = i;
    const ScaledMatrix& a = factoring_.matrix;
    const bool conjugates = factoring_.is_hermitian && front_.is_symmetric();
    workers_.share(0, front_.candidates, shared_columns, front_.size / 4.0, [&](Index begin, Index end) {
      for (int half = 0; half < front_.halves(); ++half)
        std::fill(front_.half(half)[begin] + begin, front_.half(half)[end - 1] + front_.size, Scalar(0));
      for (Index j = begin; j < std::min(end, own_); ++j) {
        Scalar* lower = front_.half(0)[j];
        Scalar* upper = front_.half(1)[j];
        // A symmetric matrix's row stands for its column.
        a.visit<Scalar>(front_.is_symmetric(), first + j, first + j, 0, 1,
                        [&](Index i, Scalar value) { lower[places[i]] = conjugate_if(conjugates, value); });
        if (!front_.is_symmetric())
          a.visit<Scalar>(true, first + j, first + j + 1, 0, 1,
                          [&](Index i, Scalar value) { upper[places[i]] = value; });
        lower[j] = a.shifted(first + j, lower[j], factoring_.remedy.shift);
      }
    });
  }

  // The child's delayed candidates become this front's, from `first` on.
  void add_delayed(Index child_index, const Front<Scalar>& child, Index first) const {
    const Index* places = places_of(child_index);
    const bool conjugates = factoring_.is_hermitian && front_.is_symmetric();
    for (Index j = child.eliminated; j < child.candidates; ++j) {
      const Index column = first + j - child.eliminated;
      front_.rows[column] = child.rows[j];
      front_.columns[column] = child.columns[j];
      for (int half = 0; half < front_.halves(); ++half) {
        const Scalar* from = child.half(half)[j];
        Scalar* to = front_.half(half)[column];
        std::copy(from + j, from + child.candidates, to + column);
        for (Index i = child.candidates; i < child.size; ++i) {
          const Index place = places[i - child.candidates];
          if (place < own_) {
            front_.half(1 - half)[place][column] = conjugate_if(conjugates, from[i]);
          } else {
            to[place + front_.candidates - own_] = from[i];
          }
        }
      }
    }
  }

  // A child's contribution goes to the candidates' lines before they are eliminated, and to this front's own
  // after.
  void add_to_candidates(Index child_index, Scalar* from) const {
    add_contribution(child_index, from, 0, first_past_pivots(child_index), {front_.half(0), front_.half(1)});
  }
  void add_to_boundary(Index child_index, Scalar* from, Scalar* contribution) const {
    add_contribution(child_index, from, first_past_pivots(child_index), tree_.boundary(child_index),
                     {contribution_half(front_, contribution, 0),
                      contribution_half(front_, contribution, front_.halves() - 1)});
  }

 private:
  static constexpr Index shared_columns = 32;
  static constexpr Index long_run = 12;

  const Index* places_of(Index child) const {
    return factoring_.symbolic.places.data() + tree_.boundary_starts[child];
  }

  Index first_past_pivots(Index child) const {
    const Index* places = places_of(child);
    return static_cast<Index>(std::lower_bound(places, places + tree_.boundary(child), own_) - places);
  }

  void add_contribution(Index child_index, Scalar* from, Index first, Index last,
                        std::array<dense::PackedColumns<Scalar>, 2> targets) const {
    const Index count = tree_.boundary(child_index);
    const Index* given = places_of(child_index);
    if (first == last) return;

    Index* places = workers_.own().left.take<Index>(2 * Count{count});
    // Where each run of consecutive places ends.
    Index* ends = places + count;
    Index runs = 0;
    for (Index i = count - 1; i >= first; --i) {
      places[i] = given[i] + (given[i] < own_ ? 0 : front_.candidates - own_);
      const bool goes_on = i + 1 < count && places[i + 1] == places[i] + 1;
      ends[i] = goes_on ? ends[i + 1] : i + 1;
      runs += goes_on ? 0 : 1;
    }
    const bool has_long_runs = count - first >= long_run * runs;
    workers_.share(first, last, shared_columns, count - first, [&](Index begin, Index end) {
      for (int half = 0; half < front_.halves(); ++half) {
        const dense::PackedColumns<Scalar> source = {from + half * dense::packed_size(count, count), count};
        add_columns(source, targets[half], places, has_long_runs ? ends : nullptr, begin, end);
      }
    });
  }

  static void add_columns(dense::PackedColumns<Scalar> source, dense::PackedColumns<Scalar> target,
                          const Index* places, const Index* ends, Index begin, Index end) {
    for (Index j = begin; j < end; ++j) {
      const Scalar* __restrict from = source[j];
      Scalar* __restrict to = target[places[j]];
      if (ends == nullptr) {
#pragma GCC unroll 4
        for (Index i = j; i < source.rows; ++i) to[places[i]] += from[i];
        continue;
      }
      for (Index i = j; i < source.rows; i = ends[i]) {
        const Index shift = places[i] - i;
        for (Index k = i, last = ends[i]; k < last; ++k) to[k + shift] += from[k];
      }
    }
  }

  const Factoring& factoring_;
  const FrontTree& tree_;
  Index index_;
  Front<Scalar>& front_;
  Index own_;
  dense::Workers workers_;
};

}  // namespace headrace::direct
