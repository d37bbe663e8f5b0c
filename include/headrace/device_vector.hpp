// A vector that stays in a device's memory between calls, for programs with no CUDA code of their own.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "headrace/context.hpp"

namespace headrace {

class DeviceVector {
 public:
  // Uninitialised.
  DeviceVector(const Context& context, std::size_t size);
  DeviceVector(const Context& context, std::span<const double> values);
  DeviceVector(DeviceVector&& other) noexcept;
  DeviceVector& operator=(DeviceVector&& other) noexcept;
  ~DeviceVector();

  // The other side may be host or device memory, and has size() elements. Host memory is free for other use
  // on return.
  void copy_from(std::span<const double> values);
  void copy_to(std::span<double> values) const;

  std::size_t size() const;
  // On a GPU, the host must not read through these.
  double* data();
  const double* data() const;
  operator std::span<double>() { return {data(), size()}; }
  operator std::span<const double>() const { return {data(), size()}; }

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace
