// A state is a prefix of some literal. States are made a level at a time, so the shallow ones, where a scan
// spends nearly all its time, lie together and stay in the nearest cache.
#include <algorithm>

#include "match/prefilter/literals.hpp"
#include "match/prefilter/marker.hpp"

namespace headrace::match {
namespace {

struct Prefix {
  // The sorted literals that start with it.
  std::span<const Literal> literals;
  std::size_t length;
  // The state of its longest proper suffix that is a prefix too.
  std::uint32_t suffix;
};

ByteClasses classes_of(const std::vector<Literal>& literals) {
  ByteSet used;
  for (const Literal& literal : literals) {
    for (const unsigned char byte : literal.text) used.set(byte);
  }
  ByteClasses classes;
  classes.split(257, [&](int byte) {
    const auto lower = static_cast<unsigned char>(lower_case(byte));
    return used[lower] ? lower : 256;
  });
  return classes;
}

Count count_prefixes(const std::vector<Literal>& sorted) {
  Count count = 1;
  std::string_view previous;
  for (const Literal& literal : sorted) {
    count += literal.text.end() - std::ranges::mismatch(literal.text, previous).in1;
    previous = literal.text;
  }
  return count;
}

}  // namespace

Marker literal_marker(std::vector<Literal> literals, Program& program, Budget& budget) {
  std::ranges::sort(literals, {}, &Literal::text);
  Marker marker = {.classes = classes_of(literals)};
  const std::size_t classes = marker.classes.count;
  const Count states = count_prefixes(literals);
  budget.spend(states * ((classes + 2) * sizeof marker.next[0] + sizeof(Prefix)));
  marker.next.resize(states * classes);
  marker.findings.resize(states);
  marker.final_findings.resize(states);

  std::vector<Prefix> prefixes = {{literals, 0, 0}};
  for (std::size_t state = 0; state < prefixes.size(); ++state) {
    auto [rest, length, suffix] = prefixes[state];
    std::uint32_t& finding = marker.findings[state] = marker.findings[suffix];
    if (!rest.empty() && rest[0].text.size() == length) {
      finding = add_finding(program, rest[0].signature, rest[0].triggers, finding);
      rest = rest.subspan(1);
    }
    std::uint32_t* row = &marker.next[state * classes];
    if (state > 0) std::copy_n(&marker.next[suffix * classes], classes, row);
    while (!rest.empty()) {
      const char byte = rest[0].text[length];
      const auto others = std::ranges::partition_point(
          rest, [&](const Literal& literal) { return literal.text[length] == byte; });
      std::uint32_t& entry = row[marker.classes.of[static_cast<unsigned char>(byte)]];
      prefixes.push_back({{rest.begin(), others}, length + 1, entry});
      entry = static_cast<std::uint32_t>(prefixes.size() - 1);
      rest = {others, rest.end()};
    }
  }
  marker.reach = static_cast<Count>(prefixes.back().length);
  return marker;
}

}  // namespace headrace::match
