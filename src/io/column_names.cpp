#include "io/column_names.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "io/numbers.hpp"

namespace headrace::io {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// What a name counts: "node" for "Node No.", "node_id" and "NodeLabel", and nothing for "id".
std::string counted_thing(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char c) { return std::string_view(" _-.:#").find(c) != std::string_view::npos; });
  for (const std::string_view suffix :
       {"id", "idx", "ind", "index", "indices", "no", "nr", "num", "number", "label"}) {
    if (word.ends_with(suffix)) return word.substr(0, word.size() - suffix.size());
  }
  return word;
}

}  // namespace

bool is_label_name(std::string_view name) {
  // pandas calls its own index "Unnamed: 0" once it has read it back.
  return (name == "#" || name.find_first_not_of(" _-.:#") != std::string_view::npos) &&
         is_one_of(counted_thing(name), {"", "node", "nodes", "row", "dof", "equation", "eq", "eqn", "point",
                                         "vertex", "unnamed0"});
}

bool is_row_name(std::string_view name) { return is_one_of(counted_thing(name), {"i", "r", "row", "rows"}); }

bool is_column_name(std::string_view name) {
  return is_one_of(counted_thing(name), {"j", "c", "col", "cols", "column", "columns"});
}

bool is_unit(std::string_view name) {
  return name.starts_with('[') || name.starts_with('(') || name.starts_with("in ") ||
         is_one_of(name, {"N", "kN", "MN", "Nm", "kNm", "Pa", "kPa", "MPa", "GPa", "bar", "mm", "cm", "m",
                          "kg", "W", "kW", "K", "°C", "%"}) ||
         name.starts_with("N/") || name.starts_with("kN/") || name.starts_with("W/");
}

bool are_of_one_series(std::string_view first, std::string_view second) {
  if (first.empty() || first.size() != second.size()) return false;
  // These letters count.
  if (is_one_of(lower_case(first), {"i", "j", "k", "n"})) return false;
  return first.substr(0, first.size() - 1) == second.substr(0, second.size() - 1);
}

}  // namespace headrace::io
