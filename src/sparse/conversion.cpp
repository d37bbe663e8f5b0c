#include "sparse/conversion.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

Count reals_in(ValueView values) { return std::ssize(values) * doubles_per_number(values.is_complex()); }

Buffer<double> widen(Device& device, ValueView values) {
  const Count count = reals_in(values);
  const DeviceInput<float> given(device, static_cast<const float*>(values.data()), count);
  Buffer<double> doubles(device, count);
  const float* from = given.data();
  double* to = doubles.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) { to[i] = from[i]; });
  return doubles;
}

Buffer<double> add_imaginary_zeros(Device& device, const double* reals, Count count) {
  Buffer<double> pairs(device, 2 * count);
  double* to = pairs.data();
  for_each(device, 2 * count, [=] HEADRACE_HD(Count i) { to[i] = i % 2 == 0 ? reals[i / 2] : 0; });
  return pairs;
}

}  // namespace

DeviceInput<double> read_doubles(Device& device, ValueView values, bool as_complex) {
  DeviceInput<double> doubles =
      is_single(values.type())
          ? widen(device, values)
          : DeviceInput<double>(device, static_cast<const double*>(values.data()), reals_in(values));
  if (as_complex && !values.is_complex())
    return add_imaginary_zeros(device, doubles.data(), std::ssize(values));
  return doubles;
}

bool takes_doubles(const Device& device, MutableValueView to) {
  return to.empty() || (!is_single(to.type()) && device.holds(to.data()));
}

void write_doubles(Device& device, const double* doubles, MutableValueView to) {
  const Count count = reals_in(to);
  if (!is_single(to.type())) return device.copy(to.data(), doubles, count * sizeof(double));
  const Buffer<float> narrow(device, count);
  float* floats = narrow.data();
  for_each(device, count, [=] HEADRACE_HD(Count i) { floats[i] = static_cast<float>(doubles[i]); });
  device.copy(to.data(), floats, narrow.bytes());
}

LargestHalves split_complex(Device& device, ValueView values, double* parts) {
  const DeviceInput<double> given = read_doubles(device, values, true);
  const double* pairs = given.data();
  const Count count = std::ssize(values);
  return reduce<LargestHalves>(device, count, [=] HEADRACE_HD(Count i, LargestHalves & largest) {
    largest.real.add(std::fabs(parts[i] = pairs[2 * i]));
    largest.imaginary.add(std::fabs(parts[count + i] = pairs[2 * i + 1]));
  });
}

void join_complex(Device& device, const double* parts, MutableValueView to) {
  const Count count = std::ssize(to);
  const Buffer<double> joined(device, 2 * count);
  double* pairs = joined.data();
  for_each(device, 2 * count, [=] HEADRACE_HD(Count i) { pairs[i] = parts[i % 2 * count + i / 2]; });
  write_doubles(device, pairs, to);
}

}  // namespace headrace
