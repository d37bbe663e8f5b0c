// The fronts as a GPU takes them: all of one depth of the tree in the same launches, from the deepest up.
#pragma once

#include "dense/block_columns.hpp"
#include "solve/direct/factors.hpp"

namespace headrace::direct::batched {

// Pivots are chosen within a diagonal block of this side.
inline constexpr Index block_side = 32;
// The rest of a front is updated once for so many pivots.
inline constexpr Index panel_width = 256;
// Of the rows or columns that one block of threads takes.
inline constexpr Index tile_side = 64;
inline constexpr Index group_columns = 8;
// From this size a front is stored in wide blocks, and cuBLAS updates it.
inline constexpr Index large_front = 2048;

// The ways to cut a front into items of work.
enum class Cut { row_tiles, triangle_tiles, column_groups };

struct Front {
  Index first_pivot;
  Index pivots;
  Index size;
  // In the list of children.
  Index first_child;
  Index children;
  Count boundary_start;
  // In its level's arrays: of one half's factors, of one half's contributions, and of the boundaries' rows.
  Count factor_offset;
  Count contribution_offset;
  Count row_offset;
  // For each cut, the items of the fronts before it in its level.
  Count first_items[3];

  HEADRACE_HD Index boundary() const { return size - pivots; }
  HEADRACE_HD int block_bits() const { return size >= large_front ? 9 : 5; }
  HEADRACE_HD Count items(Cut cut) const {
    const Count tiles = divide_up(size, tile_side);
    return cut == Cut::row_tiles        ? tiles
           : cut == Cut::triangle_tiles ? tiles * (tiles + 1) / 2
                                        : divide_up(pivots, group_columns);
  }
};

// Those with most pivots are first, so the ones that still have any at some step are too.
struct Level {
  Index first = 0;
  Index count = 0;
  Count factor_size = 0;
  Count contribution_size = 0;
  Count rows = 0;
  double multiplications = 0;
};

// Some of a level's fronts, in device memory.
struct Batch {
  const Front* fronts;
  Index count;

  // The front of an item, and then its number among that one's.
  HEADRACE_HD const Front& find(Cut cut, Count& item) const {
    const auto first_item = [&](Count i) { return fronts[i].first_items[static_cast<int>(cut)]; };
    const Count i = first_where(1, count, [&](Count other) { return first_item(other) > item; }) - 1;
    item -= first_item(i);
    return fronts[i];
  }
};

class Levels {
 public:
  explicit Levels(const FrontTree& tree);
  void upload(Device& device);

  // From the deepest.
  const std::vector<Level>& all() const { return levels_; }
  std::span<const Front> on_host(const Level& level) const {
    return std::span(fronts_).subspan(level.first, level.count);
  }
  // The fronts that have this pivot, which is the first of a block.
  Batch batch(const Level& level, Index pivot) const;
  Count items(const Level& level, Batch batch, Cut cut) const;

  const Front* fronts() const { return front_buffer_.data(); }
  // Places among all fronts.
  const Index* children() const { return child_buffer_.data(); }

  // The most scalars that one half of the factors and the contributions have at once.
  double peak_scalars() const;

 private:
  std::vector<Level> levels_;
  std::vector<Front> fronts_;
  std::vector<Index> children_;
  Buffer<Front> front_buffer_;
  Buffer<Index> child_buffer_;
};

// A row of D, which has a partner in a 2 x 2 block or else is its own.
template <class Scalar>
struct Pivot {
  Scalar own;
  Scalar coupling;
  // The same of D's inverse.
  Scalar inverse_own;
  Scalar inverse_coupling;
  // Its size before it was replaced, with Cholesky's its sign too.
  float found;
  std::int8_t partner_offset;
  // From this one's number to that of the row that it was.
  std::int8_t row_offset;
  bool is_replaced;
  // Set on one row of a block whose rows and columns were taken in orders of different parity.
  bool flips_sign;
};

// One level's memory. In place of its diagonal blocks, each half has the matrix that eliminates them: X for
// the rows and Y for the columns, such that X A Y' = D.
template <class Scalar>
struct LevelMemory {
  Scalar* factors[2];
  Scalar* contributions[2];

  HEADRACE_HD dense::BlockColumns<Scalar> factor(const Front& front, int half) const {
    return {factors[half] + front.factor_offset, front.size, 0, front.block_bits()};
  }
  HEADRACE_HD dense::BlockColumns<Scalar> contribution(const Front& front, int half) const {
    return {contributions[half] + front.contribution_offset, front.size, front.pivots, front.block_bits()};
  }
  HEADRACE_HD dense::BlockColumns<Scalar> holding(const Front& front, int half, Index column) const {
    return column < front.pivots ? factor(front, half) : contribution(front, half);
  }
};

}  // namespace headrace::direct::batched
