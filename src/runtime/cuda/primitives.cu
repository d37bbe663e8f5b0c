// Scans and sorts through CUB. They are compiled here once, since CUB is slow to compile.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "headrace/error.hpp"
#include "runtime/cuda/check.hpp"
#include "runtime/cuda/cuda_device.hpp"
#include "runtime/primitives.hpp"

namespace headrace::gpu {
namespace {

// CUB's calls are made twice: first to ask how much scratch memory they need.
template <class Call>
void run_with_scratch(Device& device, const char* action, const Call& call) {
  std::size_t bytes = 0;
  check(call(nullptr, bytes), action);
  const Buffer<char> scratch(device, bytes);
  check(call(scratch.data(), bytes), action);
}

}  // namespace

void exclusive_sum(Device& device, Count* values, Count count) {
  // Its CUB would cut the count to an int.
  if (CUDART_VERSION < 12080 && count > INT_MAX)
    throw DeviceError("an array of 2^31 items or more needs Headrace built with CUDA 12.8 or later");
  run_with_scratch(device, "scan", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values, values, count, stream_of(device));
  });
}

template <class Key, class Value>
void sort_by_key(Device& device, Buffer<Key>& keys, Buffer<Value>& values, int key_bits) {
  Buffer<Key> other_keys(device, keys.size());
  Buffer<Value> other_values(device, keys.size());
  cub::DoubleBuffer<Key> key_pair(keys.data(), other_keys.data());
  cub::DoubleBuffer<Value> value_pair(values.data(), other_values.data());
  run_with_scratch(device, "sort", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_pair, value_pair, keys.size(), 0, key_bits,
                                           stream_of(device));
  });
  if (key_pair.Current() != keys.data()) keys.swap(other_keys);
  if (value_pair.Current() != values.data()) values.swap(other_values);
}

template void sort_by_key(Device&, Buffer<std::uint64_t>&, Buffer<Count>&, int);
template void sort_by_key(Device&, Buffer<std::uint32_t>&, Buffer<Index>&, int);

}  // namespace headrace::gpu
