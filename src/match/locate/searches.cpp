// A pattern is written out from its end, so that each step knows the next. Repeats take the shapes that they
// have in RE2, since those decide the groups of a loop that matches nothing.
#include "match/locate/searches.hpp"

#include <map>
#include <set>

#include "match/automata/byte_graph.hpp"
#include "match/budget.hpp"

namespace headrace::match {
namespace {

using Op = Step::Op;

constexpr std::size_t fewest_branches = 4;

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
    search_.first_bytes = bytes_from(
        search_.entry, wherever([](Side before, Side) { return before != Side::edge; }), search_.step_count);
    for (Index step = 0; step < search_.step_count; ++step) {
      if (step_at(step).op != Op::run) continue;
      step_at(step).followers = static_cast<Index>(searches_.byte_sets.size());
      searches_.byte_sets.push_back(bytes_from(step_at(step).operand));
    }
    const Trimmings front = trim_ends(pattern.regex);
    search_.longest_front = front.longest;
    for (int byte = 0; byte < 256; ++byte) {
      if (front.bytes[byte]) search_.front_bytes.add(byte);
    }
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
        for (std::size_t i = regex.parts.size(); i > 0; --i) next = write(regex.parts[i - 1], next);
        return regex.group != 0 ? add({.op = Op::save, .next = next, .operand = 2 * regex.group}) : next;
      case Regex::Kind::choice:
        return write_choice(regex, next);
      case Regex::Kind::repeat:
        break;
    }
    return write_repeat(regex, next);
  }

  Index add_forks(std::span<const Index> entries) {
    Index entry = entries.empty() ? add({Op::fail}) : entries.back();
    for (Count i = std::ssize(entries) - 2; i >= 0; --i) entry = add(fork(entries[i], entry, false));
    return entry;
  }

  [[gnu::noinline]] Index write_choice(const Regex& regex, Index next) {
    std::vector<Index> entries;
    entries.reserve(regex.parts.size());
    for (const Regex& part : regex.parts) entries.push_back(write(part, next));
    return add_branches(entries);
  }

  // Of many, it tries only those that can start with the byte that comes.
  [[gnu::noinline]] Index add_branches(const std::vector<Index>& entries) {
    if (entries.size() < fewest_branches) return add_forks(entries);
    std::array<std::vector<Index>, 256> by_byte;
    for (const Index entry : entries) {
      const ByteBits bytes = bytes_from(entry);
      for (int byte = 0; byte < 256; ++byte) {
        if (bytes.has(byte)) by_byte[byte].push_back(entry);
      }
    }
    std::map<std::vector<Index>, Index> chains;
    std::array<Index, 256> row{};
    for (int byte = 0; byte < 256; ++byte) {
      const auto [chain, is_new] = chains.try_emplace(by_byte[byte]);
      if (is_new) chain->second = add_forks(by_byte[byte]);
      row[byte] = chain->second;
    }
    const Index at_end = add_forks(entries);
    return add({.op = Op::branch,
                .next = at_end,
                .operand = static_cast<Index>(append(searches_.branches, row) / 256)});
  }

  [[gnu::noinline]] Index write_repeat(const Regex& regex, const Index next) {
    const Regex& part = regex.parts[0];
    Index entry = next;
    int required = regex.least;
    if (regex.most == unbounded) {
      const bool may_stand_still = can_be_empty(part);
      search_.may_backtrack = search_.may_backtrack && !may_stand_still;
      // Until it is known where it leads, it stands for anything.
      const Index loop = add({Op::match});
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

  // Those that can come next at this step, in such surroundings. It is all where a match may end, or where
  // there are more ways than it is to look at.
  ByteBits bytes_from(Index entry, Surroundings surroundings = anywhere, Count most_steps = 64) {
    constexpr ByteBits all = {{~Word{0}, ~Word{0}, ~Word{0}, ~Word{0}}};
    ByteBits bytes;
    std::set<Index> seen;
    for (std::vector<Index> left = {entry}; !left.empty();) {
      const Step step = step_at(left.back());
      const bool is_new = seen.insert(left.back()).second;
      left.pop_back();
      if (!is_new || step.op == Op::fail || (step.op == Op::check && (step.operand & surroundings) == 0))
        continue;
      if (step.op == Op::match || std::ssize(seen) > most_steps) return all;
      if (step.op == Op::take || step.op == Op::run || step.op == Op::branch) {
        const Count row = Count{256} * (step.op == Op::run ? step.run_class : step.operand);
        for (int byte = 0; byte < 256; ++byte) {
          if (step.op == Op::branch ? step_at(searches_.branches[row + byte]).op != Op::fail
                                    : searches_.classes[row + byte] != ClassEntry::refused)
            bytes.add(byte);
        }
        if (step.op == Op::run && step.least == 0) left.push_back(step.operand);
      } else {
        left.push_back(step.next);
        if (step.op == Op::fork) left.push_back(step.operand);
      }
    }
    return bytes;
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
