// Arrays in a device's memory.
#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "headrace/error.hpp"
#include "runtime/device.hpp"

namespace headrace {

// `from` may be host or device memory. Waits for the queued work.
template <class T>
std::vector<T> to_host(Device& device, const T* from, Count size) {
  std::vector<T> host(size);
  device.copy(host.data(), from, size * sizeof(T));
  return host;
}

// Owns uninitialised memory from the device's pool, and is never copied by accident. It may be destroyed
// while queued work still uses it, but not after its device.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  Buffer(Device& device, Count size) : device_(&device), size_(size) {
    if (static_cast<std::size_t>(size) > std::numeric_limits<std::ptrdiff_t>::max() / sizeof(T)) {
      throw OutOfMemory("out of memory: an array is larger than the address space");
    }
    data_ = static_cast<T*>(device.allocate(bytes()));
  }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    Buffer(std::move(other)).swap(*this);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) device_->deallocate(data_, bytes());
  }

  // `from` may be host or device memory.
  static Buffer copy_of(Device& device, const T* from, Count size) {
    Buffer buffer(device, size);
    device.copy(buffer.data(), from, buffer.bytes());
    return buffer;
  }
  static Buffer filled_with_byte(Device& device, Count size, int byte) {
    Buffer buffer(device, size);
    device.fill_bytes(buffer.data(), byte, buffer.bytes());
    return buffer;
  }
  static Buffer zeros(Device& device, Count size) { return filled_with_byte(device, size, 0); }

  T* data() const { return data_; }
  Count size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  // On a GPU, the host must not read through it.
  std::span<T> span() const { return {data_, static_cast<std::size_t>(size_)}; }

  // Waits for the queued work.
  std::vector<T> to_host() const {
    return empty() ? std::vector<T>() : headrace::to_host(*device_, data_, size_);
  }

  // Either device may be the CPU.
  Buffer copy_on(Device& device) const {
    if (empty()) return {};
    Buffer copy(device, size_);
    (device.is_gpu() ? device : *device_).copy(copy.data_, data_, bytes());
    return copy;
  }
  void move_to(Device& device) {
    if (device_ != &device) *this = copy_on(device);
  }

  void swap(Buffer& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
  }

 private:
  Device* device_ = nullptr;
  T* data_ = nullptr;
  Count size_ = 0;
};

template <class T, class Allocator>
Buffer<T> buffer_of(Device& device, const std::vector<T, Allocator>& host) {
  return Buffer<T>::copy_of(device, host.data(), std::ssize(host));
}

// An array that the device's loops can read: the caller's own where the device holds it, or else a copy.
template <class T>
class DeviceInput {
 public:
  DeviceInput() = default;
  DeviceInput(Device& device, const T* data, Count size) : data_(data) {
    if (size > 0 && !device.holds(data)) *this = Buffer<T>::copy_of(device, data, size);
  }
  DeviceInput(Buffer<T>&& buffer) : copy_(std::move(buffer)), data_(copy_.data()) {}

  const T* data() const { return data_; }

  // Stops depending on the caller's array of `size` elements.
  void own(Device& device, Count size) {
    if (copy_.data() != data_) *this = Buffer<T>::copy_of(device, data_, size);
  }

  // Only after `own`.
  T* own_data() const { return copy_.data(); }

 private:
  Buffer<T> copy_;
  const T* data_ = nullptr;
};

// One value of device memory. Waits for the queued work.
template <class T>
T read_value(Device& device, const T* place) {
  T value;
  device.copy(&value, place, sizeof value);
  return value;
}

}  // namespace headrace
