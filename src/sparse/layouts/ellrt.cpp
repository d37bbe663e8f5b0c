#include "sparse/layouts/ellrt.hpp"

#include "runtime/parallel.hpp"
#include "sparse/layouts/products.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

// Padding is absurd past this many slots an entry, unless the whole matrix is small anyway.
constexpr Count max_slots_per_entry = 8;
constexpr Count slots_always_allowed = 1 << 22;

// T doubles until the threads fill the card this many times, which evens out the last wave, ...
constexpr Count wanted_waves = 4;
// ... but each thread keeps enough entries to have several loads in flight.
constexpr Count least_entries_per_thread = 6;

// The fields of a view that depend on the matrix's shape alone.
EllrtView choose_shape(const Device& device, const CsrArrays& csr) {
  const Count resident = device.properties().resident_threads();
  int threads = 1;
  while (threads < 32 && Count{csr.rows} * threads < wanted_waves * resident &&
         csr.entries >= Count{csr.rows} * threads * 2 * least_entries_per_thread) {
    threads *= 2;
  }
  const Count all_threads = Count{csr.rows} * threads;
  // Smaller blocks spread a small matrix over more multiprocessors.
  const int block_threads = all_threads >= resident / 4 ? 256 : 64;
  return {csr.rows, threads, block_threads, round_up(all_threads, 32), csr.entries};
}

Count slots_of(const EllrtView& shape, Count longest_row) {
  return shape.stride * divide_up(longest_row, shape.threads_per_row);
}

void fill(Device& device, const CsrArrays& csr, const EllrtView& shape, Index* lengths, Index* indices,
          double* values) {
  for_each(device, Count{csr.rows} * shape.threads_per_row, [=] HEADRACE_HD(Count thread) {
    const Count row = thread / shape.threads_per_row;
    const Count lane = thread % shape.threads_per_row;
    if (lane == 0) lengths[row] = static_cast<Index>(csr.length(row));
    const Count last = csr.offsets[row + 1];
    Count position = thread;
    for (Count entry = csr.offsets[row] + lane; entry < last; entry += shape.threads_per_row) {
      indices[position] = csr.indices[entry];
      values[position] = csr.values[entry];
      position += shape.stride;
    }
  });
}

class Ellrt final : public StoredMatrix {
 public:
  Ellrt(Device& device, const CsrArrays& csr, Count longest_row)
      : device_(device),
        shape_(shape_of(csr)),
        view_(choose_shape(device, csr)),
        lengths_(device, csr.rows),
        indices_(device, slots_of(view_, longest_row)),
        values_(device, indices_.size()) {
    fill(device, csr, view_, lengths_.data(), indices_.data(), values_.data());
    view_.lengths = lengths_.data();
    view_.indices = indices_.data();
    view_.values = values_.data();
  }

  Shape shape() const override { return shape_; }
  void apply(const Product& product) const override { run_product(device_, view_, product); }
  std::size_t bytes() const override { return lengths_.bytes() + indices_.bytes() + values_.bytes(); }
  Layout layout() const override { return Layout::ellr_t; }

  std::string detail() const override {
    const std::string threads = "T = " + std::to_string(view_.threads_per_row);
    return device_.is_gpu() ? threads + ", blocks of " + std::to_string(view_.block_threads) : threads;
  }

  RowReader reader() const override {
    return {{.kind = NodeRows::Kind::ellrt, .nodes = view_.rows, .blocks = view_.entries, .ellrt = view_}};
  }

  void refill(const CsrArrays& csr, const RowOrder& /*order*/) override {
    fill(device_, csr, view_, lengths_.data(), indices_.data(), values_.data());
  }

 private:
  Device& device_;
  Shape shape_;
  EllrtView view_;
  Buffer<Index> lengths_;
  Buffer<Index> indices_;
  Buffer<double> values_;
};

}  // namespace

std::optional<std::size_t> ellrt_bytes(const Device& device, const CsrArrays& csr, Count longest_row) {
  const Count slots = slots_of(choose_shape(device, csr), longest_row);
  if (slots > slots_always_allowed && slots > max_slots_per_entry * csr.entries) return std::nullopt;
  return slots * (sizeof(Index) + sizeof(double)) + csr.rows * sizeof(Index);
}

std::unique_ptr<StoredMatrix> build_ellrt(Device& device, const CsrArrays& csr, Count longest_row) {
  if (!ellrt_bytes(device, csr, longest_row)) refuse_ellrt_padding(longest_row, csr.rows, csr.entries);
  return std::make_unique<Ellrt>(device, csr, longest_row);
}

}  // namespace headrace
