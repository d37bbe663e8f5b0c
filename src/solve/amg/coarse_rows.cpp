#include "solve/amg/coarse_rows.hpp"

#include <numeric>

#include "distributed/directory.hpp"
#include "runtime/parallel.hpp"
#include "runtime/team.hpp"
#include "sparse/collect_pattern.hpp"

namespace headrace::amg {
namespace {

// What adds up to one of the part's rows.
struct Terms {
  Index own_count;
  BlockRows own;
  const Index* ghost_columns;
  SharedItems shared;
  BlockRows arrived;

  HEADRACE_HD Index own_column(Count entry) const {
    return own.indices[entry] < own_count ? own.indices[entry]
                                          : ghost_columns[own.indices[entry] - own_count];
  }

  template <class Add>
  HEADRACE_HD void operator()(Count row, int first, int step, const Add& add) const {
    for (Count entry = own.offsets[row] + first; entry < own.offsets[row + 1]; entry += step)
      add(own_column(entry));
    const Count i = shared.find(row);
    for (Count k = shared.offsets[i]; i < shared.count && k < shared.offsets[i + 1]; ++k) {
      const Index other = shared.places[k];
      for (Count entry = arrived.offsets[other] + first; entry < arrived.offsets[other + 1]; entry += step)
        add(arrived.indices[entry]);
    }
  }
};

// The ghosts that own rows read get their numbers in `directory`; the others get none.
Buffer<Index> number_ghosts(Device& device, const Halo& aggregates, const BlockPattern& terms,
                            Count own_entries, Directory& directory) {
  const Index own = aggregates.own();
  const auto mark_buffer = Buffer<Index>::filled_with_byte(device, aggregates.size() - own, -1);
  Index* marks = mark_buffer.data();
  const Index* indices = terms.indices.data();
  for_each(device, own_entries, [=] HEADRACE_HD(Count entry) {
    if (indices[entry] >= own) atomic_write(marks[indices[entry] - own], 0);
  });
  std::vector<Index> numbers = mark_buffer.to_host();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] == 0) numbers[i] = directory.number(aggregates.ghosts()[i]);
  }
  return buffer_of(device, numbers);
}

HEADRACE_HD Count place_in(const BlockRows& rows, Count row, Index column) {
  const Count first = rows.offsets[row];
  return first_where(first, rows.offsets[row + 1], [&](Count k) { return rows.indices[k] >= column; }) -
         first;
}

// Element (i, j) of the row's k-th block.
HEADRACE_HD Count element(const BlockRows& rows, Count row, Count k, int i, int j, int m) {
  const Count first = rows.offsets[row];
  return (first * m + i * (rows.offsets[row + 1] - first) + k) * m + j;
}

void add_terms(Device& device, const Terms& terms, const NodeRows& merged, double* sums) {
  const BlockRows to = merged.plain;
  const int m = merged.block;
  for_each_team(device, {merged.nodes, merged.blocks, 2}, [=] HEADRACE_HD(Count row, Team team) {
    const Count first = terms.own.offsets[row];
    const Count length = terms.own.offsets[row + 1] - first;
    const bool has_grown = to.offsets[row + 1] - to.offsets[row] > length;
    for (Count k = team.lane; k < length; k += team.size) {
      const Count place = has_grown ? place_in(to, row, terms.own_column(first + k)) : k;
      for (int i = 0; i < m; ++i) {
        for (int j = 0; j < m; ++j)
          sums[element(to, row, place, i, j, m)] = terms.own.values[element(terms.own, row, k, i, j, m)];
      }
    }
  });
  // One thread has a row of unknowns, so its terms are added in a fixed order.
  const Count rows = Count{terms.shared.count} * m;
  for_each_team(device, {rows, rows}, [=] HEADRACE_HD(Count item, Team /*alone*/) {
    const Index row = terms.shared.items[item / m];
    const auto i = static_cast<int>(item % m);
    for (Count s = terms.shared.offsets[item / m]; s < terms.shared.offsets[item / m + 1]; ++s) {
      const Index other = terms.shared.places[s];
      const Count first = terms.arrived.offsets[other];
      for (Count k = 0; first + k < terms.arrived.offsets[other + 1]; ++k) {
        const Count place = place_in(to, row, terms.arrived.indices[first + k]);
        for (int j = 0; j < m; ++j)
          sums[element(to, row, place, i, j, m)] +=
              terms.arrived.values[element(terms.arrived, other, k, i, j, m)];
      }
    }
  });
}

}  // namespace

CoarseRows::CoarseRows(const Halo& aggregates, const BlockPattern& terms) : aggregates_(&aggregates) {
  Communicator& communicator = aggregates.communicator();
  Device& device = communicator.device();
  const Index own = aggregates.own();

  const std::vector<Count> leaving = to_host(device, terms.offsets.data() + own, Count{terms.rows} - own + 1);
  HostArray<Count> lengths(leaving.size() - 1);
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = leaving[i + 1] - leaving[i];
  routes_ = reversed(aggregates.routes());
  HostArray<Count> arriving = communicator.exchange(std::move(lengths), routes_);
  arriving.push_back(0);
  std::exclusive_scan(arriving.begin(), arriving.end(), arriving.begin(), Count{0});
  Route rows_before;
  for (Route& route : routes_) {
    const Route first =
        std::exchange(rows_before, {0, rows_before.sent + route.sent, rows_before.received + route.received});
    route.sent = leaving[rows_before.sent] - leaving[first.sent];
    route.received = arriving[rows_before.received] - arriving[first.received];
  }

  HostArray<Address> addresses;
  for (const Index column :
       to_host(device, terms.indices.data() + leaving.front(), leaving.back() - leaving.front()))
    addresses.push_back(aggregates.address(column));
  Directory directory(communicator, own);
  columns_ = number_ghosts(device, aggregates, terms, leaving.front(), directory);
  std::vector<Index> arrived_columns;
  for (const Address address : communicator.exchange(std::move(addresses), routes_))
    arrived_columns.push_back(directory.number(address));
  arrived_ = {static_cast<Index>(arriving.size() - 1), buffer_of(device, arriving),
              buffer_of(device, arrived_columns)};
  halo_ = std::make_shared<Halo>(std::move(directory).close({columns_.span(), arrived_.indices.span()}));

  const Count most = leaving.front() + arrived_.entries();
  pattern_ = collect_pattern(device, {own, halo_->size(), most, most},
                             Terms{own, rows_of(terms, 1, nullptr).plain, columns_.data(),
                                   aggregates.shared_items(), rows_of(arrived_, 1, nullptr).plain})
                 .value_or(BlockPattern());
}

Buffer<double> CoarseRows::sum(const BlockPattern& terms, const Buffer<double>& values, int block) const {
  Communicator& communicator = aggregates_->communicator();
  Device& device = communicator.device();
  HostArray<double> leaving(total_sent(routes_) * block * block);
  device.copy(leaving.data(), values.data() + values.size() - leaving.size(),
              leaving.size() * sizeof(double));
  const Buffer<double> arrived =
      buffer_of(device, communicator.exchange(std::move(leaving), routes_, block * block));

  auto sums = Buffer<double>::zeros(device, pattern_.entries() * block * block);
  add_terms(device,
            {aggregates_->own(), rows_of(terms, block, values.data()).plain, columns_.data(),
             aggregates_->shared_items(), rows_of(arrived_, block, arrived.data()).plain},
            rows_of(pattern_, block, nullptr), sums.data());
  return sums;
}

}  // namespace headrace::amg
