// A leaf is eliminated on sets of bits. Its own vertices have a bit each. Those of the separators around it
// share bits by a hash, which only blurs the counts that guide the choice.
#include "solve/direct/ordering/leaves.hpp"

#include "runtime/thread_block.hpp"

namespace headrace::direct {
namespace {

constexpr int own_words = most_leaf_vertices / 64;
constexpr int set_words = 3 * own_words;
constexpr int outer_bits = 64 * (set_words - own_words);

struct BitSet {
  std::uint64_t words[set_words];

  HEADRACE_HD void add(int bit) { words[bit / 64] |= std::uint64_t{1} << (bit % 64); }
  HEADRACE_HD void remove(int bit) { words[bit / 64] &= ~(std::uint64_t{1} << (bit % 64)); }

  // By bytes, since the oldest x86 has no instruction for it.
  HEADRACE_HD int size() const {
    std::uint64_t bytes = 0;
    for (std::uint64_t word : words) {
      word -= word >> 1 & 0x5555555555555555;
      word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
      bytes += (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    }
    const std::uint64_t pairs = (bytes & 0x00ff00ff00ff00ff) + (bytes >> 8 & 0x00ff00ff00ff00ff);
    return static_cast<int>(pairs * 0x0001000100010001 >> 48);
  }

  // Calls body(bit) for every `step`-th of the leaf's own vertices, from the `first`.
  template <class Body>
  HEADRACE_HD void visit_own(int first, int step, const Body& body) const {
    int seen = 0;
    for (int word = 0; word < own_words; ++word) {
      for (std::uint64_t left = words[word]; left != 0; left &= left - 1) {
        if (seen++ % step == first) body(64 * word + lowest_bit(left));
      }
    }
  }
};

struct LeafState {
  // Of each vertex, with itself. Once it is eliminated, those that it had then.
  BitSet neighbours[most_leaf_vertices];
  // The highest is next.
  int priorities[most_leaf_vertices];
  int turns[most_leaf_vertices];
  int best[most_leaf_vertices];
  Index weight;
};

constexpr int eliminated = INT32_MIN;

// By the edges that its elimination would add, if those within the latest clique are all that there are
// (Rothberg and Eisenstat).
HEADRACE_HD int priority_of(int vertex, int degree, int clique) {
  return -((degree * degree - clique * clique) * most_leaf_vertices + vertex);
}

HEADRACE_HD void eliminate(ThreadBlock block, LeafState& leaf, int count) {
  for (int turn = 0; turn < count; ++turn) {
    int best = eliminated;
    for (int i = block.lane(); i < count; i += block.size()) best = larger(best, leaf.priorities[i]);
    block.raise(leaf.best[turn], best);
    block.synchronize();
    const int pivot = -leaf.best[turn] % most_leaf_vertices;
    BitSet clique = leaf.neighbours[pivot];
    clique.remove(pivot);
    const int clique_size = clique.size();
    clique.visit_own(block.lane(), block.size(), [&](int other) {
      BitSet& set = leaf.neighbours[other];
      for (int word = 0; word < set_words; ++word) set.words[word] |= clique.words[word];
      set.remove(pivot);
      leaf.priorities[other] = priority_of(other, set.size(), clique_size);
    });
    if (block.leads()) {
      leaf.priorities[pivot] = eliminated;
      leaf.turns[pivot] = turn;
    }
    block.synchronize();
  }
}

}  // namespace

void order_leaves(Device& device, const Graph& whole, const Leaves& given, Index vertices, TreeNode* nodes,
                  Index* node_of_vertex) {
  const GraphView graph = whole.view();
  const Leaves leaves = given;
  const auto place_buffer = Buffer<Index>::filled_with_byte(device, graph.vertices, -1);
  Index* places = place_buffer.data();
  for_each(device, vertices, [=] HEADRACE_HD(Count i) { places[leaves.members[i]] = static_cast<Index>(i); });

  const BlockWork work = {leaves.count, Count{vertices} * most_leaf_vertices, 32};
  for_each_block<LeafState>(device, work, [=] HEADRACE_HD(Count item, ThreadBlock block, LeafState & leaf) {
    const Index first = leaves.firsts[item];
    const Index count = leaves.firsts[item + 1] - first;
    if (count == 0) return;
    block.once([&] { leaf.weight = 0; });
    block.for_each(count, [&](int i) {
      const Index vertex = leaves.members[first + i];
      BitSet& set = leaf.neighbours[i] = {};
      set.add(i);
      for (Index k = 0; k < graph.degrees[vertex]; ++k) {
        // Separators alone lie between the leaves.
        const Index other = graph.neighbours(vertex)[k];
        const auto lot = static_cast<std::uint32_t>(other) * 0x9e3779b1U;
        set.add(places[other] >= 0 ? places[other] - first
                                   : most_leaf_vertices + static_cast<int>(lot / (~0U / outer_bits + 1)));
      }
      leaf.priorities[i] = priority_of(i, set.size(), 1);
      leaf.best[i] = eliminated;
      block.add(leaf.weight, graph.weights[vertex]);
    });
    eliminate(block, leaf, count);
    block.for_each(count, [&](int i) {
      const Index vertex = leaves.members[first + i];
      int next = count;
      leaf.neighbours[i].visit_own(
          0, 1, [&](int other) { next = other != i ? smaller(next, leaf.turns[other]) : next; });
      const Count below =
          smaller<Count>(Count{leaf.neighbours[i].size() - 1} * leaf.weight / count, INT32_MAX);
      node_of_vertex[vertex] = first + leaf.turns[i];
      nodes[first + leaf.turns[i]] = {next < count ? first + next : leaves.parents[item],
                                      graph.weights[vertex], static_cast<Index>(below)};
    });
  });
}

}  // namespace headrace::direct
