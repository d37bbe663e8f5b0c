#include "io/dfa_tables.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <fmt/ranges.h>

#include "headrace/error.hpp"
#include "io/archive_source.hpp"
#include "io/format_error.hpp"
#include "io/npy.hpp"
#include "io/stored_zip.hpp"
#include "io/streamed_input.hpp"

namespace headrace::io {
namespace {

// In C's order.
struct WholeNumbers {
  std::vector<std::int64_t> shape;
  std::vector<std::int32_t> items;
  bool is_boolean = false;
};

struct DfaArrays {
  std::optional<WholeNumbers> next, start, accepting;
};

WholeNumbers read_whole_numbers(Stream& stream) {
  NpyIntegers stored(stream);
  WholeNumbers array = {stored.shape(), {}, stored.is_boolean()};
  const std::vector<std::int64_t>& shape = array.shape;
  if (shape.size() > 3) refuse("the array has {} dimensions; tables have at most 3", shape.size());
  if (std::ranges::count(shape, 0) > 0) return array;
  if (shape.size() == 3 && stored.is_fortran_order() && shape[0] * shape[1] > 1)
    refuse("the array is in Fortran's order; save numpy.ascontiguousarray of it");
  // A row at a time, since the header's word alone does not show that they are there.
  constexpr std::int64_t longest_read = 1 << 16;
  const std::int64_t count = std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
  const std::int64_t step = shape.size() == 2 && stored.is_fortran_order() ? shape[1] : longest_read;
  for (std::int64_t first = 0; first < count; first += step) {
    array.items.resize(std::min(first + step, count));
    stored.read_row(std::span(array.items).subspan(first));
  }
  stored.expect_end();
  return array;
}

std::vector<std::int32_t> marked_states(std::span<const std::int32_t> mask) {
  std::vector<std::int32_t> states;
  for (std::int32_t state = 0; state < std::ssize(mask); ++state) {
    if (mask[state] != 0) states.push_back(state);
  }
  return states;
}

std::vector<std::int32_t> accepting_states(const WholeNumbers& given, std::int64_t tables, std::int64_t table,
                                           std::int64_t states) {
  const std::vector<std::int32_t>& items = given.items;
  const bool may_be_mask =
      std::ssize(items) == tables * states &&
      std::ranges::all_of(items, [](std::int32_t item) { return item == 0 || item == 1; });
  if (!may_be_mask && (given.is_boolean || tables > 1))
    refuse("accepting must be a mask with one flag for each of the {} states of {} table(s)", states, tables);
  if (!may_be_mask) return items;
  if (!given.is_boolean && tables == 1 && given.shape.size() < 2 && states <= 2 &&
      (states == 1 ? items[0] == 0 : items[0] != items[1]))
    refuse("accepting could be a list of states or a mask; save it as a mask of the type bool");
  return marked_states(std::span(items).subspan(table * states, states));
}

void add_dfas(const DfaArrays& arrays, std::vector<StoredDfa>& dfas) {
  if (!arrays.next) refuse("a table has no array named next; the arrays are next, start and accepting");
  const auto& [shape, items, is_boolean] = *arrays.next;
  if (shape.size() < 2 || items.empty() || (shape.back() != 256 && shape.back() != 257)) {
    refuse("a table has the shape ({}), and must have a row of 256 or 257 for each state",
           fmt::format("{}", fmt::join(shape, ", ")));
  }
  const std::int64_t columns = shape.back();
  const std::int64_t states = shape.end()[-2];
  const std::int64_t tables = shape.size() == 3 ? shape[0] : 1;
  if ((columns == 257) == arrays.accepting.has_value())
    refuse("give the accepting states once: as a 257th column, or in a .npz as the array accepting");
  const std::vector<std::int32_t> starts = arrays.start ? arrays.start->items : std::vector{0};
  if (starts.size() != 1 && std::ssize(starts) != tables)
    refuse("start has {} states for {} table(s)", starts.size(), tables);

  for (std::int64_t table = 0; table < tables; ++table) {
    StoredDfa& dfa = dfas.emplace_back(StoredDfa{.start = starts[starts.size() == 1 ? 0 : table]});
    for (std::int32_t state = 0; state < states; ++state) {
      const auto row = items.begin() + (table * states + state) * columns;
      dfa.next.insert(dfa.next.end(), row, row + 256);
      if (columns == 257 && row[256] != 0) dfa.accepting.push_back(state);
    }
    if (arrays.accepting) dfa.accepting = accepting_states(*arrays.accepting, tables, table, states);
  }
}

// By what follows the role in their names, in the order of the archive.
std::vector<DfaArrays> read_dfa_members(Stream& content) {
  const std::pair<std::string_view, std::optional<WholeNumbers> DfaArrays::*> roles[] = {
      {"next", &DfaArrays::next}, {"start", &DfaArrays::start}, {"accepting", &DfaArrays::accepting}};
  std::vector<DfaArrays> groups;
  std::map<std::string, std::size_t> places;
  ArchiveSource archive(content, ArchiveKind::zip);
  while (auto name = archive.next_member()) {
    std::ranges::transform(*name, name->begin(), [](unsigned char letter) { return std::tolower(letter); });
    const auto* role =
        std::ranges::find_if(roles, [&](const auto& known) { return name->starts_with(known.first); });
    if (role == std::end(roles))
      refuse("the array {} has no meaning; names start with next, start or accepting", excerpt(*name));
    const auto [place, is_new] = places.try_emplace(name->substr(role->first.size()), groups.size());
    if (is_new) groups.emplace_back();
    Stream stream(archive);
    groups[place->second].*role->second = read_whole_numbers(stream);
  }
  return groups;
}

}  // namespace

std::vector<StoredDfa> read_dfa_tables(const std::string& path) try {
  StreamedInput input(path, true);
  std::vector<StoredDfa> dfas;
  if (input.start().starts_with(zip_magic)) {
    for (const DfaArrays& arrays : read_dfa_members(input.content())) add_dfas(arrays, dfas);
  } else {
    add_dfas({read_whole_numbers(input.content())}, dfas);
  }
  return dfas;
} catch (const FormatError& error) {
  throw InputError(fmt::format("{}: {}", input_name(path), error.what()));
}

}  // namespace headrace::io
