#include <set>

#include "direct/matrices.hpp"
#include "solve/direct/square_matrix.hpp"
#include "solve/direct/symbolic.hpp"

namespace headrace::testing {
namespace {

using direct::Merging;

enum class Ordering { by_degree, dissection_by_hashing, dissection_by_marks };

direct::Symbolic symbolic_of(Device& device, const HostCsr& a, Ordering ordering) {
  const Buffer<Count> offsets = buffer_of(device, a.row_offsets);
  const Buffer<Index> indices = buffer_of(device, a.column_indices);
  const auto rows = static_cast<Index>(a.rows);
  const CsrArrays given = {rows, rows, indices.size(), offsets.data(), indices.data()};
  const BlockPattern pattern = direct::symmetric_pattern(
      device, given, arrays_of(transpose_pattern(device, given).pattern, rows), nullptr, nullptr);
  const direct::MergedRows merged = direct::merge_equal_rows(device, arrays_of(pattern, rows));
  const direct::EliminationTree tree =
      ordering == Ordering::by_degree
          ? direct::order_by_minimum_degree(device, merged.graph)
          : direct::order_by_dissection(
                device, merged.graph,
                ordering == Ordering::dissection_by_marks ? Merging::by_marks_on_cpu : Merging::by_hashing);
  return direct::expand_to_rows(device, merged, direct::find_structure(device, merged.graph, tree));
}

// Each front's boundary is just what its pivots' entries and its children's boundaries reach beyond it.
void expect_structure(const HostCsr& a, const direct::Symbolic& symbolic) {
  const direct::FrontTree& tree = symbolic.tree;
  const std::vector<Index> new_of_old = symbolic.new_of_old.to_host();
  const std::vector<Index> boundaries = symbolic.boundaries.to_host();
  const std::vector<Index> places = symbolic.places.to_host();
  ASSERT_EQ(std::ssize(std::set(new_of_old.begin(), new_of_old.end())), a.rows);
  ASSERT_EQ(tree.first_pivots.back(), a.rows);
  std::vector<std::set<Index>> reached(tree.size());
  for (const Triplet& entry : triplets_of(a)) {
    const auto [low, high] = std::minmax(new_of_old[entry.row], new_of_old[entry.column]);
    reached[std::ranges::upper_bound(tree.first_pivots, low) - tree.first_pivots.begin() - 1].insert(high);
  }
  for (Index front = 0; front < tree.size(); ++front) {
    const Index* own = boundaries.data() + tree.boundary_starts[front];
    ASSERT_TRUE(std::equal(own, own + tree.boundary(front),
                           reached[front].lower_bound(tree.first_pivots[front + 1]), reached[front].end()));
    const Index parent = tree.parents[front];
    for (Index i = 0; i < tree.boundary(front); ++i) {
      ASSERT_GT(parent, front);
      const Index place = places[tree.boundary_starts[front] + i];
      ASSERT_EQ(own[i], place < tree.pivots(parent)
                            ? tree.first_pivots[parent] + place
                            : boundaries[tree.boundary_starts[parent] + place - tree.pivots(parent)]);
      reached[parent].insert(own[i]);
    }
  }
}

// Some hubs, each with leaves of its own, and a ring through the hubs.
HostCsr stars(int hubs, int leaves) {
  std::vector<Triplet> entries;
  for (int hub = 0; hub < hubs; ++hub) {
    entries.push_back({hub, (hub + 1) % hubs, 1});
    for (int leaf = 0; leaf < leaves; ++leaf) entries.push_back({hub, hubs + hub * leaves + leaf, 1});
  }
  return from_triplets(hubs * (leaves + 1), hubs * (leaves + 1), entries);
}

// A clique that is one heavy vertex, with a long tail.
HostCsr comet() {
  std::vector<Triplet> entries = triplets_of(chain(620));
  for (int i = 0; i < 480 * 480; ++i) entries.push_back({i / 480, i % 480, 1});
  return from_triplets(620, 620, entries);
}

std::vector<HostCsr> graphs() {
  return {gallery_matrix("poisson2d", 40),
          gallery_matrix("elasticity3d", 6),
          shuffled(irregular_mesh(30)),
          graph_with_hubs(1500),
          scattered(500, 3, 1),
          scattered(200, 120, 1),
          chain(3000),
          stars(3, 300),
          stars(1, 2000),
          comet(),
          side_by_side({chain(1), irregular_mesh(15), chain(2), from_triplets(300, 300, {}), chain(200)}),
          from_triplets(0, 0, {})};
}

class Orderings : public OnEachDevice {
 protected:
  Device& device() const { return *device_of(context()); }
};
RUN_ON_EACH_DEVICE(Orderings);

TEST_P(Orderings, GiveTheStructureOfAnElimination) {
  for (const HostCsr& a : graphs()) {
    SCOPED_TRACE(a.rows);
    for (const Ordering ordering : {Ordering::by_degree, Ordering::dissection_by_hashing})
      expect_structure(a, symbolic_of(device(), a, ordering));
  }
}

TEST_P(Orderings, DissectionIsThatOfOneThreadOfTheCpu) {
  const std::shared_ptr<Device> alone = open_cpu_device({.threads = 1});
  std::vector<HostCsr> all = graphs();
  all.push_back(gallery_matrix("poisson3d", 30));
  for (const HostCsr& a : all) {
    EXPECT_EQ(symbolic_of(device(), a, Ordering::dissection_by_hashing).old_of_new.to_host(),
              symbolic_of(*alone, a, Ordering::dissection_by_marks).old_of_new.to_host())
        << a.rows;
  }
}

TEST_P(Orderings, DissectionSavesWorkOnMeshesInAnyOrder) {
  for (const HostCsr& a :
       {gallery_matrix("poisson3d", 24), shuffled(gallery_matrix("elasticity3d", 12), 3)}) {
    EXPECT_LT(symbolic_of(device(), a, Ordering::dissection_by_hashing).size.multiplications,
              0.9 * symbolic_of(device(), a, Ordering::by_degree).size.multiplications)
        << a.rows;
  }
}

TEST_P(Orderings, ADenseRowGoesLastAndFillsOnlyItself) {
  const HostCsr grid = gallery_matrix("poisson2d", 50);
  std::vector<Triplet> entries = triplets_of(side_by_side({chain(1), grid}));
  for (int column = 1; column <= grid.rows; ++column) entries.push_back({0, column, 1});
  const direct::Symbolic bordered = symbolic_of(
      device(), from_triplets(grid.rows + 1, grid.rows + 1, entries), Ordering::dissection_by_hashing);
  EXPECT_EQ(bordered.old_of_new.to_host().back(), 0);
  EXPECT_LT(bordered.size.entries,
            1.1 * symbolic_of(device(), grid, Ordering::dissection_by_hashing).size.entries + grid.rows);
}

}  // namespace
}  // namespace headrace::testing
