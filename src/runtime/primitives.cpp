#include "runtime/primitives.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/cpu/threads.hpp"

namespace headrace {
namespace {

void exclusive_sum_on_cpu(const Device& device, Count* values, Count count) {
  constexpr Count piece_length = 1 << 15;
  std::vector<Count> starts(divide_up(count, piece_length));
  cpu::for_pieces(device, std::ssize(starts), count, [&](Count piece) {
    const auto [first, last] = cpu::Range::of_piece(piece, piece_length, count);
    starts[piece] = std::accumulate(values + first, values + last, Count{0});
  });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Count{0});
  cpu::for_pieces(device, std::ssize(starts), count, [&](Count piece) {
    const auto [first, last] = cpu::Range::of_piece(piece, piece_length, count);
    std::exclusive_scan(values + first, values + last, values + first, starts[piece]);
  });
}

// A radix sort from the lowest digit up. Each thread counts, and then places, one stretch of the keys.
template <class Key, class Value>
void sort_on_cpu(Device& device, Buffer<Key>& keys, Buffer<Value>& values, int key_bits) {
  // The places of a longer digit would not stay in the first-level cache.
  constexpr int most_digit_bits = 10;
  const auto digit_bits = static_cast<int>(divide_up(key_bits, divide_up(key_bits, most_digit_bits)));
  const int digits = 1 << digit_bits;
  const Count count = keys.size();
  const Count stretch = divide_up(count, device.threads());
  const Count stretches = divide_up(count, stretch);
  Buffer<Key> next_keys(device, count);
  Buffer<Value> next_values(device, count);

  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const std::uint64_t mask = (1U << std::min(digit_bits, key_bits - shift)) - 1;
    std::vector<Count> places(stretches * digits);
    const auto for_each_key = [&](const auto& body) {
      cpu::for_pieces(device, stretches, count, [&](Count piece) {
        const auto [first, last] = cpu::Range::of_piece(piece, stretch, count);
        for (Count i = first; i < last; ++i)
          body(i, places[piece * digits + (keys.data()[i] >> shift & mask)]);
      });
    };

    for_each_key([](Count /*i*/, Count& place) { ++place; });
    Count total = 0;
    for (int digit = 0; digit < digits; ++digit) {
      for (Count piece = 0; piece < stretches; ++piece) {
        total += std::exchange(places[piece * digits + digit], total);
      }
    }
    for_each_key([&](Count i, Count& place) {
      next_keys.data()[place] = keys.data()[i];
      next_values.data()[place++] = values.data()[i];
    });
    keys.swap(next_keys);
    values.swap(next_values);
  }
}

void exclusive_sum(Device& device, Count* values, Count count) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::exclusive_sum(device, values, count);
  }
  exclusive_sum_on_cpu(device, values, count);
}

}  // namespace

Count lengths_to_offsets(Device& device, Buffer<Count>& lengths) {
  Count* last = lengths.data() + lengths.size() - 1;
  device.fill_bytes(last, 0, sizeof *last);
  exclusive_sum(device, lengths.data(), lengths.size());
  return read_value(device, last);
}

template <class Key, class Value>
void sort_by_key(Device& device, Buffer<Key>& keys, Buffer<Value>& values, int key_bits) {
  if (keys.empty() || key_bits == 0) return;
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::sort_by_key(device, keys, values, key_bits);
  }
  sort_on_cpu(device, keys, values, key_bits);
}

template void sort_by_key(Device&, Buffer<std::uint64_t>&, Buffer<Count>&, int);
template void sort_by_key(Device&, Buffer<std::uint32_t>&, Buffer<Index>&, int);

}  // namespace headrace
