#include "io/puzzle.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <utility>

#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "io/streamed_input.hpp"
#include "io/text_reader.hpp"

namespace headrace::io {
namespace {

constexpr std::int64_t most_puzzle_bytes = std::int64_t{1} << 30;

struct NumberPair {
  std::int32_t first;
  std::int32_t second;
  std::int64_t line;
};

// Words, numbers and single marks. Commas and semicolons only separate.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { advance(); }

  // Empty at the end.
  std::string_view now() const { return token_; }
  std::int64_t line() const { return line_; }
  bool is(std::string_view word) const { return token_.size() == word.size() && lower_case(token_) == word; }

  bool accept(std::string_view word) {
    const bool is_there = is(word);
    if (is_there) advance();
    return is_there;
  }

  [[noreturn]] void expected(std::string_view what) const {
    throw FormatError(fmt::format("expected {}, but {}", what,
                                  token_.empty() ? "the file ends" : "found " + excerpt(token_)),
                      line_);
  }

  std::int32_t number() {
    const std::optional<std::int64_t> value = parse_integer(token_);
    if (!value || !std::in_range<std::int32_t>(*value)) expected("a whole number under 2^31");
    advance();
    return static_cast<std::int32_t>(*value);
  }

  void skip_line() {
    rest_.remove_prefix(std::min(rest_.find_first_of("\r\n"), rest_.size()));
    advance();
  }

  std::string_view rest_of_line() const { return rest_.substr(0, rest_.find_first_of("\r\n")); }

  void advance() {
    while (!rest_.empty() && std::string_view(" \t\r\n,;$%#").find(rest_[0]) != std::string_view::npos) {
      line_ += rest_[0] == '\n' || (rest_[0] == '\r' && !rest_.starts_with("\r\n")) ? 1 : 0;
      const bool is_comment = rest_[0] == '$' || rest_[0] == '%' || rest_[0] == '#';
      rest_.remove_prefix(is_comment ? rest_of_line().size() : 1);
    }
    const auto is_in_word = [](unsigned char mark) {
      return std::isalnum(mark) != 0 || mark == '-' || mark == '.' || mark == '_';
    };
    const std::size_t length = std::ranges::find_if_not(rest_, is_in_word) - rest_.begin();
    token_ = rest_.substr(0, std::max<std::size_t>(length, 1));
    rest_.remove_prefix(token_.size());
  }

 private:
  std::string_view rest_;
  std::string_view token_;
  std::int64_t line_ = 1;
};

// Essence may end a list with its index, such as "; int(1..2)".
bool accept_end_of_list(Tokens& tokens) {
  if (tokens.accept("int")) {
    while (!tokens.accept(")") && !tokens.now().empty()) tokens.advance();
  }
  return tokens.accept("]") || tokens.accept(")");
}

// [[a, b], [c, d]], or MiniZinc's [| a, b | c, d |].
std::vector<NumberPair> read_pairs(Tokens& tokens) {
  std::vector<NumberPair> entries;
  if (!tokens.accept("[")) tokens.expected("a list of pairs, such as [[3, 1], [4, 3]]");
  while (!accept_end_of_list(tokens)) {
    const bool has_bar = tokens.accept("|");
    if (has_bar && (tokens.is("]") || tokens.is("|"))) continue;
    if (!has_bar && !tokens.accept("[") && !tokens.accept("("))
      tokens.expected("a pair in brackets, or the end of the list");
    const std::int64_t line = tokens.line();
    entries.push_back({tokens.number(), tokens.number(), line});
    if (has_bar ? !tokens.is("|") : !accept_end_of_list(tokens)) tokens.expected("the end of the pair");
  }
  return entries;
}

struct Statements {
  std::map<std::string, NumberPair> numbers;
  std::map<std::string, std::vector<NumberPair>> lists;
};

Statements read_statements(Tokens tokens) {
  const auto is_name = [&] {
    return tokens.is("n") || tokens.is("numdiags") || tokens.is("init") || tokens.is("diags");
  };
  // A title, or Essence's line that names the language.
  const bool assigns = tokens.rest_of_line().find_first_of("=[") != std::string_view::npos;
  if (!tokens.is("letting") && !is_name() && !assigns) tokens.skip_line();
  if (tokens.is("language")) tokens.skip_line();

  Statements statements;
  while (!tokens.now().empty()) {
    tokens.accept("letting");
    if (!is_name()) tokens.expected("n, init, numdiags or diags");
    const std::string name = lower_case(tokens.now());
    const std::int64_t line = tokens.line();
    if (statements.numbers.contains(name) || statements.lists.contains(name))
      throw FormatError(name + " is given twice", line);
    tokens.advance();
    if (!tokens.accept("=") && !tokens.accept("be")) tokens.expected("=");
    if (name.starts_with('n')) {
      statements.numbers[name] = {tokens.number(), 0, line};
    } else {
      statements.lists[name] = read_pairs(tokens);
    }
  }
  return statements;
}

queens::Puzzle puzzle_of(Statements statements) {
  if (!statements.numbers.contains("n")) refuse("it does not give the size, as 'letting n = 8' does");
  queens::Puzzle puzzle = {.size = statements.numbers["n"].first};
  if (puzzle.size < 1 || puzzle.size > queens::largest_size)
    throw FormatError(fmt::format("n is {}, but a board has 1 to {} rows", puzzle.size, queens::largest_size),
                      statements.numbers["n"].line);
  const std::int32_t last = puzzle.size - 1;

  for (const auto [row, column, line] : statements.lists["init"]) {
    if (std::min(row, column) < 0 || std::max(row, column) > last)
      throw FormatError(
          fmt::format("the queen [{}, {}] is off the board, whose rows and columns run from 0 to {}", row,
                      column, last),
          line);
    puzzle.queens.push_back({row, column});
  }
  const std::vector<NumberPair>& diagonals = statements.lists["diags"];
  if (const auto stated = statements.numbers.find("numdiags");
      stated != statements.numbers.end() && stated->second.first != std::ssize(diagonals))
    throw FormatError(
        fmt::format("numdiags is {}, but diags lists {}", stated->second.first, diagonals.size()),
        stated->second.line);
  for (const auto [value, kind, line] : diagonals) {
    if (value < 0 || value > 2 * last || (kind != 0 && kind != 1))
      throw FormatError(
          fmt::format(
              "the diagonal [{}, {}] is off the board: its value runs from 0 to {}, and its kind is 0 or 1",
              value, kind, 2 * last),
          line);
    if (kind == 1) {
      puzzle.forbidden_sums.push_back(value);
    } else {
      puzzle.forbidden_differences.push_back(value - last);
    }
  }
  return puzzle;
}

}  // namespace

queens::Puzzle read_puzzle(const std::string& path) try {
  const std::string file = StreamedInput(path).read_all(most_puzzle_bytes);
  std::string_view text = file;
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (text.find('\0') != std::string_view::npos)
    refuse("it has NUL bytes, as UTF-16 without a byte-order mark does; save it as UTF-8 text");
  return puzzle_of(read_statements(Tokens(text)));
} catch (const FormatError& error) {
  throw InputError(error.in_file(input_name(path)));
}

}  // namespace headrace::io
