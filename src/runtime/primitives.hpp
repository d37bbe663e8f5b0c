// Scans and sorts over device memory.
#pragma once

#include <cstdint>

#include "runtime/buffer.hpp"

namespace headrace {

// Turns n lengths into n + 1 offsets, in place: the last element's input is ignored. Waits for the total.
Count lengths_to_offsets(Device& device, Buffer<Count>& lengths);

// Sorts both arrays by the lowest `key_bits` bits of the keys, keeping equal keys in order. It exists for
// std::uint64_t with Count, and for std::uint32_t with Index.
template <class Key, class Value>
void sort_by_key(Device& device, Buffer<Key>& keys, Buffer<Value>& values, int key_bits);

namespace gpu {

void exclusive_sum(Device& device, Count* values, Count count);
template <class Key, class Value>
void sort_by_key(Device& device, Buffer<Key>& keys, Buffer<Value>& values, int key_bits);

}  // namespace gpu
}  // namespace headrace
