// Regions grow as in Boruvka's algorithm: each joins the one that it has its strongest coupling to. All the
// couplings between the two then vote on whether it is negated.
#include <cmath>

#include "runtime/parallel.hpp"
#include "solve/amg/modes/unknown_scales.hpp"
#include "sparse/union_find.hpp"

namespace headrace::amg {
namespace {

// Whole numbers add up to the same in any order.
constexpr double votes_of_full_coupling = 256;
constexpr std::uint64_t no_partner = ~std::uint64_t{0};

struct Regions {
  BlockRows a;
  double unit;
  double* scales;
  Index* region_of;

  // Calls body(region, coupling) for the entries that leave the row's region.
  template <class Body>
  HEADRACE_HD void visit_border(Count row, const Body& body) const {
    for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
      const Index other = region_of[a.indices[k]];
      if (other != region_of[row] && a.values[k] != 0)
        body(other, unit * scales[row] * a.values[k] * scales[a.indices[k]]);
    }
  }
};

// Returns whether any region had a neighbour.
bool join_regions(Device& device, Count rows, const Regions& regions) {
  const auto partner_buffer = Buffer<std::uint64_t>::filled_with_byte(device, rows, 0xff);
  const auto vote_buffer = Buffer<int>::zeros(device, rows);
  // Each region as it is, and negated.
  const Buffer<unsigned> parent_buffer(device, 2 * rows);
  std::uint64_t* partners = partner_buffer.data();
  int* votes = vote_buffer.data();
  unsigned* parents = parent_buffer.data();
  const auto at_border = reduce<FirstSeen>(device, rows, [=] HEADRACE_HD(Count row, FirstSeen & seen) {
    for (Count i = 2 * row; i < 2 * row + 2; ++i) parents[i] = static_cast<unsigned>(i);
    std::uint64_t best = no_partner;
    regions.visit_border(row, [&](Index other, double coupling) {
      const std::uint64_t weakness = ~bits_of_float(static_cast<float>(std::fabs(coupling)));
      best = smaller(best, weakness << 32 | static_cast<unsigned>(other));
    });
    atomic_lower(partners[regions.region_of[row]], best);
    if (best != no_partner) seen.add(row);
  });
  if (!at_border) return false;

  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const Index own = regions.region_of[row];
    int against = 0;
    regions.visit_border(row, [&](Index other, double coupling) {
      if (other == static_cast<Index>(partners[own]))
        against += static_cast<int>(
            std::copysign(1 + votes_of_full_coupling * smaller(std::fabs(coupling), 1.0), coupling));
    });
    if (against != 0) atomic_add(votes[own], against);
  });
  for_each(device, rows, [=] HEADRACE_HD(Count region) {
    if (partners[region] == no_partner) return;
    const auto own = static_cast<unsigned>(region);
    const auto other = static_cast<unsigned>(partners[region]);
    // Of two that chose each other, one decides.
    if (static_cast<unsigned>(partners[other]) == own && own < other) return;
    const unsigned negates = votes[region] > 0 ? 1 : 0;
    unite(parents, 2 * own, 2 * other + negates);
    unite(parents, 2 * own + 1, 2 * other + 1 - negates);
  });
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    const unsigned root = find_root(parents, 2 * static_cast<unsigned>(regions.region_of[row]));
    regions.region_of[row] = static_cast<Index>(root / 2);
    if (root % 2 != 0) regions.scales[row] = -regions.scales[row];
  });
  return true;
}

}  // namespace

void choose_signs(Device& device, const BlockMatrix& scalar, double unit, double* scales) {
  const Count rows = scalar.pattern.rows;
  const Buffer<Index> region_buffer(device, rows);
  Index* region_of = region_buffer.data();
  for_each(device, rows, [=] HEADRACE_HD(Count row) { region_of[row] = static_cast<Index>(row); });
  while (join_regions(device, rows, {scalar.rows().plain, unit, scales, region_of})) {
  }
}

}  // namespace headrace::amg
