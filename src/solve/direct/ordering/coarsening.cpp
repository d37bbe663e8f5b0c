#include "solve/direct/ordering/coarsening.hpp"

#include "runtime/cpu/thread_scratch.hpp"
#include "runtime/team.hpp"

namespace headrace::direct {
namespace {

constexpr Index unmatched = -1;
// A vertex does not join a neighbour with this many times its edges, or a star would become one vertex.
constexpr Index hub_degrees = 12;
// About so many of a hub's neighbours join each other instead.
constexpr Index siblings = 4;

// The same from both ends. Strong edges between light vertices come first, and a hash orders the rest.
HEADRACE_HD std::uint64_t rating(std::uint32_t u, std::uint32_t v, Index strength, float lightness,
                                 std::uint32_t seed) {
  const std::uint32_t lot = ((u + v + seed) * 0x9e3779b1U ^ (u ^ v) * 0x85ebca6bU) * 0xc2b2ae35U;
  const auto squared = static_cast<float>(strength) * static_cast<float>(strength);
  return std::uint64_t{(bits_of_float(squared * lightness) >> 20 << 20) | lot >> 12} << 32;
}

struct Handshake {
  GraphView graph;
  std::uint32_t seed;
  // One over the weight, and zero once a vertex is matched.
  float* lightness;
  Index* leaders;

  // The best neighbour that is still free, or else the vertex itself.
  HEADRACE_HD Index choose(Index vertex, Team team) const {
    const Count start = graph.starts[vertex];
    const float own = lightness[vertex];
    std::uint64_t best = 0;
    for (Index k = team.lane; k < graph.degrees[vertex]; k += team.size) {
      const Index other = graph.targets[start + k];
      best = larger(best,
                    rating(vertex, other, graph.strength(start + k), own * lightness[other], seed) | other);
    }
    best = team.largest(best);
    return best >> 52 != 0 ? static_cast<Index>(best & 0xffffffff) : vertex;
  }
};

// Pairs of vertices that choose each other. Returns the first choice of each vertex.
Buffer<Index> match_pairs(Device& device, const Subgraphs& fine, Index small, std::uint32_t seed,
                          Index* leaders) {
  const GraphView graph = fine.graph.view();
  const Buffer<float> lightness(device, graph.vertices);
  const Handshake matching = {graph, seed, lightness.data(), leaders};
  const Index* firsts = fine.firsts.data();
  const Index* subgraph_of = fine.subgraph_of.data();
  for_each(device, graph.vertices, [=] HEADRACE_HD(Count v) {
    const bool rests = firsts[subgraph_of[v] + 1] - firsts[subgraph_of[v]] <= small;
    matching.lightness[v] = rests ? 0 : 1 / static_cast<float>(graph.weights[v]);
    leaders[v] = rests ? static_cast<Index>(v) : unmatched;
  });
  Buffer<Index> favourites(device, graph.vertices);
  const Buffer<Index> later_choices(device, graph.vertices);
  // A second round pays only while all edges are alike.
  for (int round = 0; round < (graph.strengths != nullptr ? 1 : 2); ++round) {
    Index* choices = round == 0 ? favourites.data() : later_choices.data();
    for_each_team(device, {graph.vertices, fine.graph.slots()}, [=] HEADRACE_HD(Count v, Team team) {
      if (leaders[v] != unmatched) return;
      const Index choice = matching.choose(static_cast<Index>(v), team);
      if (team.leads()) choices[v] = choice;
    });
    for_each(device, graph.vertices, [=] HEADRACE_HD(Count v) {
      if (leaders[v] != unmatched || choices[v] == v || choices[choices[v]] != v) return;
      leaders[v] = smaller(static_cast<Index>(v), choices[v]);
      matching.lightness[v] = 0;
    });
  }
  return favourites;
}

// For each vertex, the one that stands for its group.
Buffer<Index> find_groups(Device& device, const Subgraphs& fine, Index small, std::uint32_t seed) {
  const GraphView graph = fine.graph.view();
  const Buffer<Index> pair_buffer(device, graph.vertices);
  const Buffer<Index> favourite_buffer = match_pairs(device, fine, small, seed, pair_buffer.data());
  const Index* pairs = pair_buffer.data();
  const Index* favourites = favourite_buffer.data();
  const auto meeting_buffer = Buffer<std::uint64_t>::filled_with_byte(device, graph.vertices, -1);
  std::uint64_t* meetings = meeting_buffer.data();
  const auto hangs_on_hub = [=] HEADRACE_HD(Count v) {
    return pairs[v] == unmatched && graph.degrees[favourites[v]] / hub_degrees > graph.degrees[v];
  };
  const auto meeting_of = [=] HEADRACE_HD(Count v) {
    const Index hub = favourites[v];
    return (scramble(hub) + scramble(v + seed) % (graph.degrees[hub] / siblings)) % graph.vertices;
  };
  for_each(device, graph.vertices, [=] HEADRACE_HD(Count v) {
    if (hangs_on_hub(v)) atomic_lower(meetings[meeting_of(v)], v);
  });
  Buffer<Index> leader_buffer(device, graph.vertices);
  Index* leaders = leader_buffer.data();
  for_each(device, graph.vertices, [=] HEADRACE_HD(Count v) {
    Index leader = pairs[v];
    if (hangs_on_hub(v)) {
      const auto sibling = static_cast<Index>(meetings[meeting_of(v)]);
      leader = favourites[sibling] == favourites[v] ? sibling : unmatched;
    } else if (leader == unmatched) {
      leader = pairs[favourites[v]];
    }
    leaders[v] = leader != unmatched ? leader : static_cast<Index>(v);
  });
  return leader_buffer;
}

struct Contraction {
  GraphView fine;
  const Index* coarse_of;
  // Each coarse vertex's list of members.
  const Index* first_members;
  const Index* next_members;
  const Count* starts;
  Index* degrees;
  Index* targets;
  Index* strengths;

  // Calls add(coarse neighbour, strength) for the edges of the members.
  template <class Add>
  HEADRACE_HD void visit(Count vertex, Team team, const Add& add) const {
    for (Index member = first_members[vertex]; member >= 0; member = next_members[member]) {
      const Count start = fine.starts[member];
      const Index degree = fine.degrees[member];
      for (Index k = team.lane; k < degree; k += team.size)
        add(coarse_of[fine.targets[start + k]], fine.strength(start + k));
    }
  }

  // `sums` has a zero for each coarse vertex, and is left so.
  void merge_by_marks(Count vertex, Index* sums) const {
    Index* own = targets + starts[vertex];
    Index degree = 0;
    sums[vertex] = 1;
    visit(vertex, Team(), [&](Index other, Index strength) {
      own[degree] = other;
      degree += sums[other] == 0 ? 1 : 0;
      sums[other] += strength;
    });
    sums[vertex] = 0;
    for (Index k = 0; k < degree; ++k) strengths[starts[vertex] + k] = std::exchange(sums[own[k]], 0);
    degrees[vertex] = degree;
  }

  // The vertex's own slots are the table.
  HEADRACE_HD void merge_by_hashing(Count vertex, Team team) const {
    constexpr unsigned vacant = ~0U;
    auto* keys = reinterpret_cast<unsigned*>(targets + starts[vertex]);
    Index* sums = strengths + starts[vertex];
    const Count slots = starts[vertex + 1] - starts[vertex];
    for (Count slot = team.lane; slot < slots; slot += team.size) {
      keys[slot] = vacant;
      sums[slot] = 0;
    }
    team.synchronize();
    visit(vertex, team, [&](Index other, Index strength) {
      if (other == vertex) return;
      const auto key = static_cast<unsigned>(other);
      Count slot = static_cast<Count>(key * 0x9e3779b1U) * slots >> 32;
      for (unsigned held = 0; (held = atomic_replace(keys[slot], vacant, key)) != vacant && held != key;)
        slot = slot + 1 < slots ? slot + 1 : 0;
      atomic_add(sums[slot], strength);
    });
    Count next = 0;
    for (Count first = 0; first < slots; first += team.size) {
      team.synchronize();
      const bool is_inside = first + team.lane < slots;
      const unsigned key = is_inside ? keys[first + team.lane] : vacant;
      const Index sum = is_inside ? sums[first + team.lane] : 0;
      const Count place = team.take_places(key != vacant ? 1 : 0, next);
      team.synchronize();
      if (key == vacant) continue;
      keys[place] = key;
      sums[place] = sum;
    }
    if (team.leads()) degrees[vertex] = static_cast<Index>(next);
  }
};

Graph contract(Device& device, const GraphView& fine_graph, const Index* coarse_of, Index vertices,
               Merging merging) {
  const GraphView fine = fine_graph;
  const auto first_buffer = Buffer<Index>::filled_with_byte(device, vertices, -1);
  const Buffer<Index> next_buffer(device, fine.vertices);
  Index* first_members = first_buffer.data();
  Index* next_members = next_buffer.data();
  for_each(device, fine.vertices, [=] HEADRACE_HD(Count v) {
    next_members[v] = atomic_exchange(first_members[coarse_of[v]], static_cast<Index>(v));
  });
  Graph coarse(device, vertices);
  Count* starts = coarse.starts.data();
  Index* weights = coarse.weights.data();
  for_each(device, vertices, [=] HEADRACE_HD(Count vertex) {
    Count slots = 0;
    Index weight = 0;
    for (Index member = first_members[vertex]; member >= 0; member = next_members[member]) {
      slots += fine.degrees[member];
      weight += fine.weights[member];
    }
    starts[vertex] = slots;
    weights[vertex] = weight;
  });
  coarse.place_slots(device);
  coarse.strengths = {device, coarse.slots()};
  const Contraction contraction = {fine,
                                   coarse_of,
                                   first_members,
                                   next_members,
                                   starts,
                                   coarse.degrees.data(),
                                   coarse.targets.data(),
                                   coarse.strengths.data()};
  if (merging == Merging::by_hashing) {
    for_each_team(device, {vertices, coarse.slots(), 4},
                  [=] HEADRACE_HD(Count vertex, Team team) { contraction.merge_by_hashing(vertex, team); });
  } else {
    const cpu::ThreadScratch<Index> sums(device, vertices, 0);
    cpu::for_ranges(device, vertices, coarse.slots(), [&](cpu::Range range) {
      Index* own = sums.own();
      for (Count vertex = range.first; vertex < range.last; ++vertex) contraction.merge_by_marks(vertex, own);
    });
  }
  return coarse;
}

}  // namespace

Coarsened coarsen(Device& device, const Subgraphs& fine, Index small, std::uint32_t seed, Merging merging) {
  const Index vertices = fine.graph.vertices();
  Coarsened result = {.coarse_of_fine = find_groups(device, fine, small, seed)};
  Index* coarse_of = result.coarse_of_fine.data();
  Buffer<Count> number_buffer(device, Count{vertices} + 1);
  Count* numbers = number_buffer.data();
  for_each(device, vertices, [=] HEADRACE_HD(Count v) { numbers[v] = coarse_of[v] == v ? 1 : 0; });
  const auto groups = static_cast<Index>(lengths_to_offsets(device, number_buffer));

  Subgraphs& coarse = result.coarse;
  coarse.firsts = {device, fine.firsts.size()};
  coarse.subgraph_of = {device, groups};
  const Index* fine_subgraph_of = fine.subgraph_of.data();
  Index* subgraph_of = coarse.subgraph_of.data();
  for_each(device, vertices, [=] HEADRACE_HD(Count v) {
    if (coarse_of[v] == v) subgraph_of[numbers[v]] = fine_subgraph_of[v];
    coarse_of[v] = static_cast<Index>(numbers[coarse_of[v]]);
  });
  const Index* fine_firsts = fine.firsts.data();
  Index* firsts = coarse.firsts.data();
  coarse.largest =
      reduce<Largest<Index>>(device, coarse.firsts.size(), [=] HEADRACE_HD(Count i, Largest<Index> & most) {
        firsts[i] = static_cast<Index>(numbers[fine_firsts[i]]);
        if (i > 0) most.add(firsts[i] - static_cast<Index>(numbers[fine_firsts[i - 1]]));
      }).value;
  coarse.graph = contract(device, fine.graph.view(), coarse_of, groups, merging);
  return result;
}

}  // namespace headrace::direct
