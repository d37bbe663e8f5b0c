// Disjoint sets that the threads of a loop join at the same time. Each node starts as its own parent.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

// Shortens the path on its way. A parent is never above its child, so the root is a tree's lowest node.
HEADRACE_HD inline unsigned find_root(unsigned* parents, unsigned node) {
  for (unsigned parent = atomic_read(parents[node]); parent != node; parent = atomic_read(parents[node])) {
    const unsigned next = atomic_read(parents[parent]);
    if (next != parent) atomic_write(parents[node], next);
    node = next;
  }
  return node;
}

// Returns a node of the joined tree that is near its root.
HEADRACE_HD inline unsigned unite(unsigned* parents, unsigned a, unsigned b) {
  while (true) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    const unsigned upper = larger(a, b);
    const unsigned lower = smaller(a, b);
    if (a == b || atomic_replace(parents[upper], upper, lower) == upper) return lower;
  }
}

}  // namespace headrace
