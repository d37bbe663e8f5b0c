#include "headrace/device_vector.hpp"

#include <fmt/format.h>

#include "base/doubles.hpp"
#include "headrace/error.hpp"
#include "runtime/buffer.hpp"
#include "runtime/host_memory.hpp"

namespace headrace {
namespace {

std::size_t doubles_in(ValueView values) {
  if (is_single(values.type())) throw InputError("a DeviceVector holds values in double precision alone");
  return values.size() * doubles_per_number(values.is_complex());
}

}  // namespace

struct DeviceVector::Impl {
  std::shared_ptr<Device> device;
  Buffer<double> buffer;

  void copy(void* to, const void* from, std::size_t size) const {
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

DeviceVector::DeviceVector(const Context& context, ValueView values)
    : DeviceVector(context, doubles_in(values)) {
  copy_from(values);
}

DeviceVector::DeviceVector(DeviceVector&& other) noexcept = default;
DeviceVector& DeviceVector::operator=(DeviceVector&& other) noexcept = default;
DeviceVector::~DeviceVector() = default;

void DeviceVector::copy_from(ValueView values) { impl_->copy(data(), values.data(), doubles_in(values)); }
void DeviceVector::copy_to(MutableValueView values) const {
  impl_->copy(values.data(), data(), doubles_in(values));
}

std::size_t DeviceVector::size() const { return impl_->buffer.size(); }
double* DeviceVector::data() { return impl_->buffer.data(); }
const double* DeviceVector::data() const { return impl_->buffer.data(); }

}  // namespace headrace
