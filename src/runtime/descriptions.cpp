#include "runtime/descriptions.hpp"

#include <algorithm>

#include "runtime/device.hpp"
#include "runtime/device_names.hpp"

namespace headrace {

DeviceInfo describe(const Device& device) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::describe_device(parse_any_device(device.properties().id).ordinals.at(0));
  }
  return describe_cpu();
}

Inventory list_cuda() {
  if constexpr (with_cuda) return gpu::list_devices();
  return {.advice = {
              "this build of Headrace has no CUDA back end: install NVIDIA's CUDA toolkit and build again"}};
}

Inventory list_opencl() {
  if constexpr (with_opencl) return opencl::list_devices();
  return {
      .advice = {"this build of Headrace has no OpenCL back end: install opencl-c-headers and build again"}};
}

std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

}  // namespace headrace
