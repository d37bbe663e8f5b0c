// Between a caller's numbers and the doubles that the library computes with. A caller's array may be in host
// or device memory, and the doubles are on the device.
#pragma once

#include "base/doubles.hpp"
#include "headrace/values.hpp"
#include "runtime/buffer.hpp"
#include "runtime/totals.hpp"

namespace headrace {

// The caller's own array where that will do. Real values may be asked for as complex ones.
DeviceInput<double> read_doubles(Device& device, ValueView values, bool as_complex);

// Whether loops can write the doubles straight to the caller's array.
bool takes_doubles(const Device& device, MutableValueView to);
// `doubles` are real or complex as `to` is.
void write_doubles(Device& device, const double* doubles, MutableValueView to);

struct LargestHalves {
  Largest<double> real;
  Largest<double> imaginary;

  HEADRACE_HD void operator+=(const LargestHalves& other) {
    real += other.real;
    imaginary += other.imaginary;
  }
};

// Between complex numbers, and their real parts followed by their imaginary parts.
LargestHalves split_complex(Device& device, ValueView values, double* parts);
void join_complex(Device& device, const double* parts, MutableValueView to);

}  // namespace headrace
