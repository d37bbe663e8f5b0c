// Recursive descent over choices, sequences, repeats and groups.
#include <algorithm>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "match/limits.hpp"
#include "match/syntax/pattern_reader.hpp"
#include "match/syntax/regex.hpp"

namespace headrace::match {
namespace {

constexpr Surroundings text_start = wherever([](Side before, Side) { return before == Side::edge; });
constexpr Surroundings text_end = wherever([](Side, Side after) { return after == Side::edge; });
constexpr Surroundings line_start = wherever([](Side before, Side) { return before <= Side::newline; });
constexpr Surroundings line_end = wherever([](Side, Side after) { return after <= Side::newline; });
constexpr Surroundings word_boundary =
    wherever([](Side before, Side after) { return (before == Side::word) != (after == Side::word); });

constexpr Surroundings after_no_word = wherever([](Side before, Side) { return before != Side::word; });
constexpr Surroundings before_no_word = wherever([](Side, Side after) { return after != Side::word; });

struct Flags {
  bool ignores_case = false;
  bool is_multi_line = false;
  bool dot_takes_newline = false;
  bool swaps_greed = false;
};

// A subtree, with what the limits need to know of it.
struct Term {
  Regex regex;
  int depth = 0;
  // The largest product of nested counts.
  int copies = 1;
};

struct Counts {
  int least;
  int most;
};

Term join(Regex::Kind kind, std::vector<Term> terms) {
  if (terms.size() <= 1) return terms.empty() ? Term{} : std::move(terms[0]);
  Term whole = {.regex = {.kind = kind}};
  whole.regex.parts.reserve(terms.size());
  for (Term& term : terms) {
    whole.depth = std::max(whole.depth, term.depth);
    whole.copies = std::max(whole.copies, term.copies);
    whole.regex.parts.push_back(std::move(term.regex));
  }
  return whole;
}

class Parser {
 public:
  Parser(std::string_view pattern, const RuleOptions& options, Groups groups)
      : in_(pattern, !options.bytes),
        options_(options),
        groups_(groups),
        flags_{options.ignore_case, options.multi_line} {}

  ParsedPattern parse() {
    std::vector<Term> characters;
    while (options_.literal && !in_.at_end()) characters.push_back(character(in_.take_rune()));
    Term whole = options_.literal ? join(Regex::Kind::sequence, std::move(characters)) : choice();
    if (const std::string_view mark = in_.rest(); in_.take(")")) in_.refuse(mark, "no group is open here");
    if (options_.whole_words) enclose(whole, after_no_word, before_no_word);
    if (options_.whole_lines)
      enclose(whole, options_.multi_line ? line_start : text_start,
              options_.multi_line ? line_end : text_end);
    return {std::move(whole.regex), std::move(warnings_), std::move(group_names_)};
  }

 private:
  static void enclose(Term& term, Surroundings front, Surroundings back) {
    std::vector<Term> terms(3);
    terms[0].regex.surroundings = front;
    terms[1] = std::move(term);
    terms[2].regex.surroundings = back;
    term = join(Regex::Kind::sequence, std::move(terms));
  }

  Term choice() {
    std::vector<Term> branches;
    do {
      branches.push_back(sequence());
    } while (in_.take("|"));
    return join(Regex::Kind::choice, std::move(branches));
  }

  Term sequence() {
    std::vector<Term> terms;
    for (bool follows_repeat = false; !in_.at_end() && in_.rest()[0] != '|' && in_.rest()[0] != ')';) {
      const std::string_view mark = in_.rest();
      const std::optional<Counts> counts = take_counts();
      if (counts) {
        const bool is_lazy = in_.take("?") != flags_.swaps_greed;
        if (terms.empty()) in_.refuse(mark, "there is nothing to repeat");
        if (follows_repeat) in_.refuse(mark, "a repeat cannot follow a repeat, and none is possessive");
        repeat(terms.back(), *counts, mark);
        terms.back().regex.is_lazy = is_lazy;
      } else if (in_.take("(")) {
        if (auto term = group(mark)) terms.push_back(std::move(*term));
      } else if (in_.take("\\Q")) {
        while (!in_.at_end() && !in_.take("\\E")) terms.push_back(character(in_.take_rune()));
      } else {
        terms.push_back(atom());
      }
      follows_repeat = counts.has_value();
    }
    return join(Regex::Kind::sequence, std::move(terms));
  }

  void repeat(Term& term, Counts counts, std::string_view mark) {
    const int copies = std::max({counts.least, counts.most, 1});
    if (counts.most != unbounded && counts.most < counts.least) in_.refuse(mark, "the counts run backwards");
    if (copies > most_copies / term.copies)
      in_.refuse(mark, fmt::format("a count, or the product of nested ones, passes {}", most_copies));
    term.copies *= copies;
    // Flags between repeats stack them without any group.
    if (term.regex.kind == Regex::Kind::repeat && ++term.depth > deepest_nesting) refuse_depth(mark);
    Regex repeated = {.kind = Regex::Kind::repeat, .least = counts.least, .most = counts.most};
    repeated.parts.push_back(std::move(term.regex));
    term.regex = std::move(repeated);
  }

  std::optional<Counts> take_counts() {
    if (in_.take("*")) return Counts{0, unbounded};
    if (in_.take("+")) return Counts{1, unbounded};
    if (in_.take("?")) return Counts{0, 1};
    const std::string_view mark = in_.rest();
    if (!in_.take("{")) return std::nullopt;
    const std::optional<int> least = take_number();
    const std::optional<int> most = in_.take(",") ? take_number().value_or(unbounded) : least;
    const bool is_closed = in_.take("}");
    if (is_closed && least && most) return Counts{*least, *most};
    if (is_closed && most && *most > 0 && warnings_.empty()) {
      warnings_.push_back({.position = in_.position_of(mark),
                           .message = fmt::format(
                               "{{,{0}}} is plain text, as in RE2; for a repeat, write {{0,{0}}}", *most)});
    }
    in_.go_to(mark);
    return std::nullopt;
  }

  // As in RE2, a leading zero or a tenth digit makes it plain text.
  std::optional<int> take_number() {
    const std::string_view rest = in_.rest();
    unsigned number = 0;
    const auto length = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr - rest.data();
    if (length == 0 || length > 9 || (length > 1 && rest[0] == '0')) return std::nullopt;
    in_.go_to(rest.substr(length));
    return static_cast<int>(number);
  }

  // After the parenthesis. Nothing, where it only sets flags for the rest of the enclosing group.
  std::optional<Term> group(std::string_view mark) {
    const Flags outside = flags_;
    const std::size_t known = group_names_.size();
    if (!in_.take("?")) {
      group_names_.emplace_back();
    } else if (!take_group_head(mark)) {
      return std::nullopt;
    }
    const bool captures = group_names_.size() > known && groups_ == Groups::keep;
    if (++open_groups_ > deepest_nesting) refuse_depth(mark);
    Term inside = choice();
    if (!in_.take(")")) in_.refuse(mark, "this ( has no )");
    --open_groups_;
    flags_ = outside;
    if (captures) capture(inside.regex, static_cast<int>(known) + 1);
    return inside;
  }

  [[gnu::noinline]] static void capture(Regex& regex, int number) {
    if (regex.kind != Regex::Kind::sequence || regex.group != 0) {
      Regex only = std::exchange(regex, {.kind = Regex::Kind::sequence});
      regex.parts.push_back(std::move(only));
    }
    regex.group = number;
  }

  // Returns whether a body follows.
  bool take_group_head(std::string_view mark) {
    if (in_.take("=") || in_.take("!") || in_.take("<=") || in_.take("<!"))
      in_.refuse(mark, "look-around is not supported");
    if (in_.take("P=")) in_.refuse(mark, "back-references are not supported");
    if (in_.take("P<") || in_.take("<")) {
      const std::string_view name = in_.rest();
      while (!in_.take(">")) {
        const Rune rune = in_.at_end() ? ' ' : in_.take_rune();
        if (rune < 0x80 && side_of(rune) != Side::word) in_.refuse(mark, "a group's name is a word in < >");
      }
      if (group_names_.emplace_back(name.substr(0, name.find('>'))).empty())
        in_.refuse(mark, "the group's name is empty");
      return true;
    }
    bool value = true;
    for (Rune previous = 0; !in_.at_end();) {
      const Rune letter = in_.take_rune();
      if ((letter == ':' || letter == ')') && previous != '-') return letter == ':';
      if (letter == 'i') {
        flags_.ignores_case = value;
      } else if (letter == 'm') {
        flags_.is_multi_line = value;
      } else if (letter == 's') {
        flags_.dot_takes_newline = value;
      } else if (letter == 'U') {
        flags_.swaps_greed = value;
      } else if (letter != '-' || !std::exchange(value, false)) {
        break;
      }
      previous = letter;
    }
    in_.refuse(mark, "unknown kind of group; the flags are i, m, s and U");
  }

  Term atom() {
    const auto assertion = [](Surroundings cases) { return Term{{.surroundings = cases}}; };
    if (in_.take("^")) return assertion(flags_.is_multi_line ? line_start : text_start);
    if (in_.take("$")) return assertion(flags_.is_multi_line ? line_end : text_end);
    if (in_.take("\\A")) return assertion(text_start);
    if (in_.take("\\z")) return assertion(text_end);
    if (in_.take("\\b")) return assertion(word_boundary);
    if (in_.take("\\B")) return assertion(anywhere ^ word_boundary);
    if (in_.take("\\C")) return {Regex{.kind = Regex::Kind::bytes, .runes = {{0, 0xFF}}}};
    if (in_.take("."))
      return one_of(complement(flags_.dot_takes_newline ? RuneSet{} : RuneSet{{'\n', '\n'}}));
    if (auto runes = in_.take_class(flags_.ignores_case)) return one_of(std::move(*runes));
    return character(in_.take_character());
  }

  Term character(Rune rune) {
    RuneSet runes = {{rune, rune}};
    return one_of(flags_.ignores_case ? with_other_cases(std::move(runes), in_.highest_cased_rune())
                                      : std::move(runes));
  }

  Term one_of(RuneSet runes) {
    runes = up_to(std::move(runes), in_.highest_rune());
    ranges_ += std::ssize(runes);
    if (ranges_ > most_ranges) throw BadPattern(0, "the pattern is too large");
    const bool needs_utf8 = in_.highest_rune() > 0xFF && !runes.empty() && runes.back().last >= 0x80;
    return {Regex{.kind = needs_utf8 ? Regex::Kind::runes : Regex::Kind::bytes, .runes = std::move(runes)}};
  }

  [[noreturn]] void refuse_depth(std::string_view mark) const {
    in_.refuse(mark, fmt::format("the nesting is more than {} deep", deepest_nesting));
  }

  PatternReader in_;
  const RuleOptions& options_;
  Groups groups_;
  Flags flags_;
  int open_groups_ = 0;
  Count ranges_ = 0;
  std::vector<RuleProblem> warnings_;
  std::vector<std::string> group_names_;
};

}  // namespace

ParsedPattern parse_pattern(std::string_view pattern, const RuleOptions& options, Groups groups) {
  if (std::ssize(pattern) > longest_pattern)
    throw BadPattern(0, fmt::format("the pattern is longer than {} bytes", longest_pattern));
  return Parser(pattern, options, groups).parse();
}

}  // namespace headrace::match
