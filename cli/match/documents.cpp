#include "documents.hpp"

#include <algorithm>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <toml++/toml.h>
#include <yaml-cpp/yaml.h>

#include "../console.hpp"

namespace headrace::cli {
namespace {

using match::DocumentLimits;
using match::DocumentNode;
using NodeKind = DocumentNode::Kind;

enum class Syntax { json, toml, yaml };

DocumentNode node_of(const Json& value, DocumentLimits& limits, int depth) {
  DocumentNode node = {value.is_object()  ? NodeKind::map
                       : value.is_array() ? NodeKind::list
                       : value.is_null()  ? NodeKind::nothing
                                          : NodeKind::value};
  if (node.kind == NodeKind::value) node.text = value.is_string() ? value.get<std::string>() : value.dump();
  limits.admit(depth, node.text.size());
  for (auto child = value.begin(); value.is_structured() && child != value.end(); ++child)
    node.children.emplace_back(node_of(*child, limits, depth + 1)).key = value.is_object() ? child.key() : "";
  return node;
}

DocumentNode node_of(const YAML::Node& value, DocumentLimits& limits, int depth) {
  DocumentNode node = {value.IsMap()        ? NodeKind::map
                       : value.IsSequence() ? NodeKind::list
                       : value.IsScalar()   ? NodeKind::value
                                            : NodeKind::nothing,
                       value.Scalar()};
  limits.admit(depth, node.text.size());
  for (const auto& child : value) {
    node.children.push_back(node_of(value.IsMap() ? child.second : child, limits, depth + 1));
    if (value.IsMap()) limits.admit(depth, (node.children.back().key = child.first.Scalar()).size());
  }
  return node;
}

DocumentNode node_of(const toml::node& value, DocumentLimits& limits, int depth) {
  DocumentNode node = {value.is_table()   ? NodeKind::map
                       : value.is_array() ? NodeKind::list
                                          : NodeKind::value};
  if (const toml::table* table = value.as_table()) {
    // The library sorts the keys, but rules are numbered as they stand.
    std::vector<std::pair<std::string_view, const toml::node*>> entries;
    for (const auto& [key, child] : *table) entries.emplace_back(key.str(), &child);
    std::ranges::sort(entries, [](const auto& a, const auto& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    for (const auto& [key, child] : entries)
      node.children.emplace_back(node_of(*child, limits, depth + 1)).key = key;
  } else if (const toml::array* array = value.as_array()) {
    for (const toml::node& child : *array) node.children.push_back(node_of(child, limits, depth + 1));
  } else {
    node.text = value.is_string() ? value.value_or(std::string())
                                  : (std::ostringstream() << toml::node_view(value)).str();
  }
  limits.admit(depth, node.text.size());
  return node;
}

DocumentNode parse_document(Syntax syntax, std::string_view text) try {
  DocumentLimits limits;
  if (syntax == Syntax::json) return node_of(Json::parse(text, nullptr, true, true), limits, 0);
  if (syntax == Syntax::toml) return node_of(toml::parse(text), limits, 0);
  DocumentNode all = {NodeKind::list};
  for (const YAML::Node& document : YAML::LoadAll(std::string(text)))
    all.children.push_back(node_of(document, limits, 0));
  return all.children.size() == 1 ? std::move(all.children[0]) : std::move(all);
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  throw InputError(fmt::format("it is not JSON:{:.300}", message.substr(message.find(']') + 1)));
} catch (const toml::parse_error& error) {
  throw InputError(
      fmt::format("it is not TOML: line {}: {}", error.source().begin.line, error.description()));
} catch (const YAML::Exception& error) {
  throw InputError(fmt::format("it is not YAML: line {}: {}", error.mark.line + 1, error.msg));
}

std::optional<Syntax> syntax_by_name(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  for (const std::string_view packed : {".gz", ".xz", ".bz2", ".zst"}) {
    if (name.ends_with(packed)) name.resize(name.size() - packed.size());
  }
  if (name.ends_with(".json")) return Syntax::json;
  if (name.ends_with(".toml")) return Syntax::toml;
  return name.ends_with(".yaml") || name.ends_with(".yml") ? std::optional(Syntax::yaml) : std::nullopt;
}

match::DocumentRules rules_in(Syntax syntax, const DocumentNode& root, bool are_literal) {
  match::DocumentRules found = match::rules_in_document(root, are_literal);
  found.are_like_gitleaks = found.are_like_gitleaks && syntax == Syntax::toml;
  return found;
}

}  // namespace

std::optional<match::DocumentRules> rules_in_file(const std::string& path, std::string_view text,
                                                  bool are_literal) {
  if (const auto syntax = syntax_by_name(path))
    return rules_in(*syntax, parse_document(*syntax, text), are_literal);

  // Under another name, as from a pipe, it must have rules with keys within a list or a section.
  const auto has_key = [&](std::string_view key) { return text.find(key) != std::string_view::npos; };
  if (!has_key("regex") && !has_key("pattern")) return std::nullopt;
  for (const Syntax syntax : {Syntax::json, Syntax::toml, Syntax::yaml}) {
    try {
      const DocumentNode root = parse_document(syntax, text);
      const bool is_nested = std::ranges::any_of(
          root.children, [](const DocumentNode& child) { return !child.children.empty(); });
      if (match::DocumentRules found = rules_in(syntax, root, are_literal); found.are_tables && is_nested)
        return found;
    } catch (const InputError&) {
      continue;
    }
  }
  return std::nullopt;
}

}  // namespace headrace::cli
