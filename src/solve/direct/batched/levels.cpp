#include "solve/direct/batched/levels.hpp"

#include <numeric>

namespace headrace::direct::batched {

Levels::Levels(const FrontTree& tree) : fronts_(tree.size()) {
  std::vector<Index> depths(tree.size());
  for (Index front = tree.size() - 1; front >= 0; --front) {
    depths[front] = tree.parents[front] != FrontTree::none ? depths[tree.parents[front]] + 1 : 0;
    if (depths[front] == std::ssize(levels_)) levels_.emplace_back();
    ++levels_[depths[front]].count;
  }
  for (Index depth = static_cast<Index>(levels_.size()) - 1, first = 0; depth >= 0; --depth) {
    levels_[depth].first = first;
    first += std::exchange(levels_[depth].count, 0);
  }
  std::vector<Index> order(tree.size());
  for (Index front = 0; front < tree.size(); ++front) {
    Level& level = levels_[depths[front]];
    order[level.first + level.count++] = front;
  }
  std::ranges::reverse(levels_);

  std::vector<Index> place_of(tree.size());
  for (Level& level : levels_) {
    const auto blocks_of = [&](Index front) { return divide_up(tree.pivots(front), block_side); };
    const std::span<Index> own = std::span(order).subspan(level.first, level.count);
    const auto single = std::ranges::stable_partition(own, [&](Index front) { return blocks_of(front) > 1; });
    std::ranges::stable_sort(own.begin(), single.begin(), std::greater(), blocks_of);
    Count items[3] = {};
    for (Index place = level.first; place < level.first + level.count; ++place) {
      const Index index = order[place];
      place_of[index] = place;
      Front& front = fronts_[place] = {tree.first_pivots[index],
                                       tree.pivots(index),
                                       tree.pivots(index) + tree.boundary(index),
                                       0,
                                       0,
                                       tree.boundary_starts[index],
                                       level.factor_size,
                                       level.contribution_size,
                                       level.rows};
      for (int cut = 0; cut < 3; ++cut)
        items[cut] = (front.first_items[cut] = items[cut]) + front.items(static_cast<Cut>(cut));
      level.factor_size += dense::block_columns_size(front.size, front.pivots, front.block_bits());
      level.contribution_size +=
          dense::block_columns_size(front.boundary(), front.boundary(), front.block_bits());
      level.rows += front.boundary();
      level.multiplications += FactorSize::of_front(front.pivots, front.boundary()).multiplications;
    }
  }

  for (const Index parent : tree.parents) {
    if (parent != FrontTree::none) ++fronts_[place_of[parent]].children;
  }
  Index listed = 0;
  for (Front& front : fronts_) front.first_child = listed += front.children;
  children_.resize(listed);
  for (Index front = 0; front < tree.size(); ++front) {
    if (tree.parents[front] != FrontTree::none)
      children_[--fronts_[place_of[tree.parents[front]]].first_child] = place_of[front];
  }
}

void Levels::upload(Device& device) {
  front_buffer_ = buffer_of(device, fronts_);
  child_buffer_ = buffer_of(device, children_);
}

Batch Levels::batch(const Level& level, Index pivot) const {
  const std::span<const Front> own = on_host(level);
  const auto end =
      std::ranges::partition_point(own, [&](const Front& front) { return front.pivots > pivot; });
  return {fronts() + level.first, static_cast<Index>(end - own.begin())};
}

Count Levels::items(const Level& level, Batch batch, Cut cut) const {
  if (batch.count == 0) return 0;
  const Front& last = on_host(level)[batch.count - 1];
  return last.first_items[static_cast<int>(cut)] + last.items(cut);
}

double Levels::peak_scalars() const {
  Count factors = 0;
  Count below = 0;
  Count most = 0;
  for (const Level& level : levels_) {
    factors += level.factor_size;
    most = std::max(most, factors + std::exchange(below, level.contribution_size) + level.contribution_size);
  }
  return static_cast<double>(most);
}

}  // namespace headrace::direct::batched
