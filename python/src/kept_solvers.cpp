#include "kept_solvers.hpp"

#include <fmt/format.h>

#include "fingerprint.hpp"

namespace headrace::python {
namespace {

constexpr std::size_t most_patterns = 8;
// The latest stays whatever its size, since its gradient is likely to follow.
constexpr std::size_t most_bytes = std::size_t{2} << 30;

std::size_t count_entries(Device& device, const StoredMatrix& matrix) {
  const Count last = matrix.offsets.is_wide()
                         ? read_value(device, static_cast<const Count*>(matrix.offsets.data()) + matrix.size)
                         : read_value(device, static_cast<const Index*>(matrix.offsets.data()) + matrix.size);
  if (last < 0 || last > static_cast<Count>(matrix.values.size())) {
    throw InputError(
        fmt::format("the last row ends at {}, but the matrix has {} values", last, matrix.values.size()));
  }
  return last;
}

IndexView first_indices(const IndexView& indices, std::size_t count) {
  if (indices.is_wide()) return std::span(static_cast<const Count*>(indices.data()), count);
  return std::span(static_cast<const Index*>(indices.data()), count);
}

}  // namespace

void KeptSolvers::lend(const StoredMatrix& matrix, const SolverOptions& options,
                       const std::function<void(Solver&)>& use) {
  const std::scoped_lock lock(mutex_);
  const DeviceScope scope(*device_of(context_));
  const Key key = {matrix.size,
                   matrix.values.size(),
                   matrix.offsets.size(),
                   fingerprint(context_, matrix.offsets),
                   fingerprint(context_, matrix.indices),
                   matrix.values.type(),
                   options.method,
                   options.precond,
                   options.block_size,
                   fingerprint(context_, words_of(options.coordinates))};
  const std::uint64_t value_hash = fingerprint(context_, words_of(matrix.values));
  const auto attempt = [&] {
    Kept kept = take(key, value_hash, matrix, options);
    use(kept.solver);
    context_.synchronize();
    kept_.push_front(std::move(kept));
  };
  try {
    attempt();
  } catch (const OutOfMemory&) {
    if (kept_.empty()) throw;
    kept_.clear();
    attempt();
  }
  while (kept_.size() > most_patterns || (kept_.size() > 1 && context_.memory_usage().bytes > most_bytes))
    kept_.pop_back();
}

KeptSolvers::Kept KeptSolvers::take(const Key& key, std::uint64_t value_hash, const StoredMatrix& matrix,
                                    const SolverOptions& options) {
  const auto found = std::ranges::find(kept_, key, &Kept::key);
  if (found == kept_.end()) return make(key, value_hash, matrix, options);
  Kept kept = std::move(*found);
  kept_.erase(found);
  if (std::exchange(kept.value_hash, value_hash) != value_hash) {
    Buffer<std::uint32_t> storage;
    kept.solver.update_values(key.offsets > 0
                                  ? matrix.values.subspan(0, kept.entries)
                                  : kept.order.arrange(*device_of(context_), matrix.values, storage));
  }
  return kept;
}

KeptSolvers::Kept KeptSolvers::make(const Key& key, std::uint64_t value_hash, const StoredMatrix& matrix,
                                    const SolverOptions& options) {
  if (matrix.size > max_dimension)
    throw InputError(fmt::format("the matrix has {} rows; the most is {}", matrix.size, max_dimension));
  Device& device = *device_of(context_);
  CsrView csr = {matrix.size, matrix.size, matrix.offsets};
  SortedTriplets sorted;
  Buffer<std::uint32_t> storage;
  if (key.offsets > 0) {
    csr.values = matrix.values.subspan(0, count_entries(device, matrix));
    csr.column_indices = first_indices(matrix.indices, csr.values.size());
  } else {
    sorted = sort_triplets(device, static_cast<Index>(matrix.size), matrix.indices);
    csr.row_offsets = sorted.offsets.span();
    csr.column_indices = sorted.columns.span();
    csr.values = sorted.order.arrange(device, matrix.values, storage);
  }
  return {key, value_hash, Solver(Matrix(context_, csr, {.block_size = options.block_size}), options),
          csr.values.size(), std::move(sorted.order)};
}

}  // namespace headrace::python
