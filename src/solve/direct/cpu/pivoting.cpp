// Threshold pivoting, after Duff and Reid: a pivot is taken only where it keeps L's entries below 1 /
// threshold.
//
// The candidates are halved recursively, so that nearly all the work is in products. A few at a time are
// searched and eliminated one by one, and those that fail move to the end. A last search then goes over all
// of those.
#include "solve/direct/cpu/pivoting.hpp"

#include "dense/cpu/product.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::direct {
namespace {

constexpr Index narrow_panel = 8;

// Two rows of a symmetric matrix that make a block of D, or a row and a column of LU. They are the same for a
// pivot on the diagonal.
struct Choice {
  Index column;
  Index row;
};

template <class Scalar>
RealOf<Scalar> largest_of(const Scalar* column, Index first, Index last) {
  RealOf<Scalar> most = 0;
#pragma omp simd reduction(max : most)
  for (Index i = first; i < last; ++i) most = std::max(most, rough_magnitude(column[i]));
  return most;
}

template <class Scalar>
void subtract_multiple(Scalar* __restrict target, const Scalar* __restrict column, Scalar factor, Index first,
                       Index last) {
  for (Index i = first; i < last; ++i) target[i] -= column[i] * factor;
}

template <class Scalar>
class Elimination {
  using Real = RealOf<Scalar>;
  // A smaller number may have no reciprocal.
  static constexpr Real least_number = 16 * std::numeric_limits<Real>::min();

 public:
  Elimination(Front<Scalar>& front, const Factoring& factoring, dense::Workers workers, Pivots& seen)
      : front_(front),
        halves_{front.half(0), front.half(1)},
        is_lu_(factoring.kind == Kind::lu),
        is_definite_(factoring.kind == Kind::cholesky),
        conjugates_(factoring.is_hermitian && !is_lu_),
        threshold_(static_cast<Real>(factoring.threshold)),
        negligible_(std::max(least_number, static_cast<Real>(factoring.remedy.null_size))),
        workers_(workers),
        seen_(seen) {}

  void run() {
    const Index end = front_.candidates;
    Index done = sweep(0, end);
    for (Index before = 0; end - done > narrow_panel && 4 * (done - before) > end - before;)
      done = sweep(before = done, end);
    // A single panel has been searched whole.
    for (Index next = done; end > narrow_panel && done < end;) {
      const Index gathered = gather_pivots(done, next);
      const Index reached = eliminate_panel(done, gathered);
      if (reached == done) break;
      update(done, reached, gathered, end);
      done = reached;
    }
    front_.eliminated = done;
  }

 private:
  Scalar& lower(Index i, Index j) const { return halves_[0][j][i]; }
  // In a symmetric matrix that is the conjugate where i < j.
  Scalar& stored(Index i, Index j) const { return i >= j ? halves_[0][j][i] : halves_[1][i][j]; }

  // Returns the end of the pivots. The columns from there to `last` have failed, and are up to date.
  Index sweep(Index first, Index last) {
    if (last - first <= narrow_panel) {
      const Index end = eliminate_panel(first, last);
      // Not from within, since GCC 12 takes a function with several versions to throw nothing.
      if (is_definite_ && !(seen_.least > most_negative_pivot)) throw NotDefinite();
      return end;
    }
    const Index middle = first + static_cast<Index>(round_up((last - first) / 2, narrow_panel));
    const Index reached = sweep(first, middle);
    update(first, reached, middle, last);
    const Index failed = middle - reached;
    for (Index i = 0; i < std::min(failed, last - middle); ++i) exchange(reached + i, last - 1 - i);
    const Index end = sweep(reached, last - failed);
    update(reached, end, last - failed, last);
    return end;
  }

  void update(Index first_pivot, Index last_pivot, Index first_column, Index last_column) const {
    for (int half = 0; half < front_.halves(); ++half) {
      dense::subtract_product<Scalar>(
          {halves_[half], first_column, last_column, halves_[half], halves_[1 - half], first_pivot,
           last_pivot, halves_[0], front_.couplings, conjugates_, false},
          workers_);
    }
  }

  // Moves a panel of pivots that would pass to the start of those that are left, and returns its end. The
  // search goes on from `next`, so that each candidate gets its turn.
  HEADRACE_VECTORIZED Index gather_pivots(Index first, Index& next) {
    const Index end = front_.candidates;
    Index gathered = first;
    for (Index tried = 0; tried < end - first && gathered + 2 <= first + narrow_panel && gathered < end;
         ++tried) {
      next = next + 1 < end && next + 1 >= gathered ? next + 1 : gathered;
      const std::optional<Choice> choice = test(next, first, end);
      if (!choice) continue;
      const auto [low, high] = std::minmax(choice->column, choice->row);
      if (low >= gathered) exchange(gathered++, low);
      if (high >= gathered && high != low) exchange(gathered++, high);
    }
    return gathered;
  }

  HEADRACE_VECTORIZED Index eliminate_panel(Index first, Index last) {
    Index pivot = first;
    for (Index column = first; column < last;) {
      const std::optional<Choice> choice = is_definite_ ? Choice{column, column} : test(column, pivot, last);
      if (!choice) {
        ++column;
        continue;
      }
      exchange(pivot, column);
      const Index row = choice->row == column ? pivot : choice->row == pivot ? column : choice->row;
      if (is_lu_ || row == pivot) {
        if (row != pivot) exchange_lines(0, pivot, row);
        eliminate_one(pivot++, last);
      } else {
        exchange(pivot + 1, row);
        eliminate_pair(pivot, last);
        pivot += 2;
      }
      column = pivot;
    }
    return pivot;
  }

  // Of the column's entries from row `first` on, but for the diagonal and one more. Half 1 gives that of the
  // row.
  Real largest_beside(Index column, Index first, Index other, int half = 0) const {
    Real most = 0;
    for (Index i = first; i < column; ++i)
      most = std::max(most, i != other ? rough_magnitude(halves_[1 - half][i][column]) : 0);
    const Scalar* below = halves_[half][column];
    if (other <= column) return std::max(most, largest_of(below, column + 1, front_.size));
    return std::max({most, largest_of(below, column + 1, other), largest_of(below, other + 1, front_.size)});
  }

  // With a row from `first` to `last`. A column of zeros is a pivot once its row is zero too, so that there
  // are as many such pivots as null vectors.
  std::optional<Choice> test(Index column, Index first, Index last) const {
    const Real largest = largest_beside(column, first, column);
    const Real own = rough_magnitude(lower(column, column));
    if (own > negligible_ && own >= threshold_ * largest) return Choice{column, column};
    if (largest <= negligible_) {
      if (is_lu_ && largest_beside(column, first, column, 1) > negligible_) return std::nullopt;
      return Choice{column, column};
    }
    Index row = column;
    Real coupling = negligible_;
    for (Index i = first; i < last; ++i) {
      if (i == column || !(rough_magnitude(stored(i, column)) > coupling)) continue;
      coupling = rough_magnitude(stored(i, column));
      row = i;
    }
    const bool passes =
        row != column && (is_lu_ ? coupling >= threshold_ * largest : is_stable_pair(column, row, first));
    return passes ? std::optional(Choice{column, row}) : std::nullopt;
  }

  // The entries of a block of D over its coupling's magnitude, which keeps their products in range.
  struct Pair {
    Real scale;
    Scalar first, below, above, second;

    Scalar determinant() const { return first * second - below * above; }
  };

  Pair pair_of(Index a, Index b) const {
    const Real scale = rough_magnitude(lower(b, a));
    const auto diagonal = [&](Index i) { return conjugates_ ? Scalar(real_part(lower(i, i))) : lower(i, i); };
    return {scale, diagonal(a) / scale, lower(b, a) / scale, conjugate_if(conjugates_, lower(b, a)) / scale,
            diagonal(b) / scale};
  }

  bool is_stable_pair(Index one, Index other, Index first) const {
    const auto [a, b] = std::minmax(one, other);
    const Pair pair = pair_of(a, b);
    const Real determinant = rough_magnitude(pair.determinant());
    if (!(4 * determinant >= std::max<Real>(1, rough_magnitude(pair.first * pair.second)))) return false;
    const Real beside_a = largest_beside(a, first, b);
    const Real beside_b = largest_beside(b, first, a);
    const Real growth = std::max(rough_magnitude(pair.second) * beside_a + beside_b,
                                 beside_a + rough_magnitude(pair.first) * beside_b);
    return threshold_ * growth <= determinant * pair.scale;
  }

  // Two rows of LU, or for half 1 two columns.
  void exchange_lines(int half, Index a, Index b) const {
    const auto at = [&](Index line, Index across) -> Scalar& {
      return half == 0 ? stored(line, across) : stored(across, line);
    };
    for (Index j = 0; j <= b; ++j) std::swap(at(a, j), at(b, j));
    std::swap_ranges(halves_[1 - half][a] + b + 1, halves_[1 - half][a] + front_.size,
                     halves_[1 - half][b] + b + 1);
    Index* numbers = half == 0 ? front_.rows : front_.columns;
    std::swap(numbers[a], numbers[b]);
  }

  // Two candidates' rows and columns, where a <= b.
  void exchange(Index a, Index b) const {
    if (a == b) return;
    if (is_lu_) {
      exchange_lines(0, a, b);
      return exchange_lines(1, a, b);
    }
    for (Index j = 0; j < a; ++j) std::swap(lower(a, j), lower(b, j));
    std::swap(lower(a, a), lower(b, b));
    for (Index j = a + 1; j < b; ++j)
      lower(j, a) =
          conjugate_if(conjugates_, std::exchange(lower(b, j), conjugate_if(conjugates_, lower(j, a))));
    lower(b, a) = conjugate_if(conjugates_, lower(b, a));
    std::swap_ranges(halves_[0][a] + b + 1, halves_[0][a] + front_.size, halves_[0][b] + b + 1);
    std::swap(front_.rows[a], front_.rows[b]);
  }

  // A singular matrix gets the factors of one that is within rounding of it.
  Scalar settle(Index pivot) {
    Scalar& value = lower(pivot, pivot);
    if (conjugates_) value = real_part(value);
    const auto least = static_cast<Real>(rounding_shift);
    if (is_definite_ && !(real_part(value) >= least)) {
      seen_ +=
          {.least = std::isnan(real_part(value)) ? -1.0 : real_part(value), .least_row = front_.rows[pivot]};
      value = std::max(rough_magnitude(value), least);
    } else if (!is_definite_ && rough_magnitude(value) <= negligible_) {
      const bool is_raised = negligible_ > least_number;
      seen_ += {.zeros = 1, .least = is_raised ? HUGE_VAL : 0, .least_row = front_.rows[pivot]};
      value = is_raised ? 1 : least;
    }
    return value;
  }

  void eliminate_one(Index pivot, Index last) {
    const Scalar inverse = Scalar(1) / settle(pivot);
    for (int half = 0; half < front_.halves(); ++half) {
      for (Index j = pivot + 1; j < last; ++j) {
        subtract_multiple(halves_[half][j], halves_[half][pivot],
                          conjugate_if(conjugates_, halves_[1 - half][pivot][j]) * inverse, j, front_.size);
      }
    }
    for (int half = 0; half < front_.halves(); ++half) {
      Scalar* column = halves_[half][pivot];
      for (Index i = pivot + 1; i < front_.size; ++i) column[i] = column[i] * inverse;
    }
  }

  void eliminate_pair(Index pivot, Index last) {
    const Pair pair = pair_of(pivot, pivot + 1);
    const Scalar inverse = Scalar(1) / pair.determinant() / pair.scale;
    Scalar* __restrict one = halves_[0][pivot];
    Scalar* __restrict two = halves_[0][pivot + 1];
    for (Index j = pivot + 2; j < last; ++j) {
      const Scalar a = conjugate_if(conjugates_, one[j]);
      const Scalar b = conjugate_if(conjugates_, two[j]);
      subtract_multiple(halves_[0][j], one, (pair.second * a - pair.above * b) * inverse, j, front_.size);
      subtract_multiple(halves_[0][j], two, (pair.first * b - pair.below * a) * inverse, j, front_.size);
    }
    for (Index i = pivot + 2; i < front_.size; ++i) {
      const Scalar a = one[i];
      const Scalar b = two[i];
      one[i] = (a * pair.second - b * pair.below) * inverse;
      two[i] = (b * pair.first - a * pair.above) * inverse;
    }
    if (conjugates_) {
      one[pivot] = real_part(one[pivot]);
      two[pivot + 1] = real_part(two[pivot + 1]);
    }
    front_.couplings[pivot] = std::exchange(one[pivot + 1], 0);
  }

  Front<Scalar>& front_;
  dense::PackedColumns<Scalar> halves_[2];
  bool is_lu_;
  bool is_definite_;
  bool conjugates_;
  Real threshold_;
  Real negligible_;
  dense::Workers workers_;
  Pivots& seen_;
};

}  // namespace

template <class Scalar>
void eliminate_candidates(Front<Scalar>& front, const Factoring& factoring, dense::Workers workers,
                          Pivots& seen) {
  Elimination<Scalar>(front, factoring, workers, seen).run();
}

template <class Scalar>
void update_boundary(const Front<Scalar>& front, const Factoring& factoring, Scalar* contribution,
                     dense::Workers workers) {
  for (int half = 0; half < front.halves(); ++half) {
    dense::subtract_product<Scalar>(
        {contribution_half(front, contribution, half), front.candidates, front.size, front.half(half),
         front.half(1 - half), 0, front.eliminated, front.half(0), front.couplings,
         factoring.is_hermitian && front.is_symmetric(), true},
        workers);
  }
}

#define HEADRACE_PIVOTING(Scalar)                                                                   \
  template void eliminate_candidates(Front<Scalar>&, const Factoring&, dense::Workers, Pivots&);    \
  template void update_boundary(const Front<Scalar>&, const Factoring&, std::add_pointer_t<Scalar>, \
                                dense::Workers);
HEADRACE_PIVOTING(double)
HEADRACE_PIVOTING(float)
HEADRACE_PIVOTING(ComplexOf<double>)
HEADRACE_PIVOTING(ComplexOf<float>)

}  // namespace headrace::direct
