#include "view/mesh/device_mesh.hpp"

#include "runtime/parallel.hpp"

namespace headrace::view {
namespace {

constexpr int most_faces = 6;
constexpr int no_face = -1;

// A face's three lowest nodes, which no other face of a sound mesh has.
struct FaceName {
  std::int32_t low;
  std::int32_t middle;
  std::int32_t high;

  // A hexahedron that stands for a wedge has one.
  HEADRACE_HD bool is_collapsed() const { return high == INT32_MAX; }
  HEADRACE_HD bool is(const FaceName& other) const {
    return low == other.low && middle == other.middle && high == other.high;
  }
  HEADRACE_HD Count chain(Count chains) const {
    return static_cast<Count>(scramble(scramble(static_cast<std::uint64_t>(low) << 32 | middle) + high) %
                              chains);
  }
};

struct Cell {
  HEADRACE_HD Cell(const DeviceMesh::View& mesh, Count cell)
      : table(mesh.tables[static_cast<int>(mesh.kinds[cell])]),
        nodes(mesh.nodes + mesh.offsets[cell]),
        notes(static_cast<std::uint32_t>(cell) << 3) {}

  HEADRACE_HD bool is_solid() const { return table.face_count > 1; }
  HEADRACE_HD bool is_quadratic() const { return table.node_count > table.corner_count; }

  HEADRACE_HD std::int32_t lowest_above(int face, std::int32_t floor) const {
    std::int32_t lowest = INT32_MAX;
    for (const int corner : table.faces[face].nodes) {
      if (nodes[corner] > floor) lowest = smaller(lowest, nodes[corner]);
    }
    return lowest;
  }

  HEADRACE_HD FaceName name_of(int face) const {
    const std::int32_t low = lowest_above(face, -1);
    const std::int32_t middle = lowest_above(face, low);
    return {low, middle, lowest_above(face, middle)};
  }

  // A quadrilateral need not be flat. It is split at its lowest node, as its other cell splits it.
  template <class Take>
  HEADRACE_HD void for_triangles(int face, const Take& take) const {
    for (int i = 0; i < table.triangle_count; ++i) {
      const std::uint8_t* piece = table.triangles[i].nodes;
      if (piece[3] == face) take(piece[0], piece[1], piece[2]);
    }
    if (is_quadratic()) return;
    const std::uint8_t* corners = table.faces[face].nodes;
    if (corners[2] == corners[3]) return take(corners[0], corners[1], corners[2]);
    const int first =
        smaller(nodes[corners[1]], nodes[corners[3]]) < smaller(nodes[corners[0]], nodes[corners[2]]) ? 1 : 0;
    take(corners[first], corners[first + 1], corners[first + 2]);
    take(corners[first], corners[first + 2], corners[(first + 3) % 4]);
  }

  template <class Take>
  HEADRACE_HD void for_tetrahedra(const Take& take) const {
    for (int i = 0; i < table.tetrahedron_count; ++i) {
      const std::uint8_t* piece = table.tetrahedra[i].nodes;
      take(piece[0], piece[1], piece[2], piece[3]);
    }
    if (is_quadratic()) return;
    int apex = 0;
    for (int corner = 1; corner < table.corner_count; ++corner)
      apex = nodes[corner] < nodes[apex] ? corner : apex;
    for (int face = 0; face < table.face_count; ++face) {
      if ((table.face_bits[apex] >> face & 1) == 0)
        for_triangles(face, [&](int a, int b, int c) { take(apex, a, b, c); });
    }
  }

  const CellTable& table;
  const std::int32_t* nodes;
  std::uint32_t notes;
};

// The sides whose ends share at least `faces` of the cell's faces.
HEADRACE_HD std::uint32_t edge_bits(unsigned a, unsigned b, unsigned c, int faces) {
  return (count_bits(b & c) >= faces ? 1 : 0) | (count_bits(a & c) >= faces ? 2 : 0) |
         (count_bits(a & b) >= faces ? 4 : 0);
}

// Calls put(facet) for each of a cell's.
struct SurfaceFacets {
  DeviceMesh::View mesh;
  const std::uint8_t* open_faces;

  template <class Put>
  HEADRACE_HD void operator()(Count index, const Put& put) const {
    const Cell cell(mesh, index);
    const std::uint8_t* bits = cell.table.face_bits;
    for (int face = 0; face < cell.table.face_count; ++face) {
      if ((open_faces[index] >> face & 1) == 0) continue;
      cell.for_triangles(face, [&](int a, int b, int c) {
        put(Facet{{cell.nodes[a], cell.nodes[b], cell.nodes[c]},
                  cell.notes | edge_bits(bits[a], bits[b], bits[c], 2)});
      });
    }
  }
};

// A node on the plane counts as beyond it, so a cut along faces shows the cells that stay.
struct CutFacets {
  DeviceMesh::View mesh;
  Plane plane;

  template <class Put>
  HEADRACE_HD void operator()(Count index, const Put& put) const {
    const Cell cell(mesh, index);
    unsigned beyond = 0;
    for (int i = 0; i < cell.table.node_count; ++i) {
      if ((mesh.points[Count{3} * cell.nodes[i] + plane.axis] - plane.at) * plane.side >= 0)
        beyond |= 1U << i;
    }
    if (!cell.is_solid() || beyond == 0 || beyond == (1U << cell.table.node_count) - 1) return;

    const std::uint8_t* bits = cell.table.face_bits;
    // Its corners lie between a and p, b and q, and c and r.
    const auto put_triangle = [&](int a, int p, int b, int q, int c, int r) {
      put(Facet{{cell.nodes[a], cell.nodes[b], cell.nodes[c]},
                cell.notes | edge_bits(bits[a] & bits[p], bits[b] & bits[q], bits[c] & bits[r], 1)});
      put(Facet{{cell.nodes[p], cell.nodes[q], cell.nodes[r]}, 0});
    };
    cell.for_tetrahedra([&](int first, int second, int third, int fourth) {
      // Those that stay come first.
      const int corners[] = {first, second, third, fourth};
      int sorted[4] = {};
      int staying = 0;
      int last = 3;
      for (const int corner : corners) sorted[(beyond >> corner & 1) == 0 ? staying++ : last--] = corner;
      const int a = sorted[0];
      const int b = sorted[1];
      const int c = sorted[2];
      const int d = sorted[3];
      if (staying == 1) put_triangle(a, b, a, c, a, d);
      if (staying == 3) put_triangle(a, d, b, d, c, d);
      if (staying != 2) return;
      put_triangle(a, c, a, d, b, d);
      put_triangle(a, c, b, d, b, c);
    });
  }
};

template <class Facets>
struct CountFacets {
  Facets facets;
  Count* counts;

  HEADRACE_HD void operator()(Count cell) const {
    Count count = 0;
    facets(cell, [&](const Facet& /*facet*/) { ++count; });
    counts[cell] = count;
  }
};

template <class Facets>
struct WriteFacets {
  Facets facets;
  const Count* places;
  Facet* list;

  HEADRACE_HD void operator()(Count cell) const {
    Count place = places[cell];
    if (place < places[cell + 1]) facets(cell, [&](const Facet& facet) { list[place++] = facet; });
  }
};

template <class Facets>
Count list_facets(Device& device, const Facets& facets, const DeviceMesh::Room& room) {
  const Count cells = facets.mesh.cell_count;
  Buffer<Count> places(device, cells + 1);
  for_each(device, cells, CountFacets<Facets>{facets, places.data()});
  const Count count = lengths_to_offsets(device, places);
  if (count > 0) for_each(device, cells, WriteFacets<Facets>{facets, places.data(), room(count)});
  return count;
}

// A bit for each face of a cell that no other solid has. The solids' faces are chained by their names'
// hashes.
Buffer<std::uint8_t> find_open_faces(Device& device, const DeviceMesh::View& mesh) {
  const Count chains = 4 * mesh.cell_count;
  const auto heads_buffer = Buffer<int>::filled_with_byte(device, chains, 0xff);
  const Buffer<int> next_buffer(device, most_faces * mesh.cell_count);
  Buffer<std::uint8_t> open_buffer(device, mesh.cell_count);
  int* heads = heads_buffer.data();
  int* next = next_buffer.data();
  std::uint8_t* open = open_buffer.data();
  for_each(device, mesh.cell_count, [=] HEADRACE_HD(Count index) {
    const Cell cell(mesh, index);
    for (int face = 0; face < cell.table.face_count && cell.is_solid(); ++face) {
      const auto own = static_cast<int>(most_faces * index + face);
      next[own] = atomic_exchange(heads[cell.name_of(face).chain(chains)], own);
    }
  });
  for_each(device, mesh.cell_count, [=] HEADRACE_HD(Count index) {
    const Cell cell(mesh, index);
    unsigned bits = 0;
    for (int face = 0; face < cell.table.face_count; ++face) {
      const FaceName name = cell.name_of(face);
      if (name.is_collapsed()) continue;
      int other = heads[name.chain(chains)];
      while (other != no_face && (other / most_faces == index ||
                                  !Cell(mesh, other / most_faces).name_of(other % most_faces).is(name)))
        other = next[other];
      if (other == no_face) bits |= 1U << face;
    }
    open[index] = static_cast<std::uint8_t>(bits);
  });
  return open_buffer;
}

}  // namespace

DeviceMesh::DeviceMesh(const Context& context, const mesh::Mesh& mesh, std::span<const float> points)
    : context_(context) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  tables_ = buffer_of(device, cell_tables());
  kinds_ = buffer_of(device, mesh.kinds);
  offsets_ = buffer_of(device, mesh.offsets);
  nodes_ = buffer_of(device, mesh.nodes);
  points_ = Buffer<float>::copy_of(device, points.data(), std::ssize(points));
}

DeviceMesh::View DeviceMesh::view() const {
  return {kinds_.size(), tables_.data(), kinds_.data(), offsets_.data(), nodes_.data(), points_.data()};
}

Count DeviceMesh::list_surface(const Room& room) const {
  Device& device = *device_of(context_);
  const DeviceScope scope(device);
  const Buffer<std::uint8_t> open_faces = find_open_faces(device, view());
  return list_facets(device, SurfaceFacets{view(), open_faces.data()}, room);
}

Count DeviceMesh::list_cut(Plane plane, const Room& room) const {
  Device& device = *device_of(context_);
  const DeviceScope scope(device);
  return list_facets(device, CutFacets{view(), plane}, room) / 2;
}

}  // namespace headrace::view
