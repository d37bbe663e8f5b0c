#include "io/assembler.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>
#include <utility>

#include "base/memory_limit.hpp"

namespace headrace::io {
namespace {

// More bands balance threads better and fit smaller caches; fewer keep a batch's runs long.
constexpr std::int64_t max_bands = 256;
constexpr int min_band_shift = 8;

// Up to this length, insertion beats a merge sort even on a row in random order.
constexpr std::int64_t short_row = 48;

template <class Value>
using RowScratch = std::vector<std::pair<std::int32_t, Value>>;

// Stable.
template <class Value>
void sort_row(std::int32_t* columns, Value* values, std::int64_t length, RowScratch<Value>& scratch) {
  const std::int64_t sorted = std::is_sorted_until(columns, columns + length) - columns;
  if (sorted == length) return;
  if (length > short_row) {
    scratch.resize(length);
    for (std::int64_t i = 0; i < length; ++i) scratch[i] = {columns[i], values[i]};
    std::ranges::stable_sort(scratch, {}, &RowScratch<Value>::value_type::first);
    for (std::int64_t i = 0; i < length; ++i) std::tie(columns[i], values[i]) = scratch[i];
    return;
  }
  for (std::int64_t i = sorted; i < length; ++i) {
    const std::int32_t column = columns[i];
    const Value value = values[i];
    std::int64_t place = i;
    for (; place > 0 && columns[place - 1] > column; --place) {
      columns[place] = columns[place - 1];
      values[place] = values[place - 1];
    }
    columns[place] = column;
    values[place] = value;
  }
}

// Sorts rows that lie from `begin` to their `row_ends`, sums duplicates and drops zeros. What is left is
// packed from `begin` on; returns its end.
template <class Value>
std::int64_t normalise_rows(HostCsr& matrix, std::int64_t begin, std::span<std::int64_t> row_ends) {
  std::int32_t* columns = matrix.column_indices.data();
  auto* values = reinterpret_cast<Value*>(matrix.values.data());
  RowScratch<Value> scratch;
  std::int64_t next = begin;
  std::int64_t kept = begin;
  for (std::int64_t& row_end : row_ends) {
    sort_row(columns + next, values + next, row_end - next, scratch);
    while (next < row_end) {
      const std::int32_t column = columns[next];
      Value sum = values[next];
      for (++next; next < row_end && columns[next] == column; ++next) sum += values[next];
      if (sum == 0.0) continue;
      columns[kept] = column;
      values[kept++] = sum;
    }
    row_end = kept;
  }
  return kept;
}

// Neighbouring bands share huge pages, and threads that fault the same one in at once each clear a copy.
template <class Item>
void resize_and_fault_in(HostArray<Item>& array, std::int64_t size, int threads) {
  array.resize(size);
  constexpr std::int64_t page = 4096 / sizeof(Item);
  run_blocks({.size = size, .length = 512 * page}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto i = begin; i < end; i += page) array[i] = 0;
  });
}

// Where each band's rows end in the matrix.
std::span<std::int64_t> band_row_ends(HostCsr& matrix, const Blocks& bands, std::int64_t band) {
  return std::span(matrix.row_offsets).subspan(bands.begin(band) + 1, bands.end(band) - bands.begin(band));
}

// Closes the gaps that duplicates have left after the bands. `kept` has the offsets that they should have.
void close_gaps(HostCsr& matrix, const Blocks& bands, std::span<const std::int64_t> offsets,
                std::span<const std::int64_t> kept, int threads) {
  HostArray<std::int32_t> columns(kept.back());
  const int width = doubles_per_number(matrix.is_complex);
  HostArray<double> values(width * kept.back());
  run_tasks(bands.count(), threads, [&](std::int64_t band, int /*worker*/) {
    const std::int64_t count = kept[band + 1] - kept[band];
    std::copy_n(matrix.column_indices.begin() + offsets[band], count, columns.begin() + kept[band]);
    std::copy_n(matrix.values.begin() + width * offsets[band], width * count,
                values.begin() + width * kept[band]);
    for (std::int64_t& row_end : band_row_ends(matrix, bands, band)) row_end -= offsets[band] - kept[band];
  });
  matrix.column_indices = std::move(columns);
  matrix.values = std::move(values);
}

}  // namespace

// The batches in their order, seen a band at a time.
class Assembler::Batches {
 public:
  explicit Batches(const Assembler& owner)
      : entries_(owner.entries_.in_order()), starts_(owner.band_starts_.in_order()) {}

  std::int64_t count_entries(std::int64_t band) const {
    std::int64_t count = 0;
    for (const auto& starts : starts_) count += starts.items[band + 1] - starts.items[band];
    return count;
  }

  // Visits every `step`-th, so with 2 the real parts of complex entries.
  template <int step = 1, class Visit>
  void for_each_entry(std::int64_t band, const Visit& visit) const {
    for (std::size_t batch = 0; batch < entries_.size(); ++batch) {
      const auto starts = starts_[batch].items.subspan(band, 2);
      const auto entries = entries_[batch].items.subspan(starts[0], starts[1] - starts[0]);
      for (std::size_t i = 0; i < entries.size(); i += step) visit(entries[i]);
    }
  }

  // Sorts a band's entries into its rows, from the place `begin` on. Returns the end of what is kept.
  template <class Value>
  std::int64_t fill_band(HostCsr& matrix, const Blocks& bands, std::int64_t band, std::int64_t begin) const {
    constexpr int width = std::is_same_v<Value, double> ? 1 : 2;
    // A counting sort. Each row's slot holds its count, then its next free place, and so at last its end.
    const std::span<std::int64_t> row_ends = band_row_ends(matrix, bands, band);
    std::int64_t* slots = matrix.row_offsets.data() + 1;
    std::ranges::fill(row_ends, 0);
    for_each_entry<width>(band, [&](const Entry& entry) { ++slots[entry.row]; });
    std::int64_t row_begin = begin;
    for (std::int64_t& slot : row_ends) row_begin += std::exchange(slot, row_begin);
    for_each_entry<width>(band, [&](const Entry& entry) {
      const std::int64_t place = slots[entry.row]++;
      matrix.column_indices[place] = entry.column();
      for (int part = 0; part < width; ++part) matrix.values[width * place + part] = (&entry)[part].value;
    });
    return normalise_rows<Value>(matrix, begin, row_ends);
  }

 private:
  std::vector<Pieces<Entry>::Piece> entries_;
  std::vector<Pieces<std::uint32_t>::Piece> starts_;
};

Assembler::Assembler(std::int64_t rows, std::int64_t columns, int threads, bool is_complex)
    : rows_(rows),
      columns_(columns),
      threads_(threads),
      is_complex_(is_complex),
      entries_(threads),
      band_starts_(threads) {
  for (band_shift_ = min_band_shift; rows > max_bands << band_shift_;) ++band_shift_;
  band_count_ = Blocks{rows, 1 << band_shift_}.count();
}

void Assembler::add(std::int64_t sequence, int worker, std::span<const Entry> entries) {
  if (entries.empty()) return;
  const int shift = band_shift_;
  std::array<std::uint32_t, max_bands + 1> places{};
  for (const Entry& entry : entries) ++places[(entry.row >> shift) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  band_starts_.add_copy(sequence, worker, std::span(places).first(band_count_ + 1));

  const std::span<Entry> grouped = entries_.add(sequence, worker, entries.size());
  for (const Entry& entry : entries) grouped[places[entry.row >> shift]++] = entry;
}

std::optional<Entry> Assembler::find_mirror_clash() const {
  const Batches batches(*this);
  const auto place = [](const Entry& entry) { return std::int64_t{entry.row} << 32 | entry.column(); };
  std::vector<std::optional<Entry>> clashes(band_count_);
  run_tasks(band_count_, threads_, [&](std::int64_t band, int /*worker*/) {
    std::vector<Entry> entries;
    batches.for_each_entry(band, [&](const Entry& entry) { entries.push_back(entry); });
    std::ranges::sort(entries, {}, place);
    const auto clash = std::ranges::adjacent_find(entries, [&](const Entry& a, const Entry& b) {
      return place(a) == place(b) && a.is_mirror_image() != b.is_mirror_image();
    });
    if (clash != entries.end()) clashes[band] = *clash;
  });
  const auto first = std::ranges::find_if(clashes, [](const auto& clash) { return clash.has_value(); });
  return first != clashes.end() ? *first : std::nullopt;
}

HostCsr Assembler::finish() {
  const Batches batches(*this);
  const Blocks bands{rows_, 1 << band_shift_};
  const int width = doubles_per_number(is_complex_);
  std::vector<std::int64_t> offsets(band_count_ + 1, 0);
  run_tasks(band_count_, threads_, [&](std::int64_t band, int /*worker*/) {
    offsets[band + 1] = batches.count_entries(band) / width;
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  const double entry_bytes = width * (sizeof(Entry) + sizeof(double)) + sizeof(std::int32_t);
  // A row has its offset, and is of no use without its value in one vector.
  constexpr double row_bytes = sizeof(std::int64_t) + sizeof(double);
  require_host_memory(entry_bytes * offsets.back() + row_bytes * rows_, "the matrix");
  HostCsr matrix{.rows = rows_, .columns = columns_, .is_complex = is_complex_};
  resize_and_fault_in(matrix.row_offsets, rows_ + 1, threads_);
  resize_and_fault_in(matrix.column_indices, offsets.back(), threads_);
  resize_and_fault_in(matrix.values, width * offsets.back(), threads_);

  std::vector<std::int64_t> kept(band_count_ + 1, 0);
  run_tasks(band_count_, threads_, [&](std::int64_t band, int /*worker*/) {
    const auto fill = is_complex_ ? &Batches::fill_band<Scalar> : &Batches::fill_band<double>;
    kept[band + 1] = (batches.*fill)(matrix, bands, band, offsets[band]) - offsets[band];
  });
  entries_.release();

  std::partial_sum(kept.begin(), kept.end(), kept.begin());
  if (kept != offsets) close_gaps(matrix, bands, offsets, kept, threads_);
  return matrix;
}

}  // namespace headrace::io
