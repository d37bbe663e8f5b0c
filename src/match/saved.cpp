// A saved set is its source, which every later version can read, and then its program, which only saves the
// time to compile. docs/match.md has the layout.
#include <bit>
#include <cstring>
#include <type_traits>

#include <fmt/format.h>

#include "match/budget.hpp"
#include "match/rule_set_data.hpp"

namespace headrace::match {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr Word format_version = 2;

enum Flag : Word {
  ignore_case = 1,
  literal = 2,
  bytes = 4,
  skip_invalid = 8,
  from_lines = 16,
  raw = 32,
  whole_words = 64,
  whole_lines = 128,
  multi_line = 256
};

Word checksum_of(std::string_view bytes) {
  Word sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += sizeof(Word)) {
    Word word = 0;
    bytes.copy(reinterpret_cast<char*>(&word), sizeof word, at);
    sum = scramble(sum ^ word);
  }
  return sum;
}

[[noreturn]] void refuse_damage() { throw InputError("the saved rule set is damaged or cut short"); }

struct Writer {
  std::string out;

  void number(Word value) { out.append(reinterpret_cast<const char*>(&value), sizeof value); }
  template <class Array>
  void array(const Array& items) {
    static_assert(std::has_unique_object_representations_v<typename Array::value_type>);
    number(items.size());
    out.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
  }
};

struct Reader {
  std::string_view rest;

  Word number() {
    Word value = 0;
    if (rest.copy(reinterpret_cast<char*>(&value), sizeof value) < sizeof value) refuse_damage();
    rest.remove_prefix(sizeof value);
    return value;
  }
  // Of items that take at least `item_bytes` each.
  std::size_t count(std::size_t item_bytes) {
    const Word items = number();
    if (items > rest.size() / item_bytes) refuse_damage();
    return items;
  }
  template <class Array>
  void array(Array& items) {
    items.resize(count(sizeof items[0]));
    rest.remove_prefix(rest.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof items[0]));
  }
};

// In the form that `import_tables` takes, whatever the program's layout.
void write_tables(Writer& writer, const Program& program) {
  writer.number(program.raw_tables.size());
  for (const RawTable& table : program.raw_tables) {
    const auto widened = [&](const auto& entries) {
      return std::vector<std::int32_t>(&entries[table.table], &entries[table.table] + 256 * table.states);
    };
    std::vector<std::int32_t> accepting;
    for (Index state = table.first_accepting; state < table.states; ++state) accepting.push_back(state);
    writer.number(table.start);
    writer.array(table.is_wide() ? widened(program.wide) : widened(program.narrow));
    writer.array(accepting);
  }
}

RuleSetData read_tables(Reader& reader) {
  std::vector<DfaTable> tables(reader.count(256 * sizeof(std::int32_t)));
  std::vector<std::vector<std::int32_t>> arrays(2 * tables.size());
  auto array = arrays.begin();
  for (DfaTable& table : tables) {
    table.start = static_cast<std::int32_t>(reader.number());
    for (auto* view : {&table.next, &table.accepting}) {
      reader.array(*array);
      *view = *array++;
    }
  }
  return import_tables(tables);
}

void write_problems(Writer& writer, const std::vector<RuleProblem>& problems) {
  writer.number(problems.size());
  for (const auto& [rule, position, message] : problems) {
    writer.number(rule);
    writer.number(position);
    writer.array(message);
  }
}

std::vector<RuleProblem> read_problems(Reader& reader, Word rules) {
  std::vector<RuleProblem> problems(reader.count(3 * sizeof(Word)));
  for (auto& [rule, position, message] : problems) {
    const Word number = reader.number();
    if (number >= rules) refuse_damage();
    rule = static_cast<std::int32_t>(number);
    position = static_cast<std::int32_t>(std::min<Word>(reader.number(), longest_pattern));
    reader.array(message);
  }
  return problems;
}

void write_strings(Writer& writer, const std::vector<std::string>& strings) {
  writer.number(strings.size());
  for (const std::string& text : strings) writer.array(text);
}

std::vector<std::string> read_strings(Reader& reader) {
  std::vector<std::string> strings(reader.count(sizeof(Word)));
  for (std::string& text : strings) reader.array(text);
  return strings;
}

// The version, and what lies between it and the checksum.
std::pair<Word, Reader> checked_body(std::string_view saved) {
  if (!saved.starts_with(saved_magic)) throw InputError("this is not a saved rule set");
  Reader reader = {saved.substr(saved_magic.size())};
  const Word version = reader.number();
  if (reader.rest.size() < sizeof(Word)) refuse_damage();
  const std::size_t end = saved.size() - sizeof(Word);
  if (Reader{saved.substr(end)}.number() != checksum_of(saved.substr(0, end))) refuse_damage();
  if (version < 1 || version > format_version) {
    throw InputError(
        fmt::format("the rule set is saved in format {}, and this Headrace reads up to format {}: upgrade it",
                    version, format_version));
  }
  reader.rest.remove_suffix(sizeof(Word));
  return {version, reader};
}

}  // namespace

std::string save_rules(const RuleSetData& rules) {
  const auto& [patterns, is_from_lines, options, names, gaps] = rules.source;
  Writer writer = {std::string(saved_magic)};
  writer.number(format_version);
  writer.number(options.ignore_case * ignore_case | options.literal * literal | options.bytes * bytes |
                options.skip_invalid * skip_invalid | is_from_lines * from_lines | rules.is_raw * raw |
                options.whole_words * whole_words | options.whole_lines * whole_lines |
                options.multi_line * multi_line);
  if (rules.is_raw) {
    write_tables(writer, rules.program);
  } else {
    write_strings(writer, patterns);
    write_strings(writer, names);
    writer.array(gaps);
    writer.number(program_version);
    write_problems(writer, rules.skipped);
    write_problems(writer, rules.warnings);
    for_each_array([&](const auto& array) { writer.array(array); }, rules.program);
  }
  writer.number(checksum_of(writer.out));
  return std::move(writer.out);
}

RuleSetData load_rules(std::string_view saved, const RuleOptions& options) {
  auto [version, reader] = checked_body(saved);
  Budget(options.memory).require(2 * std::ssize(saved));
  const Word flags = reader.number();
  const auto has = [&](Flag flag) { return (flags & flag) != 0; };
  if (has(raw)) return read_tables(reader);

  RuleSource source = {.patterns = read_strings(reader),
                       .is_from_lines = has(from_lines),
                       .options = {.ignore_case = has(ignore_case),
                                   .literal = has(literal),
                                   .bytes = has(bytes),
                                   .skip_invalid = has(skip_invalid),
                                   .memory = options.memory,
                                   .threads = options.threads,
                                   .whole_words = has(whole_words),
                                   .whole_lines = has(whole_lines),
                                   .multi_line = has(multi_line)}};
  if (version >= 2) {
    source.names = read_strings(reader);
    reader.array(source.gaps);
    if ((!source.names.empty() && source.names.size() != source.patterns.size()) ||
        !std::ranges::is_sorted(source.gaps))
      refuse_damage();
  }
  if (reader.number() != program_version) return compile_rules(std::move(source));

  const Word count = source.patterns.size();
  RuleSetData rules = {.source = std::move(source),
                       .skipped = read_problems(reader, count),
                       .warnings = read_problems(reader, count)};
  for_each_array([&in = reader](auto& array) { in.array(array); }, rules.program);
  if (rules.program.rules.size() != count || !rules.program.raw_tables.empty() || !is_sound(rules.program))
    refuse_damage();
  return rules;
}

}  // namespace headrace::match
