// The rules in a file of TOML, YAML or JSON, once a library has parsed it.
#pragma once

#include <string>
#include <vector>

#include "headrace/match.hpp"

namespace headrace::match {

struct DocumentNode {
  enum class Kind { nothing, value, list, map };

  Kind kind = Kind::nothing;
  // Of a value, whatever its type.
  std::string text;
  std::vector<DocumentNode> children;
  // Within a map.
  std::string key;
};

// Aliases can make a small file of YAML endless. Whoever builds the tree calls `admit` for each node.
class DocumentLimits {
 public:
  void admit(int depth, std::size_t text_bytes = 0);

 private:
  std::size_t bytes_ = 0;
};

struct DocumentRules {
  // One that has a name and no pattern keeps its place.
  std::vector<NamedRule> rules;
  // Those that could change the answer, each once.
  std::vector<std::string> ignored_keys;
  // Whether they are tables with the key regex or pattern, and not bare strings.
  bool are_tables = false;
  // Whether they are laid out as gitleaks' are, were this TOML.
  bool are_like_gitleaks = false;

  // Empty where no key is ignored.
  std::string warning() const;
};

// Throws InputError where it has none, or one is malformed.
DocumentRules rules_in_document(const DocumentNode& root, bool are_literal);

}  // namespace headrace::match
