// Files of rules in TOML, YAML or JSON.
#pragma once

#include <optional>

#include "match/rule_document.hpp"

namespace headrace::cli {

// Nothing for a plain list of patterns. `are_like_gitleaks` is set only for TOML.
std::optional<match::DocumentRules> rules_in_file(const std::string& path, std::string_view text,
                                                  bool are_literal);

}  // namespace headrace::cli
