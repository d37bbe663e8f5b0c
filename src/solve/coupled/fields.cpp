#include "solve/coupled/fields.hpp"

#include <map>
#include <optional>

#include "runtime/parallel.hpp"
#include "solve/plan/features.hpp"
#include "solve/precond/users_matrix.hpp"

namespace headrace::coupled {
namespace {

constexpr Count sampled_cells = 256;
constexpr int most_cell_unknowns = 6;
constexpr Count longest_cell_row = 512;
// Of its magnitudes: what is left of a row's entries for the pressures, where the fluids yield a little.
constexpr double elliptic_sum = 0.1;
// Of the cells: those with two such rows, and those with a row that is otherwise.
constexpr double least_elliptic_share = 0.3;
constexpr double most_other_share = 0.2;
// With more constraints than this share of the rows, there is no first field to speak of.
constexpr double most_second_share = 0.5;

struct Signs {
  Count positive = 0;
  Count negative = 0;
  Count zero = 0;

  HEADRACE_HD void operator+=(const Signs& other) {
    positive += other.positive;
    negative += other.negative;
    zero += other.zero;
  }
};

HEADRACE_HD bool is_coupled(const CsrArrays& a, Count row) {
  for (Count k = a.offsets[row]; k < a.offsets[row + 1]; ++k) {
    if (a.indices[k] != row && a.values[k] != 0) return true;
  }
  return false;
}

// Those whose diagonal is zero, or has the rarer sign. A row that stands alone is a support, whatever its
// sign.
Buffer<bool> find_constraints(Device& device, const CsrArrays& given, Count& count) {
  const CsrArrays a = given;
  const auto signs = reduce<Signs>(device, a.rows, [=] HEADRACE_HD(Count row, Signs & total) {
    const double diagonal = a.at(static_cast<Index>(row), static_cast<Index>(row));
    if (is_coupled(a, row)) total += {diagonal > 0, diagonal < 0, diagonal == 0};
  });
  const double sign = signs.positive >= signs.negative ? 1 : -1;
  count = signs.zero + smaller(signs.positive, signs.negative);
  Buffer<bool> flags(device, a.rows);
  bool* is_second = flags.data();
  for_each(device, a.rows, [=] HEADRACE_HD(Count row) {
    is_second[row] =
        !(sign * a.at(static_cast<Index>(row), static_cast<Index>(row)) > 0) && is_coupled(a, row);
  });
  return flags;
}

// For each of a cell's unknowns.
struct CellVotes {
  int elliptic[most_cell_unknowns] = {};
  int other[most_cell_unknowns] = {};

  HEADRACE_HD void operator+=(const CellVotes& more) {
    for (int i = 0; i < most_cell_unknowns; ++i) {
      elliptic[i] += more.elliptic[i];
      other[i] += more.other[i];
    }
  }
};

// Flows follow differences of the pressure, so its entries add up to nothing in every row. `rows` and
// `places` lead from the cells' order to the user's and back, and may be null.
CellVotes vote_on_pressure(Device& device, const CsrArrays& given, int size, const Index* rows,
                           const Index* places) {
  const CsrArrays a = given;
  return reduce<CellVotes>(device, sampled_cells * size, [=] HEADRACE_HD(Count item, CellVotes & votes) {
    const auto cell = static_cast<Count>(scramble(item / size) % (a.rows / size));
    const auto unknown = static_cast<int>(item % size);
    int elliptic = 0;
    int other = 0;
    for (int i = 0; i < size; ++i) {
      const Count row = user_row(rows, cell * size + i);
      double sum = 0;
      double norm = 0;
      int count = 0;
      for (Count k = a.offsets[row]; k < a.offsets[row + 1] && a.length(row) <= longest_cell_row; ++k) {
        if (static_cast<Index>(user_row(places, a.indices[k])) % size != unknown || a.values[k] == 0)
          continue;
        sum += a.values[k];
        norm += std::fabs(a.values[k]);
        ++count;
      }
      if (count > 1) ++(std::fabs(sum) <= elliptic_sum * norm ? elliptic : other);
    }
    votes.elliptic[unknown] += elliptic > 1 ? 1 : 0;
    votes.other[unknown] += other > 0 ? 1 : 0;
  });
}

// Nothing where all or none are like one, as in a solid or a viscous flow.
std::optional<int> only_pressure(const CellVotes& votes, int size) {
  std::vector<int> pressures;
  for (int i = 0; i < size; ++i) {
    if (votes.elliptic[i] >= least_elliptic_share * sampled_cells &&
        votes.other[i] <= most_other_share * sampled_cells)
      pressures.push_back(i);
  }
  return pressures.size() == 1 ? std::optional(pressures.front()) : std::nullopt;
}

Fields find_cells(Device& device, const CsrArrays& a) {
  for (int size = 2; size <= most_cell_unknowns; ++size) {
    if (a.rows % size != 0) continue;
    if (const auto pressure = only_pressure(vote_on_pressure(device, a, size, nullptr, nullptr), size))
      return {Coupling::cells, {}, size, *pressure};
  }
  return {};
}

// Fields of one size make cells, unless they have constraints and no pressure. The constraints are the fields
// in which most rows look so, or else the highest.
Fields split_as_given(Device& device, const CsrArrays& a, std::span<const int> given,
                      const Buffer<bool>& looks_second) {
  std::vector<std::uint8_t> flags(given.size());
  device.copy(flags.data(), looks_second.data(), flags.size());
  std::map<int, std::vector<Index>> members;
  for (Index row = 0; row < a.rows; ++row) members[given[row]].push_back(row);
  const auto count = static_cast<int>(members.size());
  if (count < 2) return {};

  int second_fields = 0;
  for (const auto& [field, rows] : members) {
    const bool is_second =
        2 * std::ranges::count_if(rows, [&](Index row) { return flags[row] != 0; }) > std::ssize(rows);
    second_fields += is_second ? 1 : 0;
    for (const Index row : rows) flags[row] = is_second ? 1 : 0;
  }
  const auto has_share = [&](const auto& field) { return std::ssize(field.second) * count == a.rows; };
  if (count <= most_cell_unknowns && std::ranges::all_of(members, has_share)) {
    std::vector<Index> rows(a.rows);
    std::vector<Index> places(a.rows);
    for (Index unknown = 0; const auto& [field, own] : members) {
      for (Index cell = 0; cell < std::ssize(own); ++cell)
        rows[places[own[cell]] = cell * count + unknown] = own[cell];
      ++unknown;
    }
    Fields fields = {Coupling::cells, {}, count, 0, buffer_of(device, rows)};
    const CellVotes votes =
        vote_on_pressure(device, a, count, fields.cell_rows.data(), buffer_of(device, places).data());
    const std::optional<int> pressure = only_pressure(votes, count);
    fields.pressure = pressure.value_or(0);
    if (pressure || second_fields == 0) return fields;
  }
  if (second_fields == 0 || second_fields == count) {
    for (Index row = 0; row < a.rows; ++row) flags[row] = given[row] == members.rbegin()->first ? 1 : 0;
  }
  Fields fields = {Coupling::saddle_point, {device, a.rows}};
  device.copy(fields.is_second.data(), flags.data(), flags.size());
  return fields;
}

}  // namespace

Fields find_fields(const MatrixPart& matrix, const CsrArrays& a, std::span<const int> given) {
  Device& device = matrix.device();
  if (a.rows == 0) return {};
  Count constraints = 0;
  Buffer<bool> is_second = find_constraints(device, a, constraints);
  if (!given.empty()) return split_as_given(device, a, given, is_second);
  // A cell's balances may have either sign, and any may lack its own unknown.
  if (Fields cells = equals_transpose(matrix) ? Fields() : find_cells(device, a);
      cells.coupling != Coupling::none)
    return cells;
  if (constraints == 0 || static_cast<double>(constraints) > most_second_share * a.rows) return {};
  return {Coupling::saddle_point, std::move(is_second)};
}

Coupling coupling_of(const MatrixPart& matrix, std::span<const int> given) {
  if (matrix.is_complex() || !matrix.communicator.is_alone() ||
      (given.empty() && kind_of(&matrix) == MatrixKind::definite))
    return Coupling::none;
  try {
    return find_fields(matrix, UsersMatrix(matrix).arrays(), given).coupling;
  } catch (const OutOfMemory&) {
    return Coupling::none;
  }
}

}  // namespace headrace::coupled
