#include <algorithm>
#include <cmath>

#include "runtime/parallel.hpp"
#include "solve/amg/grouping/groups.hpp"

namespace headrace::amg {
namespace {

struct Prices {
  // Two rows gain from being in one node where they are more alike than this share of the likest pairs
  // nearby.
  float joining_likeness;
  // Of a node that lacks an unknown; one that lacks more costs more than two such. It decides where the rows'
  // patterns do not.
  float gap;
};
constexpr Prices first_prices = {0.65F, 0.15F};
constexpr Prices later_prices = {0.88F, 0.04F};
// What two rows lose that are so alike, but whose directions do not rise.
constexpr float tied_likeness = 0.9F;
constexpr float tie_break = 0.05F;
// The rows are cut at the least alike pair of every so many, and each piece is then cut by one thread.
constexpr int cut_window = 64;
constexpr Count longest_merged_row = 1024;

// The share of either's columns that both have.
HEADRACE_HD float likeness_of(const CsrArrays& csr, const Member* members, Index a, Index b) {
  if (csr.length(a) + csr.length(b) > 2 * longest_merged_row) return csr.length(a) == csr.length(b) ? 1 : 0;
  int common = 0;
  int all = 0;
  Count next[] = {csr.offsets[a], csr.offsets[b]};
  const Count ends[] = {csr.offsets[a + 1], csr.offsets[b + 1]};
  const auto front = [&](int side) {
    return next[side] < ends[side] ? group_of(members, csr.indices[next[side]]) : csr.columns;
  };
  for (Index left = front(0), right = front(1); smaller(left, right) < csr.columns; ++all) {
    const Index least = smaller(left, right);
    common += left == right ? 1 : 0;
    for (; left == least; left = front(0)) ++next[0];
    for (; right == least; right = front(1)) ++next[1];
  }
  return static_cast<float>(common) / static_cast<float>(all);
}

// That of the whole nodes' columns which add up to the most against the diagonal.
HEADRACE_HD int likely_direction(const CsrArrays& csr, const Member* members, int block, Index row) {
  double sums[largest_group] = {};
  const double sign = std::copysign(1.0, csr.at(row, row));
  for (Count k = csr.offsets[row]; k < csr.offsets[row + 1]; ++k) {
    const Member other = members[csr.indices[k]];
    const bool is_near = csr.indices[k] > row - block && csr.indices[k] < row + block;
    if (other.size == block && !is_near) sums[other.rank] += sign * csr.values[k];
  }
  int least = 0;
  for (int direction = 1; direction < block; ++direction)
    least = sums[direction] < sums[least] ? direction : least;
  return least;
}

// Two nodes may have the same neighbours. Where one of them lacks an unknown, only the values tell which.
void break_ties(Device& device, const CsrArrays& csr, const Buffer<Index>& row_buffer, const Groups& groups,
                float* likeness) {
  const Count count = row_buffer.size();
  const Index* rows = row_buffer.data();
  const Member* members = groups.members.data();
  const int block = groups.block;
  for_each(device, larger<Count>(count - 1, 0), [=] HEADRACE_HD(Count i) {
    bool is_near_gap = false;
    for (Count j = larger<Count>(i - block, 0); j < smaller(i + 2 + block, count); ++j)
      is_near_gap |= members[rows[j]].size < block;
    if (is_near_gap && likeness[i] > tied_likeness &&
        likely_direction(csr, members, block, rows[i + 1]) <= likely_direction(csr, members, block, rows[i]))
      likeness[i] -= tie_break;
  });
}

struct RunLengths {
  int rows[largest_group + 1] = {};

  HEADRACE_HD void operator+=(const RunLengths& other) {
    for (int size = 0; size <= largest_group; ++size) rows[size] += other.rows[size];
  }
};

struct RunCutter {
  Count count;
  const Index* rows;
  const float* likeness;
  // Of a node's rows, less a margin.
  float usual_likeness;
  Prices prices;
  int block;
  Member* members;

  HEADRACE_HD Count start_of(Count piece) const {
    if (piece == 0 || piece * cut_window >= count) return piece == 0 ? 0 : count;
    Count least = (piece - 1) * cut_window + cut_window / 2;
    const Count last = smaller(least + cut_window, count);
    for (Count i = least; i < last; ++i) least = likeness[i] < likeness[least] ? i : least;
    return least + 1;
  }

  HEADRACE_HD float gain_of(Count i) const {
    float nearby = usual_likeness;
    for (Count j = larger<Count>(i - 2, 0); j < smaller(i + 3, count); ++j)
      nearby = larger(nearby, likeness[j]);
    return likeness[i] / nearby - prices.joining_likeness;
  }

  // Dynamic programming, over the size of the node that ends at each row.
  HEADRACE_HD void operator()(Count piece) const {
    const Count first = start_of(piece);
    const auto length = static_cast<int>(start_of(piece + 1) - first);
    float gains[2 * cut_window];
    float best[2 * cut_window + 1];
    std::uint8_t sizes[2 * cut_window + 1];
    best[0] = 0;
    for (int end = 1; end <= length; ++end) {
      gains[end - 1] = gain_of(first + end - 1);
      float inside = 0;
      for (int size = 1; size <= smaller(block, end); ++size) {
        inside += size > 1 ? gains[end - size] : 0;
        const float total = best[end - size] + inside -
                            prices.gap * (size == block       ? 0.0F
                                          : size + 1 == block ? 1.0F
                                                              : 2.5F);
        if (size > 1 && total < best[end]) continue;
        best[end] = total;
        sizes[end] = static_cast<std::uint8_t>(size);
      }
    }
    for (int end = length; end > 0; end -= sizes[end]) {
      const Index* own = rows + first + end - sizes[end];
      for (std::uint8_t rank = 0; rank < sizes[end]; ++rank) members[own[rank]] = {own[0], rank, sizes[end]};
    }
  }
};

Buffer<Index> list_coupled_rows(Device& device, const CsrArrays& csr) {
  return list_where(device, csr.rows, [=] HEADRACE_HD(Count row) { return csr.length(row) > 1; });
}

Buffer<float> compare_with_next(Device& device, const CsrArrays& csr, const Buffer<Index>& row_buffer,
                                const Member* members) {
  const Count count = row_buffer.size();
  Buffer<float> buffer(device, count);
  const Index* rows = row_buffer.data();
  float* likeness = buffer.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) {
    likeness[i] = i + 1 < count ? likeness_of(csr, members, rows[i], rows[i + 1]) : 0;
  });
  return buffer;
}

void cut_runs(Device& device, const Buffer<Index>& rows, const float* likeness, Prices prices,
              const Groups& groups) {
  const Count count = rows.size();
  if (count < 2) return;
  // Of two pairs in a row, one is within a node.
  const auto within = reduce<double>(device, count - 1, [=] HEADRACE_HD(Count i, double& sum) {
    sum += larger(likeness[i], likeness[i + 1]);
  });
  const auto usual = static_cast<float>(larger(0.9 * within / static_cast<double>(count - 1), 0.01));
  for_each(device, divide_up(count, cut_window),
           RunCutter{count, rows.data(), likeness, usual, prices, groups.block, groups.members.data()});
}

}  // namespace

Runs::Runs(Device& device, const CsrArrays& csr)
    : device_(device),
      csr_(csr),
      coupled_(list_coupled_rows(device, csr)),
      likeness_(compare_with_next(device, csr, coupled_, nullptr)) {}

int Runs::usual_size() const {
  constexpr float nearly_equal = 0.85F;
  const float* likeness = likeness_.data();
  const auto lengths =
      reduce<RunLengths>(device_, coupled_.size(), [=] HEADRACE_HD(Count i, RunLengths & total) {
        if (i > 0 && likeness[i - 1] >= nearly_equal) return;
        int size = 1;
        while (size < largest_group && likeness[i + size - 1] >= nearly_equal) ++size;
        total.rows[size] += size;
      });
  return static_cast<int>(std::max_element(lengths.rows + 1, std::end(lengths.rows)) - lengths.rows);
}

Groups Runs::cut(int block) const {
  Groups groups = {block, Buffer<Member>::zeros(device_, csr_.rows)};
  cut_runs(device_, coupled_, likeness_.data(), first_prices, groups);
  return groups;
}

void Runs::cut_again(const Groups& groups) const {
  for (int round = 1; round < grouping_rounds; ++round) {
    const Buffer<float> likeness = compare_with_next(device_, csr_, coupled_, groups.members.data());
    break_ties(device_, csr_, coupled_, groups, likeness.data());
    cut_runs(device_, coupled_, likeness.data(), later_prices, groups);
  }
}

}  // namespace headrace::amg
