#include "device_problem.hpp"

namespace headrace::bench {

DeviceProblem::DeviceProblem(const Context& context, const Problem& problem)
    : device(*device_of(context)),
      rows(problem.matrix.rows),
      type(problem.matrix.view().values.type()),
      offsets(upload(device, problem.narrow_offsets)),
      indices(upload(device, problem.matrix.column_indices)),
      values(upload(device, problem.matrix.values)),
      b(upload(device, problem.b)),
      x(Buffer<double>::filled_with_byte(device, b.size(), 0xff)) {}

CsrView DeviceProblem::view() const {
  return {rows,
          rows,
          std::span(offsets.data(), offsets.size()),
          std::span(indices.data(), indices.size()),
          {values.data(), static_cast<std::size_t>(indices.size()), type}};
}

std::vector<double> DeviceProblem::take_x() const {
  std::vector<double> host = x.to_host();
  device.fill_bytes(x.data(), 0xff, x.bytes());
  return host;
}

}  // namespace headrace::bench
