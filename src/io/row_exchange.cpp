#include "io/row_exchange.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/row_cuts.hpp"
#include "io/collectives.hpp"

namespace headrace::io {
namespace {

using Batch = Pieces<Entry>::Piece;
using Edges = std::vector<std::int64_t>;  // the first row of each bin, and then the count of rows

// The first histogram is fine enough for 8 readers of an even matrix. Each further one costs a pass.
constexpr std::int64_t first_bins = 4096;
constexpr std::int64_t finer_bins = 64;

// A cut is off by at most one bin, and a part has two cuts, so this keeps it within 0.5% of its share.
constexpr std::int64_t bins_per_part = 400;

// Only one round's parcels are in memory at a time.
constexpr std::size_t rounds = 8;

std::size_t bin_of(const Edges& edges, std::int64_t row) {
  return std::ranges::upper_bound(edges, row) - edges.begin() - 1;
}

// Calls `visit(bin, entry)`. Most entries share the bin of the one before, which saves the search.
template <class Visit>
void for_each_in_bins(const Batch& batch, const Edges& edges, const Visit& visit) {
  std::size_t bin = 0;
  for (const Entry& entry : batch.items) {
    if (entry.row < edges[bin] || entry.row >= edges[bin + 1]) bin = bin_of(edges, entry.row);
    visit(bin, entry);
  }
}

// The entries of all readers before each edge.
std::vector<std::int64_t> count_before(const std::vector<Batch>& batches, const Edges& edges,
                                       const Input& input) {
  std::vector counts(input.threads(), std::vector<std::int64_t>(edges.size(), 0));
  run_tasks(std::ssize(batches), input.threads(), [&](std::int64_t batch, int worker) {
    for_each_in_bins(batches[batch], edges,
                     [&](std::size_t bin, const Entry& /*entry*/) { ++counts[worker][bin + 1]; });
  });
  std::vector<std::int64_t> before(edges.size(), 0);
  for (const auto& own : counts) std::ranges::transform(before, own, before.begin(), std::plus());
  std::partial_sum(before.begin(), before.end(), before.begin());
  return add_up(input.readers(), before);
}

// Appends the edges that split the rows up to `end` into `bins`, or into single steps if those are fewer.
void append_bins(Edges& edges, std::int64_t end, std::int64_t bins, std::int64_t step) {
  const std::int64_t begin = edges.back(), steps = (end - begin) / step;
  bins = std::min(bins, steps);
  for (std::int64_t bin = 1; bin <= bins; ++bin) edges.push_back(begin + steps * bin / bins * step);
}

// Cuts by a histogram of the rows, which is refined wherever a cut touches a heavy bin.
Edges choose_cuts(const std::vector<Batch>& batches, std::int64_t rows, const Input& input) {
  const int parts = input.readers().count;
  if (rows == 0) return Edges(parts + 1, 0);
  const std::int64_t step = cut_step(rows, parts, input.block());
  Edges edges = {0};
  append_bins(edges, rows, first_bins, step);
  while (true) {
    const std::vector<std::int64_t> before = count_before(batches, edges, input);
    Edges cuts = balanced_cuts(rows, parts, step, [&](std::int64_t row) {
      const std::size_t bin = bin_of(edges, row);
      if (row == edges[bin]) return before[bin];
      const double fraction = static_cast<double>(row - edges[bin]) / (edges[bin + 1] - edges[bin]);
      return before[bin] + static_cast<std::int64_t>(fraction * (before[bin + 1] - before[bin]));
    });

    Edges finer = {0};
    for (std::size_t bin = 0; bin + 1 < edges.size(); ++bin) {
      const bool is_heavy = (before[bin + 1] - before[bin]) * bins_per_part * parts > before.back() + rows;
      const bool is_cut = *std::ranges::lower_bound(cuts, edges[bin]) <= edges[bin + 1];
      append_bins(finer, edges[bin + 1], is_heavy && is_cut ? finer_bins : 1, step);
    }
    if (finer.size() == edges.size()) return cuts;
    edges = std::move(finer);
  }
}

// In a parcel, this stands before the entries from each batch.
struct Label {
  std::int64_t sequence;
  std::int64_t entries;
};

// A parcel for each owner, whose rows then count from its cut.
std::vector<HostArray<char>> pack(const std::vector<Batch>& batches, const Edges& cuts, int threads) {
  const std::size_t owners = cuts.size() - 1;
  std::vector counts(batches.size(), std::vector<std::int64_t>(owners, 0));
  run_tasks(std::ssize(batches), threads, [&](std::int64_t batch, int /*worker*/) {
    for_each_in_bins(batches[batch], cuts,
                     [&](std::size_t owner, const Entry& /*entry*/) { ++counts[batch][owner]; });
  });

  std::vector<HostArray<char>> parcels(owners);
  std::vector places(batches.size(), std::vector<Entry*>(owners));
  for (std::size_t owner = 0; owner < owners; ++owner) {
    std::size_t bytes = 0;
    for (const auto& count : counts)
      bytes += count[owner] > 0 ? sizeof(Label) + count[owner] * sizeof(Entry) : 0;
    parcels[owner].resize(bytes);
    char* at = parcels[owner].data();
    for (std::size_t batch = 0; batch < batches.size(); ++batch) {
      const Label label{batches[batch].sequence, counts[batch][owner]};
      if (label.entries == 0) continue;
      std::memcpy(at, &label, sizeof(Label));
      places[batch][owner] = reinterpret_cast<Entry*>(at + sizeof(Label));
      at += sizeof(Label) + label.entries * sizeof(Entry);
    }
  }
  run_tasks(std::ssize(batches), threads, [&](std::int64_t batch, int /*worker*/) {
    for_each_in_bins(batches[batch], cuts, [&](std::size_t owner, Entry entry) {
      entry.row -= static_cast<std::int32_t>(cuts[owner]);
      *places[batch][owner]++ = entry;
    });
  });
  return parcels;
}

void unpack(const std::vector<HostArray<char>>& parcels, Assembler& own, int threads) {
  std::vector<Batch> batches;
  for (const HostArray<char>& parcel : parcels) {
    for (std::size_t at = 0; at < parcel.size(); at += sizeof(Label) + batches.back().items.size_bytes()) {
      Label label{};
      std::memcpy(&label, &parcel[at], sizeof(Label));
      const auto* entries = reinterpret_cast<const Entry*>(&parcel[at + sizeof(Label)]);
      batches.push_back({label.sequence, std::span(entries, label.entries)});
    }
  }
  run_tasks(std::ssize(batches), threads, [&](std::int64_t batch, int worker) {
    own.add(batches[batch].sequence, worker, batches[batch].items);
  });
}

}  // namespace

HostCsr finish_own_rows(Assembler& parsed, const Input& input, const InspectRows& inspect) {
  const auto finish = [&](Assembler& own, std::int64_t first_row) {
    if (inspect) inspect(own, first_row);
    return own.finish();
  };
  if (!input.is_shared()) return finish(parsed, 0);

  const Readers& readers = input.readers();
  expect_same_file(readers, {parsed.rows(), parsed.columns(), parsed.is_complex()});
  const std::vector<Batch> batches = parsed.batches();
  const Edges cuts = choose_cuts(batches, parsed.rows(), input);
  Assembler own(cuts[readers.rank + 1] - cuts[readers.rank], parsed.columns(), input.threads(),
                parsed.is_complex());
  for (std::size_t round = 0; round < rounds; ++round) {
    // Batches from all over the file, so that no owner gets all of its rows in one round.
    std::vector<Batch> some;
    for (std::size_t batch = round; batch < batches.size(); batch += rounds) some.push_back(batches[batch]);
    unpack(readers.exchange(pack(some, cuts, input.threads())), own, input.threads());
  }
  parsed.release();
  return finish(own, cuts[readers.rank]);
}

HostCsr finish_mirrored_rows(Assembler& parsed, const Input& input, bool has_lower, bool has_upper,
                             const char* declarer, const char* remedy) {
  const bool has_both_triangles = std::ranges::min(add_up(input.readers(), {has_lower, has_upper})) > 0;
  return finish_own_rows(parsed, input, [&](const Assembler& own, std::int64_t first_row) {
    const auto clash = has_both_triangles ? own.find_mirror_clash() : std::nullopt;
    if (!clash) return;
    refuse(
        "{2} declares a symmetry, but both ({0}, {1}) and ({1}, {0}) are stored, and mirroring would count "
        "them twice; store one triangle, or {3}",
        first_row + clash->row + 1, clash->column() + 1, declarer, remedy);
  });
}

}  // namespace headrace::io
