#include "match/rule_document.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "match/prefilter/literals.hpp"

namespace headrace::match {
namespace {

using NodeKind = DocumentNode::Kind;

bool is_one_of(const DocumentNode& node, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(
      keys, [&](std::string_view key) { return std::ranges::equal(node.key, key, {}, lower_case); });
}

const DocumentNode* value_under(const DocumentNode& map, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    for (const DocumentNode& child : map.children) {
      if (child.kind == NodeKind::value && is_one_of(child, {key})) return &child;
    }
  }
  return nullptr;
}

// It speaks to people.
bool is_remark(const DocumentNode& node) {
  return is_one_of(node, {"$schema",     "author",  "category", "comment", "confidence", "date",
                          "description", "example", "examples", "id",      "license",    "message",
                          "minversion",  "name",    "note",     "notes",   "reference",  "references",
                          "severity",    "source",  "tags",     "title",   "url",        "version"});
}

// Its patterns are of what is not to be found.
bool is_exception(const DocumentNode& node) {
  return is_one_of(node, {"allowlist", "allowlists", "exclude", "excludes", "ignore", "whitelist"});
}

const DocumentNode* pattern_of(const DocumentNode& node) {
  return node.kind == NodeKind::map ? value_under(node, {"regex", "pattern"}) : nullptr;
}

bool holds_rule_tables(const DocumentNode& node) {
  return !is_exception(node) &&
         (pattern_of(node) != nullptr || std::ranges::any_of(node.children, holds_rule_tables));
}

class RuleFinder {
 public:
  explicit RuleFinder(bool are_literal) : are_literal_(are_literal) {}

  DocumentRules find(const DocumentNode& root) && {
    found_.are_tables = holds_rule_tables(root);
    if (found_.are_tables) {
      add_tables(root, {});
    } else {
      add_strings(root);
    }
    if (found_.rules.empty()) {
      throw InputError(
          "it holds no rules; give each a key regex or pattern, or write a list of patterns or a table from "
          "names to patterns");
    }
    return std::move(found_);
  }

 private:
  void ignore(const DocumentNode& node) {
    constexpr std::size_t most_named = 40;
    std::vector<std::string>& keys = found_.ignored_keys;
    if (!is_remark(node) && !node.key.empty() && keys.size() < most_named &&
        std::ranges::count(keys, node.key) == 0)
      keys.push_back(node.key);
  }

  // `name` is what the map above calls it.
  void add_tables(const DocumentNode& node, std::string_view name) {
    if (pattern_of(node) != nullptr) return add_rule(node, name);
    for (const DocumentNode& child : node.children) {
      if (holds_rule_tables(child)) {
        add_tables(child, is_one_of(child, {"pattern", "rule"}) ? std::string_view() : child.key);
        found_.are_like_gitleaks |= node.key == "rules" && node.kind == NodeKind::list &&
                                    value_under(child, {"id"}) != nullptr &&
                                    value_under(child, {"regex"}) != nullptr;
      } else if (node.kind == NodeKind::list && child.kind == NodeKind::map) {
        add_rule(child, {});
      } else if (node.kind == NodeKind::list && child.kind == NodeKind::value) {
        found_.rules.push_back({{}, child.text});
      } else {
        ignore(child);
      }
    }
  }

  void add_rule(const DocumentNode& rule, std::string_view name) {
    const DocumentNode* own_name = value_under(rule, {"id", "name"});
    const DocumentNode* pattern = pattern_of(rule);
    // ua-parser's.
    const DocumentNode* flag = value_under(rule, {"regex_flag"});
    if (flag != nullptr && (flag->text != "i" || are_literal_)) flag = nullptr;
    NamedRule& added = found_.rules.emplace_back(std::string(own_name != nullptr ? own_name->text : name));
    if (pattern != nullptr) added.pattern = (flag != nullptr ? "(?i)" : "") + pattern->text;
    for (const DocumentNode& child : rule.children) {
      if (pattern == nullptr && is_one_of(child, {"regex", "pattern"})) refuse_as_no_string(child);
      if (&child != pattern && &child != flag) ignore(child);
    }
  }

  void add_strings(const DocumentNode& node) {
    for (const DocumentNode& child : node.children) {
      const bool is_section =
          child.kind != NodeKind::value && is_one_of(child, {"rules", "patterns", "regexes"});
      if (is_section) {
        std::ranges::for_each(node.children, [&](const DocumentNode& other) {
          if (&other != &child) ignore(other);
        });
        return add_strings(child);
      }
    }
    for (const DocumentNode& child : node.children) {
      if (child.kind != NodeKind::value) refuse_as_no_string(child);
      found_.rules.push_back({child.key, child.text});
    }
  }

  [[noreturn]] static void refuse_as_no_string(const DocumentNode& node) {
    throw InputError(
        fmt::format("{} is neither a pattern in quotes nor a rule with the key regex or pattern",
                    node.key.empty() ? "an item" : fmt::format("the value of '{:.60}'", node.key)));
  }

  bool are_literal_;
  DocumentRules found_;
};

}  // namespace

void DocumentLimits::admit(int depth, std::size_t text_bytes) {
  constexpr int deepest = 64;
  constexpr std::size_t most_bytes = std::size_t{256} << 20;
  if (depth > deepest) throw InputError(fmt::format("it is nested more than {} deep", deepest));
  bytes_ += sizeof(DocumentNode) + text_bytes;
  if (bytes_ > most_bytes)
    throw InputError("it takes more than 256 MiB once it is parsed; list the patterns one a line");
}

std::string DocumentRules::warning() const {
  if (ignored_keys.empty()) return {};
  return fmt::format("these keys are not honoured, so the answer may differ from their own tool's: {:.60}",
                     fmt::join(ignored_keys, ", "));
}

DocumentRules rules_in_document(const DocumentNode& root, bool are_literal) {
  return RuleFinder(are_literal).find(root);
}

}  // namespace headrace::match
