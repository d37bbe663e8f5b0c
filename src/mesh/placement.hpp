// Where a system's unknowns lie on a mesh. A node's unknowns are consecutive, and supports may be left out.
#pragma once

#include <cmath>

#include "headrace/dense.hpp"
#include "mesh/mesh.hpp"

namespace headrace::mesh {

// Its functions throw InputError.
struct Placement {
  // Of `rows` values for all nodes; or for the cells or the solids, where that is allowed and only that fits.
  static Placement of_all(const Mesh& mesh, std::int64_t rows, bool may_be_of_cells = false);
  // `components` of 0 is the fewest that hold them all.
  static Placement of_kept(const Mesh& mesh, std::span<const double> kept, int components = 0);
  static Placement of_array(const Array& array);

  std::int64_t rows() const { return kept.empty() ? size : std::ssize(kept); }
  void require_rows(std::int64_t given) const;
  // For those left out: a support does not move, and a cell has no value.
  double filler() const { return is_of_cells ? NAN : 0; }
  HostArray<double> spread(std::span<const double> values) const;

  int components = 1;
  bool is_of_cells = false;
  // Of the whole field.
  std::int64_t size = 0;
  // Each row's place in that, unless none is left out.
  HostArray<std::int32_t> kept;
};

// Of a system's nodes, as a solver takes them. None where a node has one unknown, or has lost some of its
// own.
HostDense points_for_solver(const Mesh& mesh, const Placement& placement);

}  // namespace headrace::mesh
