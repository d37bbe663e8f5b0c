#include "match/prefilter/marker.hpp"

#include <utility>

namespace headrace::match {

std::uint32_t add_finding(Program& program, Signature signature, std::span<const Trigger> triggers,
                          Count also) {
  const auto first = static_cast<Index>(append(program.triggers, triggers));
  const Finding suffix = program.findings[also];
  signature |= suffix.signature;
  program.findings.push_back({.signature = signature,
                              .first_trigger = first,
                              .last_trigger = static_cast<Index>(program.triggers.size()),
                              .also = suffix.first_trigger < suffix.last_trigger ? also : suffix.also});
  return static_cast<std::uint32_t>(program.findings.size() - 1);
}

// States with a finding go last, and of those the ones with triggers, so that one comparison tells them.
void add_filter(Program& program, const Marker& marker) {
  const std::size_t states = marker.findings.size();
  const std::uint32_t classes = marker.classes.count;
  const std::uint32_t row = classes + 2;
  if (states > std::numeric_limits<std::uint32_t>::max() / row)
    throw InputError("the rules hold too many literals for one set");
  Filter filter = {.table = std::ssize(program.wide),
                   .classes = append(program.byte_classes, marker.classes.of),
                   .class_count = classes,
                   .reach = static_cast<Index>(marker.reach)};
  std::vector<std::uint32_t> offsets(states);
  for (const int rank : {0, 1, 2}) {
    filter.first_with_finding = std::exchange(filter.first_with_trigger, filter.entries);
    for (std::size_t state = 0; state < states; ++state) {
      const std::uint32_t finding = marker.findings[state];
      if ((finding == 0 ? 0 : program.findings[finding].has_triggers() ? 2 : 1) != rank) continue;
      offsets[state] = filter.entries;
      filter.entries += row;
    }
  }
  filter.start = offsets[marker.start];

  program.wide.resize(filter.table + filter.entries);
  for (std::size_t state = 0; state < states; ++state) {
    std::uint32_t* entries = &program.wide[filter.table + offsets[state]];
    for (std::uint32_t column = 0; column < classes; ++column)
      entries[column] = offsets[marker.next[state * classes + column]];
    entries[classes] = marker.findings[state];
    entries[classes + 1] = marker.final_findings[state];
  }
  program.filters.push_back(filter);
}

}  // namespace headrace::match
