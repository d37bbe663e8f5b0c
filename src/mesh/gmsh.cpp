// Gmsh's .msh, versions 2.2 and 4.1, as text and as bytes.
#include <cmath>
#include <unordered_map>

#include "base/memory_limit.hpp"
#include "mesh/files.hpp"
#include "mesh/gmsh_fields.hpp"

namespace headrace::mesh {
namespace {

struct GmshElement {
  int nodes;
  // None for a point or a line.
  std::optional<CellKind> kind;
  // Gmsh's place for each of VTK's nodes, where they differ.
  std::vector<int> order;
};

const GmshElement& gmsh_element(std::int64_t type) {
  using enum CellKind;
  static const std::vector<int> hexahedral = {0,  1,  2,  3,  4,  5,  6,  7,  8,  11, 13, 9,  16, 18,
                                              19, 17, 10, 12, 14, 15, 22, 23, 21, 24, 20, 25, 26};
  static const std::vector<int> prismatic = {0, 2, 1, 3, 5, 4};
  static const std::vector<GmshElement> by_type = {{2},
                                                   {3, triangle},
                                                   {4, quad},
                                                   {4, tetra},
                                                   {8, hexahedron},
                                                   {6, wedge, prismatic},
                                                   {5, pyramid},
                                                   {3},
                                                   {6, triangle6},
                                                   {9, quad9},
                                                   {10, tetra10, {0, 1, 2, 3, 4, 5, 6, 7, 9, 8}},
                                                   {27, hexahedron27, hexahedral},
                                                   {18, wedge, prismatic},
                                                   {14, pyramid},
                                                   {1},
                                                   {8, quad8},
                                                   {20, hexahedron20, hexahedral},
                                                   {15, wedge, prismatic},
                                                   {13, pyramid}};
  if (type < 1 || type > std::ssize(by_type))
    io::refuse("elements of Gmsh's type {} are not read; mesh with the order 1 or 2", type);
  return by_type[type - 1];
}

// The place of each of Gmsh's numbers. They are usually consecutive, and need no table then.
class TagPlaces {
 public:
  // Returns false for one that it has.
  bool add(std::int64_t tag) {
    if (tag < 0) io::refuse("{} is no number of a node or an element", tag);
    if (find(tag)) return false;
    if (count_ == 0) first_ = tag;
    if (others_.empty() && tag - first_ == count_) {
      ++consecutive_;
    } else {
      others_[tag] = count_;
    }
    ++count_;
    return true;
  }

  std::optional<std::int64_t> find(std::int64_t tag) const {
    if (tag >= first_ && tag - first_ < consecutive_) return tag - first_;
    const auto found = others_.find(tag);
    return found == others_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::int64_t count_ = 0;
  std::int64_t first_ = 0;
  std::int64_t consecutive_ = 0;
  std::unordered_map<std::int64_t, std::int64_t> others_;
};

class GmshReader {
 public:
  explicit GmshReader(GmshFields& fields) : in_(fields) {}

  Mesh read() {
    for (std::string_view word; !(word = in_.word()).empty();) {
      in_.rest_of_line();
      if (!word.starts_with('$')) continue;
      const std::string name = io::lower_case(word.substr(1));
      const std::string end = fmt::format("$End{}", word.substr(1));
      if (name == "meshformat") {
        read_format();
      } else if (name == "nodes") {
        read_once(nodes_text_, is_version_4_ ? &GmshReader::read_node_blocks : &GmshReader::read_nodes);
      } else if (name == "elements") {
        read_once(elements_text_,
                  is_version_4_ ? &GmshReader::read_element_blocks : &GmshReader::read_elements);
      } else if (name == "nodedata" || name == "elementdata") {
        read_data(name == "elementdata");
      } else {
        in_.skip_to(end);
      }
      if (const std::string_view last = in_.word(); io::lower_case(last) != io::lower_case(end))
        io::refuse("{} should stand here, and not {}", io::excerpt(end), io::excerpt(last));
    }
    return std::move(mesh_);
  }

 private:
  // Gmsh repeats the mesh before each view that it appends.
  void read_once(std::string_view& text, void (GmshReader::*read_section)()) {
    if (in_.skip(text)) return;
    if (!mesh_.arrays.empty()) io::refuse("another mesh follows the data; save each in a file of its own");
    text = in_.unread();
    (this->*read_section)();
    text.remove_suffix(in_.unread().size());
  }

  void read_format() {
    const std::string_view version = in_.word();
    is_version_4_ = version == "4.1";
    if (!is_version_4_ && !version.starts_with('2'))
      io::refuse("version {} is not read; save the mesh as version 4.1 or 2.2", io::excerpt(version));
    const bool is_binary = in_.written_count() != 0;
    const std::int64_t size_bytes = in_.written_count();
    in_.rest_of_line();
    if (!is_binary) return;
    in_.expect_bytes(is_version_4_ && size_bytes == 8 ? 8 : 4);
    if (in_.integer() != 1) io::refuse("the bytes are not little-endian, or were changed as text");
  }

  void name_node(std::int64_t tag) {
    if (!nodes_.add(tag)) io::refuse("node {} is defined twice", tag);
  }

  void read_point() { mesh_.add_node({in_.real(), in_.real(), in_.real()}); }

  // Version 2 has its counts as text.
  std::int64_t count_in_a_line() {
    const std::int64_t count = in_.written_count();
    in_.rest_of_line();
    return count;
  }

  void read_nodes() {
    for (std::int64_t left = count_in_a_line(); left > 0; --left) {
      name_node(in_.integer());
      read_point();
    }
  }

  // The total and the range of the tags follow, which the blocks repeat.
  std::int64_t count_of_blocks() {
    const std::int64_t blocks = in_.size();
    for (int i = 0; i < 3; ++i) in_.size();
    return blocks;
  }

  void read_node_blocks() {
    for (std::int64_t blocks = count_of_blocks(); blocks > 0; --blocks) {
      const std::int64_t dimension = in_.integer();
      in_.integer();
      const std::int64_t parameters = in_.integer() != 0 ? dimension : 0;
      const std::int64_t count = in_.size();
      for (std::int64_t i = 0; i < count; ++i) name_node(in_.size());
      for (std::int64_t i = 0; i < count; ++i) {
        read_point();
        for (std::int64_t k = 0; k < parameters; ++k) in_.real();
      }
    }
  }

  void read_element(std::int64_t tag, const GmshElement& element) {
    std::array<std::int64_t, 27> listed{};
    for (int i = 0; i < element.nodes; ++i) {
      const std::int64_t node = in_.size();
      const std::optional<std::int64_t> place = nodes_.find(node);
      if (!place) io::refuse("element {} has node {}, which is not defined", tag, node);
      listed.at(i) = *place;
    }
    // Version 2 repeats an element for each group that it is in.
    if (!element.kind || std::exchange(last_listed_, listed) == listed) return;
    for (std::size_t i = 0; i < element.order.size(); ++i) listed.at(i) = last_listed_.at(element.order[i]);
    mesh_.add_cell(*element.kind, listed);
    element_tags_.push_back(tag);
  }

  void read_elements() {
    for (std::int64_t left = count_in_a_line(); left > 0;) {
      // In bytes, a run of elements has one head.
      const std::int64_t first = in_.integer();
      const std::int64_t second = in_.integer();
      const std::int64_t labels = in_.integer();
      const GmshElement& element = gmsh_element(in_.is_binary() ? first : second);
      for (std::int64_t run = in_.is_binary() ? second : 1; run > 0; --run, --left) {
        const std::int64_t tag = in_.is_binary() ? in_.integer() : first;
        for (std::int64_t i = 0; i < labels; ++i) in_.integer();
        read_element(tag, element);
      }
    }
  }

  void read_element_blocks() {
    for (std::int64_t blocks = count_of_blocks(); blocks > 0; --blocks) {
      in_.integer();
      in_.integer();
      const GmshElement& element = gmsh_element(in_.integer());
      for (std::int64_t left = in_.size(); left > 0; --left) read_element(in_.size(), element);
    }
  }

  // A later section of the same name, such as a later step in time, overwrites the values that it has.
  Array& array_named(std::string_view name, int components, bool is_of_cells) {
    for (Array& array : mesh_.arrays) {
      if (array.name == name && array.components == components && array.is_of_cells == is_of_cells)
        return array;
    }
    const std::int64_t size = components * (is_of_cells ? mesh_.cell_count() : mesh_.node_count());
    array_bytes_ += 8.0 * static_cast<double>(size);
    require_host_memory(array_bytes_, "the mesh's arrays");
    mesh_.arrays.push_back({std::string(name), components, is_of_cells, HostArray<double>(size, NAN)});
    return mesh_.arrays.back();
  }

  void read_data(bool is_of_cells) {
    std::string_view name;
    for (std::int64_t i = 0, count = count_in_a_line(); i < count; ++i) {
      const std::string_view text = in_.next_line();
      if (i == 0) name = text.size() >= 2 && text.starts_with('"') ? text.substr(1, text.size() - 2) : text;
    }
    for (std::int64_t left = in_.written_count(); left > 0; --left) in_.written_real();
    std::vector<std::int64_t> head;
    for (std::int64_t left = in_.written_count(); left > 0; --left) head.push_back(count_in_a_line());
    if (head.size() < 3 || head[1] < 1 || head[1] > max_components)
      io::refuse("the data {} must give a step, 1 to {} components and a count", io::excerpt(name),
                 max_components);
    if (is_of_cells) {
      for (const std::int64_t tag : std::exchange(element_tags_, {})) {
        if (!elements_.add(tag)) io::refuse("element {} is defined twice", tag);
      }
    }
    Array& array = array_named(name, static_cast<int>(head[1]), is_of_cells);
    for (std::int64_t left = head[2]; left > 0; --left) {
      const std::int64_t tag = in_.integer();
      const std::optional<std::int64_t> place = (is_of_cells ? elements_ : nodes_).find(tag);
      if (!place && !is_of_cells)
        io::refuse("the data {} has node {}, which is not defined", io::excerpt(name), tag);
      for (int component = 0; component < array.components; ++component) {
        const double value = in_.real();
        if (place) array.values.at(*place * array.components + component) = value;
      }
    }
  }

  GmshFields& in_;
  bool is_version_4_ = false;
  Mesh mesh_;
  std::string_view nodes_text_;
  std::string_view elements_text_;
  TagPlaces nodes_;
  // These are looked up only where there is data.
  std::vector<std::int64_t> element_tags_;
  TagPlaces elements_;
  std::array<std::int64_t, 27> last_listed_{};
  double array_bytes_ = 0;
};

}  // namespace

Mesh parse_gmsh(std::string_view content) {
  GmshFields fields(content);
  try {
    return GmshReader(fields).read();
  } catch (const io::FormatError& error) {
    throw fields.placed(error);
  }
}

}  // namespace headrace::mesh
