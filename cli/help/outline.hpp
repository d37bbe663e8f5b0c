// A command's grammar as plain data, from which the manual page and the shells' completions are written.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headrace::cli {

struct Argument {
  // Such as -o and --output. A positional has none.
  std::vector<std::string> flags;
  // Such as FILE or rows|metis. Empty where it takes none.
  std::string value;
  std::string help;

  bool operator==(const Argument& other) const = default;

  bool takes_file() const;
  // The words that a value such as auto|cpu|cuda[:N] may be, with spaces between them.
  std::string choices() const;
};

struct Outline {
  // Such as headrace, queens and solve.
  std::vector<std::string> words;
  std::string purpose;
  // What follows those words.
  std::string usage;
  std::string footer;
  std::vector<Argument> arguments;
  std::vector<Outline> subcommands;

  std::string path() const;
  // With spaces between them.
  std::string subcommand_names() const;
  // This, and then the commands below it, level by level.
  std::vector<const Outline*> all() const;
};

// `text` with `before` ahead of each character that is in `special`.
std::string escaped(std::string_view text, std::string_view special, std::string_view before = "\\");

std::string manual_page(const Outline& program);
std::string bash_completion(const Outline& program);
std::string fish_completion(const Outline& program);
std::string zsh_completion(const Outline& program);

}  // namespace headrace::cli
