#include "sparse/layouts/products.hpp"

#include "runtime/stream.hpp"

namespace headrace {
namespace {

struct Narrow {
  static constexpr int sums = 0;
  const double* from;
  float* to;
  double scale;

  HEADRACE_HD static bool begin() { return true; }
  HEADRACE_HD void operator()(Count i, double* /*sums*/) const { to[i] = to_single(scale * from[i]); }
};

}  // namespace

Buffer<float> narrow_values(Device& device, const Buffer<double>& values, double scale) {
  Buffer<float> narrow(device, values.size());
  stream(device, values.size(), Narrow{values.data(), narrow.data(), scale});
  return narrow;
}

}  // namespace headrace
