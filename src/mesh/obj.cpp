// Wavefront's .obj: its vertices and faces.
#include <algorithm>

#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "mesh/files.hpp"

namespace headrace::mesh {
namespace {

// Empty at the end of the statement. A backslash carries that on in the next line.
std::string_view next_obj_word(const char*& at, const char* last_newline) {
  at = io::skip_blanks(at);
  while (*at == '\\' && *io::skip_blanks(at + 1) == '\n' && io::end_of_line(at) != last_newline)
    at = io::skip_blanks(io::end_of_line(at) + 1);
  const std::string_view word = *at == '#' ? "" : io::word_at(at);
  at += word.size();
  return word;
}

// Of such as 7, 7/2/5 or -1.
std::int64_t obj_vertex(std::string_view word, std::int64_t count) {
  const std::optional<std::int64_t> number = io::parse_integer(word.substr(0, word.find('/')));
  if (!number || *number == 0 || *number > count || *number < -count) {
    io::refuse("a face has the vertex {}, and the {} vertices before it are counted from 1",
               io::excerpt(word), count);
  }
  return *number > 0 ? *number - 1 : count + *number;
}

}  // namespace

Mesh parse_obj(std::string_view content) {
  Mesh mesh;
  const char* at = content.data();
  const auto word = [&] { return next_obj_word(at, &content.back()); };
  try {
    for (std::vector<std::int64_t> corners; at <= &content.back(); at = io::end_of_line(at) + 1) {
      const std::string_view statement = word();
      if (statement == "v" || statement == "V") {
        std::array<double, 3> point{};
        for (int axis = 0; axis < 3; ++axis) {
          const std::string_view text = word();
          if (text.empty() && axis < 2) io::refuse("a vertex lacks a coordinate");
          const std::optional<double> value = text.empty() ? 0 : io::parse_real(text);
          if (!value) io::refuse_number(text);
          point.at(axis) = *value;
        }
        mesh.add_node(point);
      } else if (statement == "f" || statement == "F") {
        corners.clear();
        for (std::string_view text; !(text = word()).empty();)
          corners.push_back(obj_vertex(text, mesh.node_count()));
        mesh.add_polygon(corners);
      }
    }
  } catch (io::FormatError& error) {
    error.line = 1 + std::count(&content.front(), at, '\n');
    throw;
  }
  return mesh;
}

}  // namespace headrace::mesh
