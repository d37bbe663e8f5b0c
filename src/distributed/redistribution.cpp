#include "distributed/redistribution.hpp"

#include <numeric>

#include "distributed/graph_partition.hpp"

namespace headrace {
namespace {

HostArray<Index> download_columns(Device& device, const GivenRows& given) {
  const IndexReader reader = given.columns.reader();
  HostArray<Index> columns(given.entries);
  if (reader.wide == nullptr) {
    device.copy(columns.data(), reader.narrow, columns.size() * sizeof(Index));
  } else {
    std::ranges::copy(to_host(device, reader.wide, given.entries), columns.begin());
  }
  return columns;
}

// For every row of the whole matrix. Part 0 sees the whole pattern, and none of the values.
HostArray<Index> choose_owners(Communicator& communicator, const HostArray<Count>& lengths,
                               const HostArray<Index>& columns, int block) {
  HostArray<Count> offsets = communicator.concatenate(lengths, false);
  const HostArray<Index> all_columns = communicator.concatenate(columns, false);
  offsets.push_back(0);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), Count{0});
  return communicator.concatenate(communicator.rank() == 0
                                      ? partition_graph(offsets, all_columns, block, communicator.size())
                                      : HostArray<Index>());
}

// Turns each row's owner into its new number.
void number_by_owner(HostArray<Index>& rows, int parts) {
  std::vector<Index> next(parts);
  for (const Index owner : rows) ++next[owner];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), 0);
  for (Index& row : rows) row = next[row]++;
}

}  // namespace

template <class T>
HostArray<T> Redistribution::send_rows(const T* given, int width) const {
  HostArray<T> sent;
  sent.reserve(leaving_.size() * width);
  for (const Count row : leaving_) sent.insert(sent.end(), given + row * width, given + (row + 1) * width);
  return communicator_.exchange(std::move(sent), row_routes_, width);
}

template <class T>
HostArray<T> Redistribution::send_entries(const T* given) const {
  HostArray<T> sent;
  sent.reserve(offsets_.back());
  for (const Index row : leaving_) sent.insert(sent.end(), given + offsets_[row], given + offsets_[row + 1]);
  return communicator_.exchange(std::move(sent), entry_routes_);
}

Redistribution::Redistribution(Communicator& communicator, const GivenRows& given, int block,
                               MovedRows& moved)
    : communicator_(communicator),
      offsets_(to_host(communicator.device(), given.offsets.data(), Count{given.rows} + 1)),
      leaving_(given.rows) {
  const Count all_rows = communicator.merge(Count{given.rows});
  require_partitioner(all_rows);
  const Count first = communicator.sum_before(given.rows);
  HostArray<Count> lengths(given.rows);
  for (Index row = 0; row < given.rows; ++row) lengths[row] = offsets_[row + 1] - offsets_[row];
  HostArray<Index> columns = download_columns(communicator.device(), given);
  const std::vector<double> values = to_host(communicator.device(), given.values.data(), given.entries);
  HostArray<Index> owners = choose_owners(communicator, lengths, columns, block);

  std::vector<Count> rows(communicator.size());
  std::vector<Count> entries(communicator.size());
  for (Index row = 0; row < given.rows; ++row) {
    ++rows[owners[first + row]];
    entries[owners[first + row]] += lengths[row];
  }
  row_routes_ = communicator.find_routes(rows);
  entry_routes_ = communicator.find_routes(entries);
  std::iota(leaving_.begin(), leaving_.end(), 0);
  std::ranges::stable_sort(leaving_, {}, [&](Index row) { return owners[first + row]; });

  number_by_owner(owners, communicator.size());
  for (Index& column : columns) column = owners[column];
  moved.columns = send_entries(columns.data());
  moved.values = send_entries(values.data());
  for (const Count length : send_rows(lengths.data(), 1))
    moved.offsets.push_back(moved.offsets.back() + length);
  std::vector<Count> names(given.rows);
  std::iota(names.begin(), names.end(), first);
  for (const Count name : send_rows(names.data(), 1)) moved.names.push_back(name);
}

HostArray<double> Redistribution::move_rows(const double* given, int width) const {
  return send_rows(to_host(communicator_.device(), given, std::ssize(leaving_) * width).data(), width);
}

HostArray<double> Redistribution::move_entries(const double* given) const {
  return send_entries(to_host(communicator_.device(), given, offsets_.back()).data());
}

void Redistribution::return_rows(const double* moved, double* given) const {
  Device& device = communicator_.device();
  HostArray<double> sent(total_received(row_routes_));
  device.copy(sent.data(), moved, sent.size() * sizeof(double));
  const HostArray<double> returned = communicator_.exchange(std::move(sent), reversed(row_routes_));
  HostArray<double> in_order(returned.size());
  for (std::size_t i = 0; i < returned.size(); ++i) in_order[leaving_[i]] = returned[i];
  device.copy(given, in_order.data(), in_order.size() * sizeof(double));
}

}  // namespace headrace
