#include "headrace/device_vector.hpp"

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_memory.hpp"

namespace headrace {

struct DeviceVector::Impl {
  std::shared_ptr<Device> device;
  Buffer<double> buffer;

  void copy(double* to, const double* from, std::size_t size) const {
    if (static_cast<Count>(size) != buffer.size()) {
      throw InputError(fmt::format("cannot copy between vectors of {} and {} values", buffer.size(), size));
    }
    if (!device->is_gpu() && size > 0)
      require_host_address(to == buffer.data() ? from : to, "the other vector");
    const DeviceScope scope(*device);
    device->copy(to, from, buffer.bytes());
  }
};

DeviceVector::DeviceVector(const Context& context, std::size_t size) {
  const std::shared_ptr<Device>& device = device_of(context);
  const DeviceScope scope(*device);
  impl_ = std::make_unique<Impl>(Impl{device, Buffer<double>(*device, size)});
}

DeviceVector::DeviceVector(const Context& context, std::span<const double> values)
    : DeviceVector(context, values.size()) {
  copy_from(values);
}

DeviceVector::DeviceVector(DeviceVector&& other) noexcept = default;
DeviceVector& DeviceVector::operator=(DeviceVector&& other) noexcept = default;
DeviceVector::~DeviceVector() = default;

void DeviceVector::copy_from(std::span<const double> values) {
  impl_->copy(data(), values.data(), values.size());
}
void DeviceVector::copy_to(std::span<double> values) const {
  impl_->copy(values.data(), data(), values.size());
}

std::size_t DeviceVector::size() const { return impl_->buffer.size(); }
double* DeviceVector::data() { return impl_->buffer.data(); }
const double* DeviceVector::data() const { return impl_->buffer.data(); }

}  // namespace headrace
