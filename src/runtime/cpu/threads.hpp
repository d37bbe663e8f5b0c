// Loops over the CPU's threads. Work is cut into pieces that do not depend on the thread count, and sums add
// the pieces in order, so that every thread count gives the same bits.
#pragma once

#include <algorithm>
#include <atomic>
#include <vector>

#include "base/threads.hpp"
#include "runtime/background.hpp"
#include "runtime/device.hpp"

namespace headrace::cpu {

// Waking the other threads costs about as much as one thread's pass over this many array elements.
inline constexpr Count least_parallel_work = 16384;

enum class Pieces {
  even,   // each thread takes the same run of pieces every time, which keeps them in its cache
  uneven  // threads take runs of pieces as they become free
};

// Calls body(piece) for each piece. `work` is about how many array elements they touch together.
template <Pieces Kind = Pieces::even, class Body>
void for_pieces(const Device& device, Count pieces, Count work, const Body& body) {
  const int threads = device.threads();
  const auto run_piece = [&](Count piece) {
    body(piece);
    if (piece % 8 == 7) Background::attend_current();
  };
  if (threads == 1 || pieces < 2 || work < least_parallel_work) {
    for (Count piece = 0; piece < pieces; ++piece) run_piece(piece);
    return;
  }
  // Apart from what the threads only read.
  struct alignas(64) {
    std::atomic<Count> piece = 0;
  } next;
  run_on_threads(threads, [&](int worker, int workers) {
    if constexpr (Kind == Pieces::even) {
      const Count last = divide_up(pieces * (worker + 1), workers);
      for (Count piece = divide_up(pieces * worker, workers); piece < last; ++piece) run_piece(piece);
    } else {
      const Count run = divide_up(pieces, Count{workers} * 16);
      for (Count first = 0; (first = next.piece.fetch_add(run, std::memory_order_relaxed)) < pieces;) {
        for (Count piece = first; piece < std::min(first + run, pieces); ++piece) run_piece(piece);
      }
    }
  });
}

// The sum of body(piece), whose type has `+=` and starts at its identity.
template <Pieces Kind = Pieces::even, class Body>
auto sum_pieces(const Device& device, Count pieces, Count work, const Body& body) {
  using Sum = decltype(body(Count{}));
  std::vector<Sum> sums(pieces);
  for_pieces<Kind>(device, pieces, work, [&](Count piece) { sums[piece] = body(piece); });
  Sum total{};
  for (const Sum& sum : sums) total += sum;
  return total;
}

// The items of one piece, where `count` of them are cut into pieces of `length`.
struct Range {
  Count first;
  Count last;

  static Range of_piece(Count piece, Count length, Count count) {
    return {piece * length, std::min(count, (piece + 1) * length)};
  }
};

// Calls body(range) for ranges of items that take `steps` in all.
template <class Body>
void for_ranges(const Device& device, Count items, Count steps, const Body& body) {
  constexpr Count piece_steps = 4096;
  if (items == 0) return;
  const Count length = divide_up(piece_steps * items, items + steps);
  for_pieces<Pieces::uneven>(device, divide_up(items, length), items + steps,
                             [&](Count piece) { body(Range::of_piece(piece, length, items)); });
}

}  // namespace headrace::cpu
