#include "solve/direct/ordering/graph.hpp"

#include <bit>

#include "sparse/row_work.hpp"

namespace headrace::direct {
namespace {

// Writes number(i), for the i from 0 to count where that is not negative. Returns how many there are.
template <class Number>
HEADRACE_HD Index list_numbers(Team team, Count count, Index* list, const Number& number) {
  Count next = 0;
  for (Count first = 0; first < count; first += team.size) {
    const Index own = first + team.lane < count ? number(first + team.lane) : -1;
    const Count place = team.take_places(own >= 0 ? 1 : 0, next);
    if (own >= 0) list[place] = own;
  }
  return static_cast<Index>(next);
}

// The lowest row that has each one's pattern. Such rows are neighbours, and a 64-bit hash tells them.
Buffer<Index> first_equal_rows(Device& device, const CsrArrays& a, TeamWork work) {
  const Buffer<std::uint64_t> hash_buffer(device, a.rows);
  std::uint64_t* hashes = hash_buffer.data();
  for_each_team(device, work, [=] HEADRACE_HD(Count row, Team team) {
    std::uint64_t sum = 0;
    for (Count k = a.offsets[row] + team.lane; k < a.offsets[row + 1]; k += team.size)
      sum += a.indices[k] != row ? scramble(a.indices[k]) : 0;
    sum = team.sum(sum);
    if (team.leads()) hashes[row] = sum + scramble(row);
  });
  Buffer<Index> first_buffer(device, a.rows);
  Index* firsts = first_buffer.data();
  for_each_team(device, work, [=] HEADRACE_HD(Count row, Team team) {
    auto first = static_cast<Index>(row);
    for (Count k = a.offsets[row] + team.lane; k < a.offsets[row + 1]; k += team.size)
      first = hashes[a.indices[k]] == hashes[row] ? smaller(first, a.indices[k]) : first;
    first = -team.largest(-first);
    if (team.leads()) firsts[row] = first;
  });
  return first_buffer;
}

}  // namespace

void Graph::place_slots(Device& device) { targets = {device, lengths_to_offsets(device, starts)}; }

MergedRows merge_equal_rows(Device& device, const CsrArrays& pattern) {
  const CsrArrays a = pattern;
  const TeamWork work = work_by_rows(device, a);
  const Buffer<Index> first_buffer = first_equal_rows(device, a, work);
  const Index* firsts = first_buffer.data();
  const Buffer<Index> leader_buffer =
      list_where(device, a.rows, [=] HEADRACE_HD(Count row) { return firsts[row] == row; });
  const Index* leaders = leader_buffer.data();
  const auto vertices = static_cast<Index>(leader_buffer.size());

  MergedRows merged = {Graph(device, vertices), Buffer<Index>(device, a.rows)};
  Index* vertex_of = merged.vertex_of_row.data();
  Count* starts = merged.graph.starts.data();
  Index* weights = merged.graph.weights.data();
  for_each_team(device, {vertices, a.entries, 8, work.most_steps}, [=] HEADRACE_HD(Count vertex, Team team) {
    const Index row = leaders[vertex];
    Index degree = 0;
    Index others = 0;
    for (Count k = a.offsets[row] + team.lane; k < a.offsets[row + 1]; k += team.size) {
      const Index column = a.indices[k];
      if (column == row) continue;
      degree += firsts[column] == column ? 1 : 0;
      if (firsts[column] != row) continue;
      vertex_of[column] = static_cast<Index>(vertex);
      ++others;
    }
    degree = team.sum(degree);
    others = team.sum(others);
    if (!team.leads()) return;
    vertex_of[row] = static_cast<Index>(vertex);
    starts[vertex] = degree;
    weights[vertex] = 1 + others;
  });
  merged.graph.place_slots(device);
  Index* degrees = merged.graph.degrees.data();
  Index* targets = merged.graph.targets.data();
  for_each_team(device, {vertices, a.entries, 2, work.most_steps}, [=] HEADRACE_HD(Count vertex, Team team) {
    const Index row = leaders[vertex];
    const Index* columns = a.indices + a.offsets[row];
    const Index degree = list_numbers(team, a.length(row), targets + starts[vertex], [&](Count i) {
      return columns[i] != row && firsts[columns[i]] == columns[i] ? vertex_of[columns[i]] : -1;
    });
    if (team.leads()) degrees[vertex] = degree;
  });
  return merged;
}

Graph subgraph(Device& device, const GraphView& graph, const Index* kept, Index count) {
  const GraphView whole = graph;
  const auto number_buffer = Buffer<Index>::filled_with_byte(device, whole.vertices, -1);
  Index* numbers = number_buffer.data();
  Graph part(device, count);
  Count* starts = part.starts.data();
  Index* weights = part.weights.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) {
    numbers[kept[i]] = static_cast<Index>(i);
    starts[i] = whole.degrees[kept[i]];
    weights[i] = whole.weights[kept[i]];
  });
  part.place_slots(device);
  Index* degrees = part.degrees.data();
  Index* targets = part.targets.data();
  for_each_team(device, {count, part.slots(), 2}, [=] HEADRACE_HD(Count i, Team team) {
    const Index* neighbours = whole.neighbours(kept[i]);
    const Index degree = list_numbers(team, whole.degrees[kept[i]], targets + starts[i],
                                      [&](Count k) { return numbers[neighbours[k]]; });
    if (team.leads()) degrees[i] = degree;
  });
  return part;
}

Buffer<Index> sort_places(Device& device, Buffer<std::uint32_t>& keys, Count limit) {
  Buffer<Index> place_buffer(device, keys.size());
  Index* places = place_buffer.data();
  for_each(device, keys.size(), [=] HEADRACE_HD(Count i) { places[i] = static_cast<Index>(i); });
  sort_by_key(device, keys, place_buffer,
              static_cast<int>(std::bit_width(static_cast<std::uint64_t>(limit))));
  return place_buffer;
}

Buffer<Index> first_places(Device& device, const Buffer<std::uint32_t>& keys, Index limit) {
  Buffer<Index> first_buffer(device, Count{limit} + 1);
  Index* firsts = first_buffer.data();
  const std::uint32_t* sorted = keys.data();
  const Count count = keys.size();
  for_each(device, first_buffer.size(), [=] HEADRACE_HD(Count key) {
    firsts[key] = static_cast<Index>(first_where(0, count, [&](Count i) { return sorted[i] >= key; }));
  });
  return first_buffer;
}

}  // namespace headrace::direct
