#include "view/field.hpp"

#include <cmath>

#include "runtime/parallel.hpp"

namespace headrace::view {
namespace {

constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
// Of the nodes that one of the loop's items takes.
constexpr Count run_nodes = 16;

// Bits that rise with the value.
HEADRACE_HD std::uint64_t ordered(double value) {
  const std::uint64_t bits = bits_of(value);
  return (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
}

double value_of(std::uint64_t bits) {
  return std::bit_cast<double>((bits & sign_bit) != 0 ? bits ^ sign_bit : ~bits);
}

}  // namespace

Range range_of(const Context& context, std::span<const double> field, int components) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  // The lowest of the values, and of their negatives.
  const auto lowest_buffer = Buffer<std::uint64_t>::filled_with_byte(device, 2, 0xff);
  std::uint64_t* lowest = lowest_buffer.data();
  const double* values = field.data();
  const Count nodes = std::ssize(field) / components;
  const Count runs = divide_up(nodes, run_nodes);
  // A GPU's neighbouring threads read neighbouring nodes.
  const Count run_stride = device.is_gpu() ? 1 : run_nodes;
  const Count node_stride = device.is_gpu() ? runs : 1;
  for_each(device, runs, [=] HEADRACE_HD(Count run) {
    Smallest<double> low;
    Largest<double> high;
    for (Count i = 0, node = run * run_stride; i < run_nodes && node < nodes; ++i, node += node_stride) {
      double value = values[node * components];
      for (int component = 1; component < components; ++component)
        value = hypot(value, values[node * components + component]);
      if (!std::isfinite(value)) continue;
      low.add(value);
      high.add(value);
    }
    atomic_lower(lowest[0], ordered(low.value));
    atomic_lower(lowest[1], ordered(-high.value));
  });
  const std::vector<std::uint64_t> found = lowest_buffer.to_host();
  const Range range = {value_of(found[0]), -value_of(found[1])};
  return range.low <= range.high ? range : Range();
}

void spread(const Context& context, std::span<const double> values, std::span<const std::int32_t> places,
            double filler, std::span<double> field) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  if (places.empty()) return device.copy(field.data(), values.data(), values.size_bytes());
  const DeviceInput<double> own_values(device, values.data(), std::ssize(values));
  const DeviceInput<std::int32_t> own_places(device, places.data(), std::ssize(places));
  const double* from = own_values.data();
  const std::int32_t* place = own_places.data();
  double* to = field.data();
  for_each(device, std::ssize(field), [=] HEADRACE_HD(Count i) { to[i] = filler; });
  for_each(device, std::ssize(places), [=] HEADRACE_HD(Count i) { to[place[i]] = from[i]; });
}

void implicit_load(const Context& context, std::span<const double> b, std::span<const double> u, double dt,
                   std::span<double> load) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  const double* source = b.data();
  const double* now = u.data();
  double* sum = load.data();
  for_each(device, std::ssize(b), [=] HEADRACE_HD(Count i) { sum[i] = source[i] + now[i] / dt; });
}

}  // namespace headrace::view
