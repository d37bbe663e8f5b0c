#include "outline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace::cli {

bool Argument::takes_file() const {
  return value.find("FILE") != std::string::npos || value.find("DIR") != std::string::npos;
}

std::string Argument::choices() const {
  if (value.find('|') == std::string::npos) return "";
  std::string words;
  bool is_optional = false;
  for (const char c : value) {
    if (c == '[' || c == ']') {
      is_optional = c == '[';
    } else if (!is_optional) {
      words += c == '|' ? ' ' : c;
    }
  }
  return words;
}

std::string Outline::path() const { return fmt::format("{}", fmt::join(words, " ")); }

std::string Outline::subcommand_names() const {
  std::string names;
  for (const Outline& command : subcommands) names += (names.empty() ? "" : " ") + command.words.back();
  return names;
}

std::vector<const Outline*> Outline::all() const {
  std::vector<const Outline*> commands = {this};
  for (std::size_t next = 0; next < commands.size(); ++next) {
    for (const Outline& command : commands[next]->subcommands) commands.push_back(&command);
  }
  return commands;
}

std::string escaped(std::string_view text, std::string_view special, std::string_view before) {
  std::string result;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) result += before;
    result += c;
  }
  return result;
}

}  // namespace headrace::cli
