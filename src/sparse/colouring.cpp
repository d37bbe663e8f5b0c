// Jones and Plassmann: a row takes the lowest free colour once all its neighbours of higher priority have
// one.
#include "sparse/colouring.hpp"

#include <algorithm>

#include "sparse/algebra.hpp"
#include "sparse/row_work.hpp"

namespace headrace {
namespace {

constexpr std::uint32_t last_colour = 63;
constexpr int colour_bits = 6;
constexpr int colouring_rounds_between_looks = 8;
constexpr int most_colouring_rounds = 512;

struct ColourRound {
  CsrArrays sides[2];
  int round;
  // A row's colour counts from the round after its own, so that no thread depends on another's pace.
  int* rounds;
  std::uint32_t* colours;

  HEADRACE_HD void operator()(Count row, Team team) const {
    if (atomic_read(rounds[row]) < round) return;
    std::uint64_t taken = 0;
    int waits = 0;
    for (const CsrArrays& a : sides) {
      for (Count k = a.offsets[row] + team.lane; k < a.offsets[row + 1] && waits == 0; k += team.size) {
        const Index other = a.indices[k];
        if (atomic_read(rounds[other]) < round) {
          taken |= std::uint64_t{1} << colours[other];
        } else if (scramble(other) > scramble(row)) {
          waits = 1;
        }
      }
    }
    for (int distance = 1; distance < team.size; distance *= 2) taken |= team.from_partner(taken, distance);
    if (team.largest(waits) != 0 || !team.leads()) return;
    colours[row] = lowest_bit(~taken | std::uint64_t{1} << last_colour);
    atomic_write(rounds[row], round);
  }
};

}  // namespace

Colouring colour_rows(Device& device, const CsrArrays& pattern) {
  const Index rows = pattern.rows;
  const TransposedPattern columns = transpose_pattern(device, pattern);
  const auto round_buffer = Buffer<int>::filled_with_byte(device, rows, 0x7f);
  Buffer<std::uint32_t> colour_buffer(device, rows);
  Colouring result = {{}, {device, rows}, {device, rows}};
  int* rounds = round_buffer.data();
  std::uint32_t* colours = colour_buffer.data();
  Index* order = result.order.data();
  for_each(device, rows, [=] HEADRACE_HD(Count row) {
    colours[row] = last_colour;
    order[row] = static_cast<Index>(row);
  });
  const TeamWork work = work_by_rows(device, pattern);
  for (int round = 1; round <= most_colouring_rounds; ++round) {
    for_each_team(device, work,
                  ColourRound{{pattern, arrays_of(columns.pattern, rows)}, round, rounds, colours});
    if (round % colouring_rounds_between_looks != 0) continue;
    const auto count_open = [=] HEADRACE_HD(Count row, Count & open) { open += rounds[row] > round ? 1 : 0; };
    if (reduce<Count>(device, rows, count_open) == 0) break;
  }

  sort_by_key(device, colour_buffer, result.order, colour_bits);
  const Buffer<Index> first_buffer(device, last_colour + 2);
  Index* firsts = first_buffer.data();
  Index* places = result.places.data();
  colours = colour_buffer.data();
  order = result.order.data();
  for_each(device, rows, [=] HEADRACE_HD(Count i) { places[order[i]] = static_cast<Index>(i); });
  for_each(device, first_buffer.size(), [=] HEADRACE_HD(Count colour) {
    firsts[colour] = static_cast<Index>(first_where(0, rows, [&](Count i) { return colours[i] >= colour; }));
  });
  result.firsts = first_buffer.to_host();
  result.firsts.erase(std::unique(result.firsts.begin(), result.firsts.end()), result.firsts.end());
  return result;
}

}  // namespace headrace
