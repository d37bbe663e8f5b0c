// A pattern is written out from its end, so that each step knows the next. Repeats take the shapes that they
// have in RE2, since those decide the groups of a loop that matches nothing.
#include "match/locate/searches.hpp"

#include <map>

#include "match/automata/byte_graph.hpp"
#include "match/budget.hpp"

namespace headrace::match {
namespace {

using Op = Step::Op;

bool can_be_empty(const Regex& regex) {
  switch (regex.kind) {
    case Regex::Kind::empty:
      return true;
    case Regex::Kind::sequence:
      return std::ranges::all_of(regex.parts, can_be_empty);
    case Regex::Kind::choice:
      return std::ranges::any_of(regex.parts, can_be_empty);
    case Regex::Kind::repeat:
      return regex.least == 0 || can_be_empty(regex.parts[0]);
    default:
      return false;
  }
}

bool is_character(const Regex& regex) {
  return regex.kind == Regex::Kind::bytes || regex.kind == Regex::Kind::runes;
}

class SearchWriter {
 public:
  SearchWriter(Searches& searches, Count memory, bool confirms_words)
      : searches_(searches), budget_(memory), confirms_words_(confirms_words) {
    if (confirms_words) class_of(parse_pattern("[\\pL\\p{Mn}\\p{Mc}\\p{Nd}\\p{Nl}_]", {}).regex);
  }

  Search write(ParsedPattern pattern) {
    classes_by_node_.clear();
    search_ = {.steps = std::ssize(searches_.steps),
               .slots = 2 * static_cast<Index>(pattern.group_names.size() + 1),
               .most_threads = 1};
    Index entry = add({Op::match});
    if (confirms_words_) entry = add({.op = Op::before_no_word, .next = entry});
    entry = write(pattern.regex, entry);
    search_.entry = confirms_words_ ? add({.op = Op::after_no_word, .next = entry}) : entry;
    find_first_bytes();
    const Trimmings front = trim_ends(pattern.regex);
    search_.longest_front = front.longest;
    for (int byte = 0; byte < 256; ++byte)
      search_.front_bytes[byte / word_bits] |= Word{front.bytes[byte]} << byte % word_bits;
    return search_;
  }

 private:
  Index add(const Step& step) {
    budget_.require(searches_.bytes());
    searches_.steps.push_back(step);
    return search_.step_count++;
  }

  Step& step_at(Index step) { return searches_.steps[search_.steps + step]; }

  static Step fork(Index more, Index fewer, bool is_lazy) {
    return {.op = Op::fork, .next = is_lazy ? fewer : more, .operand = is_lazy ? more : fewer};
  }

  // Returns its first step.
  Index write(const Regex& regex, Index next) {
    switch (regex.kind) {
      case Regex::Kind::empty:
        return regex.surroundings == anywhere
                   ? next
                   : add({.op = Op::check, .next = next, .operand = regex.surroundings});
      case Regex::Kind::bytes:
      case Regex::Kind::runes:
        // One thread may be within a character when another comes to the same step.
        search_.most_threads += regex.kind == Regex::Kind::runes ? 2 : 1;
        return add({.op = Op::take, .next = next, .operand = class_of(regex)});
      case Regex::Kind::sequence:
        if (regex.group != 0) next = add({.op = Op::save, .next = next, .operand = 2 * regex.group + 1});
        for (auto part = regex.parts.rbegin(); part != regex.parts.rend(); ++part) next = write(*part, next);
        return regex.group != 0 ? add({.op = Op::save, .next = next, .operand = 2 * regex.group}) : next;
      case Regex::Kind::choice: {
        Index entry = write(regex.parts.back(), next);
        for (auto part = regex.parts.rbegin() + 1; part != regex.parts.rend(); ++part)
          entry = add(fork(write(*part, next), entry, false));
        return entry;
      }
      case Regex::Kind::repeat:
        break;
    }
    return write_repeat(regex, next);
  }

  [[gnu::noinline]] Index write_repeat(const Regex& regex, const Index next) {
    const Regex& part = regex.parts[0];
    Index entry = next;
    int required = regex.least;
    if (regex.most == unbounded) {
      const bool may_stand_still = can_be_empty(part);
      search_.may_backtrack = search_.may_backtrack && !may_stand_still;
      const Index loop = add({Op::fork});
      const Index body = write(part, loop);
      step_at(loop) = fork(body, next, regex.is_lazy);
      entry = required > 0 ? body : may_stand_still ? add(fork(body, next, regex.is_lazy)) : loop;
      --required;
    }
    for (int copy = regex.least; copy < regex.most; ++copy)
      entry = add(fork(write(part, entry), next, regex.is_lazy));
    for (; required > 0; --required) entry = write(part, entry);
    if (!is_character(part)) return entry;
    return add({Op::run, regex.is_lazy, part.kind == Regex::Kind::runes, entry, next, regex.least,
                regex.most == unbounded ? static_cast<Index>(endless) : regex.most, class_of(part)});
  }

  [[gnu::noinline]] Index class_of(const Regex& character) {
    const auto [known, is_new] = classes_by_node_.try_emplace(&character);
    if (!is_new) return known->second;
    std::vector<Rune> key = {character.kind == Regex::Kind::runes};
    for (const auto [first, last] : character.runes) key.insert(key.end(), {first, last});
    const auto [shared, is_first] = classes_.try_emplace(key, searches_.classes.size() / 256);
    if (is_first) write_class(byte_graph_of(character));
    return known->second = shared->second;
  }

  void write_class(const ByteGraph& graph) {
    const std::size_t start = searches_.classes.size();
    std::vector<std::vector<int>> rows = {graph.first};
    for (std::size_t row = 0; row < rows.size(); ++row) {
      searches_.classes.resize(start + 256 * (row + 1), ClassEntry::refused);
      for (const int step : std::vector(rows[row])) {
        const auto& [bytes, next] = graph.steps[step];
        const auto place = next.empty() ? 0 : std::find(rows.begin() + 1, rows.end(), next) - rows.begin();
        if (place == std::ssize(rows)) rows.push_back(next);
        for (int byte = 0; byte < 256; ++byte) {
          if (bytes[byte]) searches_.classes[start + 256 * row + byte] = ClassEntry::complete + place;
        }
      }
    }
  }

  void find_first_bytes() {
    constexpr Surroundings inside = wherever([](Side before, Side) { return before != Side::edge; });
    std::vector<bool> is_seen(search_.step_count);
    for (std::vector<Index> left = {search_.entry}; !left.empty();) {
      const Index at = left.back();
      left.pop_back();
      if (is_seen[at]) continue;
      is_seen[at] = true;
      const Step& step = step_at(at);
      if (step.op == Op::take || step.op == Op::match) {
        for (int byte = 0; byte < 256; ++byte) {
          const bool opens = step.op == Op::match ||
                             searches_.classes[Count{256} * step.operand + byte] != ClassEntry::refused;
          search_.first_bytes[byte / word_bits] |= Word{opens} << byte % word_bits;
        }
      } else if (step.op != Op::check || (step.operand & inside) != 0) {
        left.push_back(step.next);
        if (step.op == Op::fork) left.push_back(step.operand);
      }
    }
  }

  Searches& searches_;
  Budget budget_;
  bool confirms_words_;
  Search search_;
  std::map<std::vector<Rune>, Index> classes_;
  std::map<const Regex*, Index> classes_by_node_;
};

}  // namespace

ParsedPattern parse_compiled(const RuleSource& source, Index rule) try {
  return parse_pattern(source.patterns[rule], source.options, Groups::keep);
} catch (const BadPattern& bad) {
  throw InputError(fmt::format("the saved rule set is damaged: rule {}: {}", rule, bad.message));
}

Searches compile_searches(const RuleSetData& rules, Count memory) {
  if (rules.is_raw) throw InputError("a table tells only whether a record matches, and not where");
  Searches searches = {.is_utf8 = rules.is_utf8()};
  SearchWriter writer(searches, memory, rules.must_confirm_words());
  for (Index rule = 0; rule < rules.size(); ++rule) {
    const Search search =
        rules.program.rules[rule].states > 0 ? writer.write(parse_compiled(rules.source, rule)) : Search();
    searches.rules.push_back(search);
    searches.most_words = std::max(searches.most_words, search.slots + search.thread_words());
  }
  return searches;
}

}  // namespace headrace::match
