// An OpenCL device, from the core's properties and each vendor's extension.
#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include <fmt/format.h>

#include "runtime/architectures.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/opencl/platforms.hpp"

// After api.hpp has chosen the version.
#include <CL/cl_ext.h>

namespace headrace::opencl {
namespace {

constexpr cl_uint nvidia = 0x10de;
constexpr cl_uint amd = 0x1002;
constexpr cl_uint intel = 0x8086;

class Properties {
 public:
  explicit Properties(cl_device_id device)
      : device_(device), extensions_(' ' + text_property(device, CL_DEVICE_EXTENSIONS) + ' ') {}

  bool has(const std::string& extension) const {
    return extensions_.find(' ' + extension + ' ') != std::string::npos;
  }
  template <class T>
  T get(cl_device_info name) const {
    return property<T>(device_, name);
  }
  std::string text(cl_device_info name) const { return text_property(device_, name); }

  // A broken driver's nonsense reads as unknown.
  template <class T = cl_uint>
  int count(cl_device_info name, T most = 1 << 20) const {
    const T value = get<T>(name);
    return value <= most ? static_cast<int>(value) : 0;
  }
  int width(cl_device_info name) const { return count<cl_uint>(name, 256); }
  std::int64_t bytes(cl_device_info name) const {
    const auto value = get<cl_ulong>(name);
    return value < cl_ulong{1} << 60 ? static_cast<std::int64_t>(value) : 0;
  }

 private:
  cl_device_id device_;
  std::string extensions_;
};

std::string bus_address(const Properties& properties) {
  constexpr auto layout = "{:04x}:{:02x}:{:02x}.{:x}";
  if (properties.has("cl_khr_pci_bus_info")) {
    const auto place = properties.get<cl_device_pci_bus_info_khr>(CL_DEVICE_PCI_BUS_INFO_KHR);
    return fmt::format(layout, place.pci_domain, place.pci_bus, place.pci_device, place.pci_function);
  }
  if (!properties.has("cl_amd_device_attribute_query")) return "";
  const auto place = properties.get<cl_device_topology_amd>(CL_DEVICE_TOPOLOGY_AMD).pcie;
  if (place.type != CL_DEVICE_TOPOLOGY_TYPE_PCIE_AMD) return "";
  return fmt::format(layout, 0, static_cast<cl_uchar>(place.bus), static_cast<cl_uchar>(place.device),
                     static_cast<cl_uchar>(place.function));
}

void ask_nvidia(const Properties& properties, DeviceInfo& device) {
  if (!properties.has("cl_nv_device_attribute_query")) return;
  device.hardware.wavefront = properties.width(CL_DEVICE_WARP_SIZE_NV);
  device.hardware.limits.registers_per_block = properties.count(CL_DEVICE_REGISTERS_PER_BLOCK_NV);
  identify_nvidia(device, {properties.width(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV),
                           properties.width(CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV)});
  // OpenCL tells neither the memory's speed nor the L2's size, and CUDA does.
  for (const DeviceInfo& card : list_cuda().devices) {
    if (card.name != device.name || card.hardware.units != device.hardware.units) continue;
    device.peak_bandwidth = card.peak_bandwidth;
    device.caches = card.caches;
  }
}

// From a name such as "gfx90a:xnack-" or "gfx1100", which alone has the stepping.
std::optional<Version> graphics_ip_in(const std::string& name) {
  if (!name.starts_with("gfx")) return std::nullopt;
  unsigned digits = 0;
  std::from_chars(name.data() + 3, name.data() + name.size(), digits, 16);
  if (digits < 0x100 || digits > 0xffff) return std::nullopt;
  const auto digit = [&](int place) { return static_cast<int>(digits >> 4 * place & 0xf); };
  return Version{10 * digit(3) + digit(2), digit(1), digit(0)};
}

void ask_amd(const Properties& properties, DeviceInfo& device) {
  if (!properties.has("cl_amd_device_attribute_query")) return;
  const Version family = {properties.width(CL_DEVICE_GFXIP_MAJOR_AMD),
                          properties.width(CL_DEVICE_GFXIP_MINOR_AMD)};
  identify_amd(device, {.simds_per_unit = properties.width(CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD),
                        .simd_width = properties.width(CL_DEVICE_SIMD_WIDTH_AMD),
                        .issue_width = properties.width(CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD),
                        .wavefront = properties.width(CL_DEVICE_WAVEFRONT_WIDTH_AMD),
                        .graphics_ip = graphics_ip_in(device.name).value_or(family)});
  if (const std::string board = properties.text(CL_DEVICE_BOARD_NAME_AMD); !board.empty())
    device.name = fmt::format("{} ({})", board, device.name);
}

void ask_intel(const Properties& properties, DeviceInfo& device) {
  IntelReport report;
  if (properties.has("cl_intel_device_attribute_query")) {
    report.ip_version = properties.get<cl_uint>(CL_DEVICE_IP_VERSION_INTEL);
    report.threads_per_unit = properties.width(CL_DEVICE_NUM_THREADS_PER_EU_INTEL);
  }
  if (properties.has("cl_intel_required_subgroup_size")) {
    for (const std::size_t size :
         properties.get<std::array<std::size_t, 8>>(CL_DEVICE_SUB_GROUP_SIZES_INTEL)) {
      if (size > 0 && (report.narrowest_sub_group == 0 || std::cmp_less(size, report.narrowest_sub_group)))
        report.narrowest_sub_group = static_cast<int>(size);
    }
  }
  identify_intel(device, report);
}

// A driver on the CPU, such as PoCL, counts threads as units.
void borrow_from_cpu(DeviceInfo& device) {
  const DeviceInfo cpu = describe_cpu();
  const Hardware& cores = cpu.hardware;
  device.hardware.wavefront = 1;
  device.hardware.limits.wavefronts = 1;
  device.hardware.limits.do_blocks_span_units = true;
  device.hardware.simds_per_unit = 1;
  device.architecture = cpu.architecture;
  if (!cpu.caches.empty()) device.caches = cpu.caches;
  // Two threads of a core share its lanes.
  if (cores.limits.wavefronts != 1 || cores.units != device.hardware.units) return;
  device.hardware.simd_width = cores.simd_width;
  device.hardware.issue_width = cores.issue_width;
  device.arithmetic = cpu.arithmetic;
}

}  // namespace

DeviceInfo describe_device(int ordinal) {
  const FoundDevice& found = find_devices().devices.at(ordinal);
  const Properties properties(found.device);
  const auto type = properties.get<cl_device_type>(CL_DEVICE_TYPE);
  DeviceInfo device = {
      .backend = Backend::opencl,
      .ordinal = ordinal,
      .id = fmt::format("opencl:{}", ordinal),
      .name = properties.text(CL_DEVICE_NAME),
      .vendor = properties.text(CL_DEVICE_VENDOR),
      .driver = printable(found.platform_name + ' ' + properties.text(CL_DRIVER_VERSION)),
      .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
      .hardware = {.units = properties.count(CL_DEVICE_MAX_COMPUTE_UNITS),
                   .limits = {.threads_per_block =
                                  properties.count<std::size_t>(CL_DEVICE_MAX_WORK_GROUP_SIZE),
                              .shared_bytes_per_block = properties.bytes(CL_DEVICE_LOCAL_MEM_SIZE)}},
      .clock_hertz = 1e6 * properties.count(CL_DEVICE_MAX_CLOCK_FREQUENCY),
      .memory_bytes = properties.bytes(CL_DEVICE_GLOBAL_MEM_SIZE),
      .largest_allocation = properties.bytes(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
      .bus_address = bus_address(properties)};
  if (const auto cache = properties.bytes(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE); cache > 0)
    device.caches = {{"global", cache}};

  const auto vendor = properties.get<cl_uint>(CL_DEVICE_VENDOR_ID);
  if (!device.is_gpu) {
    if ((type & CL_DEVICE_TYPE_CPU) != 0) borrow_from_cpu(device);
  } else if (vendor == nvidia) {
    ask_nvidia(properties, device);
  } else if (vendor == amd) {
    ask_amd(properties, device);
  } else if (vendor == intel) {
    ask_intel(properties, device);
  } else if (device.name.starts_with("Apple M")) {
    identify_apple(device);
  }

  if (properties.get<cl_bool>(CL_DEVICE_HOST_UNIFIED_MEMORY) != CL_FALSE) {
    device.link = "shares the host's memory";
  } else {
    describe_link(device);
  }
  return device;
}

}  // namespace headrace::opencl
