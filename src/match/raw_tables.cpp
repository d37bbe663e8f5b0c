// A user's transition tables, checked and packed as tightly as their states allow.
#include <algorithm>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "match/limits.hpp"
#include "match/rule_set_data.hpp"
#include "runtime/host_memory.hpp"

namespace headrace::match {
namespace {

template <class Entry>
void pack(const DfaTable& given, Count index, RawTable& table, Entry* entries) {
  const auto checked = [&](std::int32_t state, std::string_view role) {
    if (state >= 0 && state < table.states) return state;
    throw InputError(
        fmt::format("table {} has {} states, so {} cannot be {}", index, table.states, role, state));
  };
  std::vector<bool> accepts(table.states);
  for (const std::int32_t state : given.accepting) accepts[checked(state, "an accepting state")] = true;
  table.first_accepting = static_cast<Index>(std::count(accepts.begin(), accepts.end(), false));
  Index next_name[] = {0, table.first_accepting};
  std::vector<Entry> names(table.states);
  for (Count state = 0; state < table.states; ++state) names[state] = next_name[accepts[state] ? 1 : 0]++;

  table.start = names[checked(given.start, "its start")];
  for (Count state = 0; state < table.states; ++state) {
    std::ranges::transform(given.next.subspan(256 * state, 256), entries + Count{256} * names[state],
                           [&](std::int32_t next) { return names[checked(next, "an entry")]; });
  }
}

}  // namespace

RuleSetData import_tables(const std::vector<DfaTable>& tables) {
  if (std::ssize(tables) > most_rules)
    throw InputError(fmt::format("a set holds at most {} rules", most_rules));
  RuleSetData set = {.is_raw = true};
  Program& program = set.program;
  Count narrow_entries = 0;
  Count wide_entries = 0;
  for (const DfaTable& given : tables) {
    const Count entries = std::ssize(given.next);
    if (entries == 0 || entries % 256 != 0 || entries / 256 > std::numeric_limits<Index>::max()) {
      throw InputError(
          fmt::format("table {} has {} entries, but needs 256 for each state, and a state at least",
                      program.raw_tables.size(), entries));
    }
    require_host_address(given.next.data(), "a table");
    if (!given.accepting.empty()) require_host_address(given.accepting.data(), "a list of accepting states");
    RawTable table = {.states = entries / 256};
    Count& used = table.is_wide() ? wide_entries : narrow_entries;
    table.table = std::exchange(used, used + entries);
    program.raw_tables.push_back(table);
  }
  program.narrow.resize(narrow_entries);
  program.wide.resize(wide_entries);
  run_tasks(std::ssize(tables), resolve_threads(0), [&](Count index, int /*worker*/) {
    RawTable& table = program.raw_tables[index];
    if (table.is_wide()) {
      pack(tables[index], index, table, &program.wide[table.table]);
    } else {
      pack(tables[index], index, table, &program.narrow[table.table]);
    }
  });
  return set;
}

}  // namespace headrace::match
