#include "row_shares.hpp"

#include <algorithm>

#include "io/dense_layouts.hpp"
#include "io/scalar.hpp"

namespace headrace::cli {
namespace {

HostDense send_columns(Communicator& ranks, const HostDense& vectors, std::span<const Route> routes) {
  const Count columns = ranks.gather(vectors.columns).front();
  HostDense received = io::allocate_dense(total_received(routes), columns, ranks.any(vectors.is_complex));
  for (Count column = 0; column < columns; ++column) {
    const std::span<const double> own = vectors.column(column);
    std::ranges::copy(ranks.exchange(HostArray<double>(own.begin(), own.end()), routes,
                                     doubles_per_number(received.is_complex)),
                      received.column(column).begin());
  }
  return received;
}

}  // namespace

RowShares::RowShares(Communicator& ranks, Count own_rows)
    : ranks_(ranks), first_(ranks.sum_before(own_rows)), all_(ranks.merge(own_rows)) {
  std::vector<Count> counts = ranks.gather(own_rows);
  if (ranks.rank() > 0) std::ranges::fill(counts, 0);
  from_first_ = ranks.find_routes(counts);
}

HostDense RowShares::deal(const std::function<HostDense()>& read) const {
  if (ranks_.is_alone()) return read();
  return send_columns(ranks_, ranks_.rank() == 0 ? read() : HostDense(), from_first_);
}

HostDense RowShares::collect(HostDense own) const {
  return ranks_.is_alone() ? std::move(own) : send_columns(ranks_, own, reversed(from_first_));
}

}  // namespace headrace::cli
