// A vector that stays in a device's memory between calls, for programs with no CUDA code of their own.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "headrace/context.hpp"
#include "headrace/values.hpp"

namespace headrace {

class DeviceVector {
 public:
  // Uninitialised. It holds doubles, of which a complex number takes two.
  DeviceVector(const Context& context, std::size_t size);
  DeviceVector(const Context& context, ValueView values);
  DeviceVector(DeviceVector&& other) noexcept;
  DeviceVector& operator=(DeviceVector&& other) noexcept;
  ~DeviceVector();

  // The other side may be host or device memory, and has size() doubles. Host memory is free for other use
  // on return.
  void copy_from(ValueView values);
  void copy_to(MutableValueView values) const;

  std::size_t size() const;
  // On a GPU, the host must not read through these.
  double* data();
  const double* data() const;
  operator std::span<double>() { return {data(), size()}; }
  operator std::span<const double>() const { return {data(), size()}; }
  MutableValueView as_complex() { return {data(), size() / 2, ScalarType::complex128}; }
  ValueView as_complex() const { return {data(), size() / 2, ScalarType::complex128}; }

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace headrace
