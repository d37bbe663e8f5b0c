// The multifrontal method by levels of the tree. Its structure is fixed beforehand, so the host only queues
// work.
#include "solve/direct/batched/substitution.hpp"
#include "solve/direct/batched/updates.hpp"

namespace headrace::direct {
namespace batched {
namespace {

// Waiting for the device this often costs little, and keeps a monitor up to date.
constexpr double multiplications_between_reports = 2e11;

template <class Scalar>
struct WeighPanel {
  dense::BlockColumns<Scalar> other;
  const Pivot<Scalar>* pivots;
  bool conjugates;
  Index first;
  Index last;
  Scalar* weighted;

  HEADRACE_HD void operator()(Count at) const {
    const Index rows = other.rows - last;
    weighted[at] = weighted_entry(other, pivots, conjugates, first + static_cast<Index>(at / rows),
                                  last + static_cast<Index>(at % rows));
  }
};

template <class Scalar>
struct AddPivots {
  const Pivot<Scalar>* pivots;
  bool conjugates;

  HEADRACE_HD void operator()(Count i, Pivots& total) const {
    const Pivot<Scalar>& pivot = pivots[i];
    const auto row = static_cast<Index>(i + pivot.row_offset);
    const auto own = scalar_cast<Complex>(pivot.own);
    if (pivot.partner_offset == 0) total.add(own, row);
    if (pivot.partner_offset > 0)
      total.add_pair(own, scalar_cast<Complex>(pivots[i + 1].coupling),
                     scalar_cast<Complex>(pivots[i + 1].own), conjugates, row);
    if (pivot.is_replaced) total += {0, 0, 1, pivot.found, row};
    if (pivot.flips_sign) total.sign = -total.sign;
  }
};

// The part of a block's work that sets how many threads it gets on a GPU.
BlockWork work_of(Count items, Count width) { return {items, items * width * 16, width}; }

template <class Scalar>
class BatchedFactors final : public Factors {
 public:
  BatchedFactors(Device& device, const Factoring& factoring)
      : device_(device),
        symbolic_(factoring.symbolic),
        kind_(factoring.kind),
        halves_(triangles_of(kind_)),
        conjugates_(factoring.is_hermitian && kind_ != Kind::lu),
        levels_(symbolic_.tree) {
    // Where there is no room, this finds out before any work.
    const Buffer<Scalar> room(device, halves_ * static_cast<Count>(levels_.peak_scalars()));
  }

  void factor(const Factoring& factoring) {
    levels_.upload(device_);
    pivots_ = Buffer<Pivot<Scalar>>::zeros(device_, symbolic_.rows());
    Buffer<Scalar> below;
    double done = 0;
    double reported = 0;
    for (const Level& level : levels_.all()) {
      factors_.push_back(Buffer<Scalar>::zeros(device_, halves_ * level.factor_size));
      Buffer<Scalar> contributions = Buffer<Scalar>::zeros(device_, halves_ * level.contribution_size);
      const LevelMemory<Scalar> memory = memory_of(factors_.back(), contributions);
      assemble(level, factoring, memory, memory_of({}, below));
      below = std::move(contributions);
      const Index most = most_pivots(level);
      for (Index first = 0; first < most; first += panel_width) {
        eliminate_panel(level, memory, first);
        update_rest(level, memory, first, factoring.cublas);
        done += level.multiplications / static_cast<double>(divide_up(most, panel_width));
        if (done - reported < multiplications_between_reports || !factoring.report) continue;
        device_.synchronize();
        factoring.report(std::min(1.0, (reported = done) / symbolic_.size.multiplications));
      }
    }
    found_ = reduce<Pivots>(device_, pivots_.size(), AddPivots<Scalar>{pivots_.data(), conjugates_});
    if (kind_ == Kind::cholesky && !(found_.least > most_negative_pivot)) throw NotDefinite();
    if (factoring.report) factoring.report(1);
  }

  void solve(double* b, double* x, int width, bool transposes) const override {
    if (width == 1) return substitute<1>(b, x, transposes);
    substitute<wide>(b, x, transposes);
  }

  Pivots pivots() const override { return found_; }
  Count entries() const override {
    return halves_ * (symbolic_.size.entries - symbolic_.rows()) + symbolic_.rows();
  }

 private:
  LevelMemory<Scalar> memory_of(const Buffer<Scalar>& factors, const Buffer<Scalar>& contributions) const {
    const auto last_half = [&](const Buffer<Scalar>& both) {
      return both.data() + (halves_ - 1) * (both.size() / halves_);
    };
    return {{factors.data(), last_half(factors)}, {contributions.data(), last_half(contributions)}};
  }

  // In whole blocks.
  Index most_pivots(const Level& level) const {
    return static_cast<Index>(round_up(levels_.on_host(level).front().pivots, block_side));
  }
  Count mean_boundary(const Level& level) const { return level.rows / level.count; }

  void assemble(const Level& level, const Factoring& factoring, LevelMemory<Scalar> own,
                LevelMemory<Scalar> below) const {
    const Batch batch = levels_.batch(level, 0);
    const Count items = strips_per_tile * levels_.items(level, batch, Cut::row_tiles);
    for_each_block<NothingShared>(
        device_, work_of(items, std::clamp<Count>(4 * mean_boundary(level), 64, 256)),
        AssembleStrips<Scalar>{batch, levels_.fronts(), levels_.children(), symbolic_.boundaries.data(),
                               symbolic_.places.data(), factoring.matrix, own, below, halves_, conjugates_,
                               factoring.remedy.shift});
  }

  void eliminate_panel(const Level& level, LevelMemory<Scalar> memory, Index first) const {
    const Index end = std::min(first + panel_width, most_pivots(level));
    for (Index pivot = first; pivot < end; pivot += block_side) {
      const Batch batch = levels_.batch(level, pivot);
      // Few fronts wait for latency, and many for room.
      const Count threads = batch.count > 4 * device_.properties().multiprocessors ? 64 : 256;
      for_each_block<BlockState<Scalar>>(
          device_, work_of(batch.count, threads),
          EliminateBlocks<Scalar>{batch, memory, pivots_.data(), pivot, kind_, conjugates_});
      for_each_block<PanelState<Scalar>>(
          device_,
          work_of(halves_ * SolvePanels<Scalar>::pieces * levels_.items(level, batch, Cut::row_tiles), 128),
          SolvePanels<Scalar>{batch, memory, pivots_.data(), pivot, halves_, conjugates_});
      const Index next = pivot + block_side;
      if (next == end) break;
      const Batch going_on = levels_.batch(level, next);
      const auto column_tiles = static_cast<int>(divide_up(end, tile_side) - next / tile_side);
      for_each_block<TileState<Scalar>>(
          device_,
          work_of(halves_ * column_tiles * levels_.items(level, going_on, Cut::row_tiles), update_threads),
          UpdateTiles<Scalar>{going_on, memory, pivots_.data(), pivot, next, end, column_tiles, halves_,
                              conjugates_, false});
    }
  }

  void update_rest(const Level& level, LevelMemory<Scalar> memory, Index first,
                   const std::function<const dense::Cublas*()>& open_cublas) const {
    const Batch batch = levels_.batch(level, first);
    const std::span<const Front> fronts = levels_.on_host(level).first(batch.count);
    const auto is_large = [](const Front& front) { return front.size >= large_front; };
    const dense::Cublas* cublas =
        open_cublas && std::ranges::any_of(fronts, is_large) ? open_cublas() : nullptr;
    if (cublas == nullptr || !std::ranges::all_of(fronts, is_large)) {
      for_each_block<TileState<Scalar>>(
          device_, work_of(halves_ * levels_.items(level, batch, Cut::triangle_tiles), update_threads),
          UpdateTiles<Scalar>{batch, memory, pivots_.data(), first, first + panel_width, 0, 1, halves_,
                              conjugates_, cublas != nullptr});
    }
    if constexpr (with_cuda) {
      for (const Front& front : fronts) {
        for (int half = 0; half < halves_ && cublas != nullptr && is_large(front); ++half)
          update_large(*cublas, front, memory, first, half);
      }
    }
  }

  // A product for each block of columns. It also fills what lies above their diagonal, which nothing reads.
  void update_large(const dense::Cublas& cublas, const Front& front, LevelMemory<Scalar> memory, Index first,
                    int half) const {
    const Index last = std::min(first + panel_width, front.pivots);
    const Index rows = front.size - last;
    const Buffer<Scalar> weighted(device_, Count{rows} * (last - first));
    for_each(device_, weighted.size(),
             WeighPanel<Scalar>{memory.factor(front, 1 - half), pivots_.data() + front.first_pivot,
                                conjugates_, first, last, weighted.data()});
    const dense::BlockColumns<Scalar> own = memory.factor(front, half);
    for (Index column = last; column < front.size;) {
      const dense::BlockColumns<Scalar> target = memory.holding(front, half, column);
      const Index end = std::min(target.block_start(column) + (1 << target.block_bits),
                                 column < front.pivots ? front.pivots : front.size);
      cublas.subtract_product<Scalar>(
          front.size - column, end - column, last - first, {own[first] + column, own.stride(first)},
          {weighted.data() + (column - last), rows}, {target[column] + column, target.stride(column)});
      column = end;
    }
  }

  template <int Width>
  void substitute(double* b, double* x, bool transposes) const {
    using Wide = WideOf<Scalar>;
    using Triangles = SolveTriangles<Scalar, Width>;
    using Partial = typename SubtractDots<Scalar, Width>::State;
    const std::vector<Level>& all = levels_.all();
    const auto solve_triangles = [&](const Level& level, const Sweep<Scalar, Width>& sweep, bool goes_back) {
      for_each_block<typename Triangles::State>(
          device_, work_of(sweep.batch.count, std::min(most_pivots(level), panel_width)),
          Triangles{sweep, goes_back});
    };

    Buffer<double> below;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Level& level = all[i];
      Buffer<double> own =
          Buffer<double>::zeros(device_, level.rows * Width * (is_complex_scalar<Scalar> ? 2 : 1));
      for_each_block<NothingShared>(
          device_, work_of(i > 0 ? level.count : 0, i > 0 ? mean_boundary(all[i - 1]) * Width : 0),
          GatherChildren<Wide, Width>{levels_.batch(level, 0),
                                      levels_.fronts(),
                                      levels_.children(),
                                      symbolic_.places.data(),
                                      {b},
                                      {own.data()},
                                      {below.data()}});
      for (Index first = 0; first < most_pivots(level); first += panel_width) {
        const Sweep<Scalar, Width> sweep = {
            levels_.batch(level, first), memory_of(factors_[i], {}), transposes ? 1 : 0, false, {b}, first};
        solve_triangles(level, sweep, false);
        for_each_block<Partial>(device_,
                                work_of(levels_.items(level, sweep.batch, Cut::row_tiles), sum_threads),
                                SubtractColumns<Scalar, Width>{sweep, {own.data()}});
      }
      below = std::move(own);
    }
    for_each(device_, pivots_.size() * Width, DivideByPivots<Scalar, Width>{pivots_.data(), {b}, {x}});

    for (std::size_t i = all.size(); i-- > 0;) {
      const Level& level = all[i];
      const auto sweep_from = [&](Index first) {
        return Sweep<Scalar, Width>{levels_.batch(level, first),
                                    memory_of(factors_[i], {}),
                                    transposes ? 0 : 1,
                                    conjugates_,
                                    {x},
                                    first};
      };
      const auto subtract_dots = [&](Index first, const Index* boundaries) {
        for_each_block<Partial>(
            device_,
            work_of(levels_.items(level, levels_.batch(level, first), Cut::column_groups), sum_threads),
            SubtractDots<Scalar, Width>{sweep_from(first), boundaries});
      };
      if (level.rows > 0) subtract_dots(0, symbolic_.boundaries.data());
      for (Index first = (most_pivots(level) - 1) / panel_width * panel_width; first >= 0;
           first -= panel_width) {
        solve_triangles(level, sweep_from(first), true);
        if (first > 0) subtract_dots(first, nullptr);
      }
    }
  }

  Device& device_;
  const Symbolic& symbolic_;
  Kind kind_;
  int halves_;
  bool conjugates_;
  Levels levels_;
  // By level.
  std::vector<Buffer<Scalar>> factors_;
  Buffer<Pivot<Scalar>> pivots_;
  Pivots found_;
};

template <class Scalar>
std::unique_ptr<Factors> factor_as(Device& device, const Factoring& factoring) {
  auto factors = std::make_unique<BatchedFactors<Scalar>>(device, factoring);
  factors->factor(factoring);
  return factors;
}

}  // namespace
}  // namespace batched

std::unique_ptr<Factors> factor_in_batches(Device& device, const Factoring& factoring) {
  using batched::factor_as;
  if (factoring.matrix.is_complex)
    return (factoring.is_single ? factor_as<ComplexOf<float>> : factor_as<Complex>)(device, factoring);
  return (factoring.is_single ? factor_as<float> : factor_as<double>)(device, factoring);
}

}  // namespace headrace::direct
