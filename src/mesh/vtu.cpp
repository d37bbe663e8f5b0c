// VTK's unstructured grids in XML.
#include <algorithm>
#include <cmath>
#include <map>
#include <memory>

#include <expat.h>

#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "mesh/files.hpp"
#include "mesh/vtk_arrays.hpp"

namespace headrace::mesh {
namespace {

struct VtuPiece {
  std::int64_t nodes = 0;
  std::int64_t cells = 0;
  std::int64_t line = 0;
  // By the element that holds them, such as Points or CellData.
  std::map<std::string, std::vector<VtkArray>> arrays;
};

// What the XML says. It ends at the appended data, which need not be text.
class VtuOutline {
 public:
  explicit VtuOutline(std::string_view content) : content_(content) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(
        parser_.get(),
        [](void* self, const char* name, const char** attributes) {
          guarded(self, [&](VtuOutline& outline) { outline.open(name, attributes); });
        },
        [](void* self, const char* /*name*/) {
          guarded(self, [](VtuOutline& outline) { outline.close(); });
        });
    XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
      guarded(self, [&](VtuOutline& outline) {
        if (outline.array_ != nullptr && outline.path_.back() == "DataArray")
          outline.array_->text.append(text, size);
      });
    });
    // XML allows nothing before its declaration, and editors leave empty lines there.
    skipped_ = content.find('<');
    for (std::string_view left = content.substr(skipped_); !left.empty() && !has_stopped_;) {
      const std::string_view block = left.substr(0, 1 << 20);
      left.remove_prefix(block.size());
      if (XML_Parse(parser_.get(), block.data(), static_cast<int>(block.size()), left.empty() ? 1 : 0) !=
              XML_STATUS_OK &&
          !has_stopped_) {
        throw io::FormatError(fmt::format("the XML is damaged or cut short: {}",
                                          XML_ErrorString(XML_GetErrorCode(parser_.get()))),
                              line());
      }
    }
    if (failure_) std::rethrow_exception(failure_);
  }

  VtkEncoding encoding;
  std::vector<VtuPiece> pieces;

 private:
  // No exception may pass through expat.
  template <class Work>
  static void guarded(void* self, const Work& work) noexcept {
    auto& outline = *static_cast<VtuOutline*>(self);
    try {
      if (!outline.has_stopped_) work(outline);
    } catch (...) {
      outline.failure_ = std::current_exception();
      outline.stop();
    }
  }

  void stop() {
    has_stopped_ = true;
    XML_StopParser(parser_.get(), XML_FALSE);
  }

  std::int64_t line() const {
    return static_cast<std::int64_t>(XML_GetCurrentLineNumber(parser_.get())) +
           std::ranges::count(content_.substr(0, skipped_), '\n');
  }

  void open(const std::string& name, const char** attributes) {
    const auto text = [&](std::string_view key, const char* otherwise = "") -> std::string {
      for (const char** pair = attributes; *pair != nullptr; pair += 2) {
        if (key == pair[0]) return pair[1];
      }
      return otherwise;
    };
    const auto count = [&](std::string_view key, const char* otherwise, std::int64_t most) {
      const std::string given = text(key, otherwise);
      const std::optional<std::int64_t> number = io::parse_integer(io::trim(given));
      if (!number || *number < 0 || *number > most)
        throw io::FormatError(fmt::format("{} is {}, and not from 0 to {}", key, io::excerpt(given), most),
                              line());
      return *number;
    };
    if (name == "VTKFile") {
      if (text("type") != "UnstructuredGrid") {
        throw io::FormatError(
            fmt::format("the file holds {}, and only an UnstructuredGrid is read", io::excerpt(text("type"))),
            line());
      }
      encoding = {text("compressor"), text("header_type", "UInt32"), text("byte_order") == "BigEndian"};
    } else if (name == "Piece") {
      array_ = nullptr;
      pieces.push_back(
          {count("NumberOfPoints", "", max_nodes), count("NumberOfCells", "", max_cells), line()});
    } else if (name == "DataArray" && path_.size() >= 2 && path_[path_.size() - 2] == "Piece") {
      std::vector<VtkArray>& arrays = pieces.back().arrays[path_.back()];
      arrays.push_back({.name = text("Name", path_.back().c_str()),
                        .type = text("type"),
                        .format = text("format", "ascii"),
                        .components = count("NumberOfComponents", "1", 1 << 20),
                        .offset = count("offset", "0", std::int64_t{1} << 52),
                        .line = line()});
      array_ = &arrays.back();
    } else if (name == "AppendedData") {
      const std::size_t mark = content_.find('_', skipped_ + XML_GetCurrentByteIndex(parser_.get()));
      if (mark != io::not_found) encoding.appended = content_.substr(mark + 1, content_.size() - mark - 2);
      encoding.is_appended_raw = text("encoding") == "raw";
      stop();
    }
    path_.push_back(name);
  }

  void close() {
    if (path_.back() == "DataArray") array_ = nullptr;
    path_.pop_back();
  }

  std::string_view content_;
  std::size_t skipped_ = 0;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate(nullptr), XML_ParserFree};
  std::vector<std::string> path_;
  VtkArray* array_ = nullptr;
  bool has_stopped_ = false;
  std::exception_ptr failure_;
};

std::int64_t vtk_index(double value) {
  if (value < 0 || value >= 0x1p40 || value != std::floor(value)) io::refuse("{} is no index", value);
  return static_cast<std::int64_t>(value);
}

// Points and lines are passed over. Other orders than the first two are taken by their corners.
void add_vtk_cell(Mesh& mesh, std::int64_t type, std::vector<std::int64_t>& nodes) {
  using enum CellKind;
  const auto own = std::ranges::find(cell_facts, type, &CellFacts::vtk_type);
  if (own != cell_facts.end()) {
    if (std::cmp_not_equal(nodes.size(), own->nodes))
      io::refuse("a {} has {} nodes, and this one has {}", own->name, own->nodes, nodes.size());
    return mesh.add_cell(static_cast<CellKind>(own - cell_facts.begin()), nodes);
  }
  // A pixel's and a voxel's corners are in the order of a grid.
  for (std::size_t i = 3; (type == 8 || type == 11) && i < nodes.size(); i += 4)
    std::swap(nodes[i - 1], nodes[i]);
  switch (type) {
    case 0:
    case 1:
    case 2:
    case 3:
    case 4:
    case 21:
    case 35:
    case 68:
      return;
    case 7:
    case 8:
      return mesh.add_polygon(nodes);
    case 11:
    case 72:
      return mesh.add_cell(hexahedron, nodes);
    case 26:
    case 32:
    case 73:
      return mesh.add_cell(wedge, nodes);
    case 27:
      return mesh.add_cell(pyramid, nodes);
    case 69:
      return mesh.add_cell(nodes.size() == 6 ? triangle6 : triangle, nodes);
    case 70:
      return mesh.add_cell(nodes.size() == 9 ? quad9 : quad, nodes);
    case 71:
      return mesh.add_cell(nodes.size() == 10 ? tetra10 : tetra, nodes);
    default:
      io::refuse("cells of VTK's type {} are not read", type);
  }
}

class PieceReader {
 public:
  PieceReader(VtuPiece& piece, const VtkEncoding& encoding, Mesh& mesh)
      : piece_(piece), encoding_(encoding), mesh_(mesh), first_node_(mesh.node_count()) {}

  void read() {
    if (piece_.nodes == 0) return;
    read_points();
    if (piece_.cells > 0) read_cells();
    for (const VtkArray& array : piece_.arrays["PointData"]) read_data(array, false);
    for (const VtkArray& array : piece_.arrays["CellData"]) read_data(array, true);
  }

 private:
  // Without a name, the first.
  const VtkArray& array_of(const std::string& element, const std::string& name = "") {
    for (const VtkArray& array : piece_.arrays[element]) {
      if (name.empty() || io::lower_case(array.name) == name) return array;
    }
    throw io::FormatError(fmt::format("the piece lacks its {}", name.empty() ? element : name), piece_.line);
  }

  void read_points() {
    const VtkArray& array = array_of("Points");
    const std::int64_t axes = array.components == 2 ? 2 : 3;
    const HostArray<double> points = array.values(encoding_, axes * piece_.nodes);
    for (std::int64_t i = 0; i < piece_.nodes; ++i) try {
        mesh_.add_node({points[axes * i], points[axes * i + 1], axes == 3 ? points[axes * i + 2] : 0});
      } catch (const io::FormatError& error) {
        throw io::FormatError(fmt::format("point {}: {}", i, error.what()), array.line);
      }
  }

  void read_cells() {
    const HostArray<double> types = array_of("Cells", "types").values(encoding_, piece_.cells);
    const HostArray<double> ends = array_of("Cells", "offsets").values(encoding_, piece_.cells);
    const VtkArray& connectivity = array_of("Cells", "connectivity");
    const HostArray<double> all = connectivity.values(encoding_, vtk_index(ends.back()));
    std::vector<std::int64_t> nodes;
    for (std::int64_t cell = 0, at = 0; cell < piece_.cells; ++cell) try {
        const std::int64_t end = vtk_index(ends[cell]);
        if (end < at || end > std::ssize(all)) io::refuse("the offsets do not rise");
        for (nodes.clear(); at < end; ++at) nodes.push_back(first_node_ + vtk_index(all[at]));
        const std::int64_t before = mesh_.cell_count();
        add_vtk_cell(mesh_, vtk_index(types[cell]), nodes);
        sources_.insert(sources_.end(), mesh_.cell_count() - before, cell);
      } catch (const io::FormatError& error) {
        throw io::FormatError(fmt::format("cell {}: {}", cell, error.what()), connectivity.line);
      }
  }

  void read_data(const VtkArray& stored, bool is_of_cells) {
    const std::int64_t width = stored.components;
    if (width < 1 || width > max_components || stored.type == "String" || stored.type == "Bit") return;
    const HostArray<double> values =
        stored.values(encoding_, width * (is_of_cells ? piece_.cells : piece_.nodes));
    auto array = std::ranges::find_if(mesh_.arrays, [&](const Array& other) {
      return other.name == stored.name && other.components == width && other.is_of_cells == is_of_cells;
    });
    if (array == mesh_.arrays.end())
      array = mesh_.arrays.insert(array, {stored.name, static_cast<int>(width), is_of_cells});
    HostArray<double>& all = array->values;
    // Earlier pieces may lack it.
    all.resize(width * (is_of_cells ? mesh_.cell_count() - std::ssize(sources_) : first_node_), NAN);
    if (!is_of_cells) {
      all.insert(all.end(), values.begin(), values.end());
      return;
    }
    for (const std::int64_t cell : sources_)
      all.insert(all.end(), values.begin() + width * cell, values.begin() + width * (cell + 1));
  }

  VtuPiece& piece_;
  const VtkEncoding& encoding_;
  Mesh& mesh_;
  std::int64_t first_node_;
  // The piece's cell that each of the mesh's new ones is from.
  std::vector<std::int64_t> sources_;
};

}  // namespace

Mesh parse_vtu(std::string_view content) {
  VtuOutline outline(content);
  Mesh mesh;
  for (VtuPiece& piece : outline.pieces) PieceReader(piece, outline.encoding, mesh).read();
  for (Array& array : mesh.arrays)
    array.values.resize(array.components * (array.is_of_cells ? mesh.cell_count() : mesh.node_count()), NAN);
  return mesh;
}

}  // namespace headrace::mesh
