#include "runtime/device_names.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>

#include <fmt/format.h>

#include "base/nearest_name.hpp"
#include "headrace/error.hpp"
#include "runtime/device.hpp"

namespace headrace {

DeviceNames parse_any_device(const std::string& device) {
  std::string text = device;
  std::erase(text, ' ');
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  if (text == "auto") return {};

  const auto refuse = [&](const std::string& suggestion = "") {
    throw InputError(
        fmt::format("unknown device '{}': use auto, cpu, cuda, cuda:N, opencl:N or a list such as cuda:0,1{}",
                    device, suggestion));
  };
  const std::string kind = text.substr(0, text.find(':'));
  if (kind != "cpu" && kind != "cuda" && kind != "opencl")
    refuse(suggest_name(kind, std::vector<std::string>{"auto", "cpu", "cuda", "opencl"}));

  DeviceNames names = {kind == "cpu"    ? DeviceKind::cpu
                       : kind == "cuda" ? DeviceKind::cuda
                                        : DeviceKind::opencl};
  for (std::string_view rest = std::string_view(text).substr(kind.size()); !rest.empty();) {
    if (rest.front() != (names.ordinals.empty() ? ':' : ',')) refuse();
    rest.remove_prefix(!names.ordinals.empty() && rest.starts_with(',' + kind + ':') ? kind.size() + 2 : 1);
    int& ordinal = names.ordinals.emplace_back();
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), ordinal);
    if (error != std::errc() || ordinal < 0) refuse();
    if (names.kind == DeviceKind::cpu && ordinal != 0)
      throw InputError(
          fmt::format("no device cpu:{}: the CPU is cpu:0, and cpu:0,0 is two parts on it", ordinal));
    rest.remove_prefix(end - rest.data());
  }
  if (std::ssize(names.ordinals) > max_local_parts)
    throw InputError(
        fmt::format("a list may name {} devices at most; got {}", max_local_parts, names.ordinals.size()));
  return names;
}

DeviceNames parse_device_names(const ContextOptions& options) {
  DeviceNames names = parse_any_device(options.device);
  if (names.kind == DeviceKind::opencl)
    throw DeviceError("this work has no OpenCL back end: use cpu or cuda[:N]");
  return names;
}

std::vector<std::string> list_gpus() {
  if constexpr (with_cuda) return list_cuda_devices();
  return {};
}

bool may_have_gpu() {
  if constexpr (with_cuda) return has_cuda_card();
  return false;
}

std::string note_on_unused_gpu(const std::exception& cause) {
  return fmt::format("a GPU is left unused: {}", cause.what());
}

}  // namespace headrace
