#include "runtime/architectures.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <fmt/format.h>

namespace headrace {
namespace {

constexpr int kib = 1024;

// A fused multiply-add.
constexpr int flops_per_cycle = 2;

void count_lanes(DeviceInfo& device, int simds, int simd_width, int issue_width = 1, int dual_issue = 1) {
  Hardware& hardware = device.hardware;
  hardware.simds_per_unit = simds;
  hardware.simd_width = simd_width;
  hardware.issue_width = issue_width;
  const auto elements = hardware.processing_elements();
  if (!elements) return;
  device.arithmetic = lane_arithmetic(hardware);
  if (device.clock_hertz > 0)
    device.peak_flops = static_cast<double>(*elements) * flops_per_cycle * dual_issue * device.clock_hertz;
}

struct NvidiaUnit {
  // Compute capabilities, times ten.
  int first;
  int last;
  const char* name;
  int simds;
  int simd_width;
  int warps;
  int blocks;
  int shared_kib;
  // 0 where they are allocated in a way that the planner does not model.
  int registers;
};

constexpr std::array nvidia_units = std::to_array<NvidiaUnit>({
    {10, 11, "Tesla", 1, 8, 24, 8, 16, 0},
    {12, 13, "Tesla", 1, 8, 32, 8, 16, 0},
    {20, 20, "Fermi", 2, 16, 48, 8, 48, 0},
    {21, 21, "Fermi", 3, 16, 48, 8, 48, 0},
    {30, 35, "Kepler", 6, 32, 64, 16, 48, 64 * kib},
    {37, 37, "Kepler", 6, 32, 64, 16, 112, 128 * kib},
    {50, 50, "Maxwell", 4, 32, 64, 32, 64, 64 * kib},
    {52, 52, "Maxwell", 4, 32, 64, 32, 96, 64 * kib},
    {53, 53, "Maxwell", 4, 32, 64, 32, 64, 64 * kib},
    {60, 60, "Pascal", 2, 32, 64, 32, 64, 64 * kib},
    {61, 61, "Pascal", 4, 32, 64, 32, 96, 64 * kib},
    {62, 62, "Pascal", 4, 32, 64, 32, 64, 64 * kib},
    {70, 72, "Volta", 4, 16, 64, 32, 96, 64 * kib},
    {75, 75, "Turing", 4, 16, 32, 16, 64, 64 * kib},
    {80, 80, "Ampere", 4, 16, 64, 32, 164, 64 * kib},
    {86, 86, "Ampere", 4, 32, 48, 16, 100, 64 * kib},
    {87, 87, "Ampere", 4, 32, 48, 16, 164, 64 * kib},
    {88, 88, "Ampere", 4, 32, 48, 16, 100, 64 * kib},
    {89, 89, "Ada", 4, 32, 48, 24, 100, 64 * kib},
    {90, 90, "Hopper", 4, 32, 64, 32, 228, 64 * kib},
    {100, 100, "Blackwell", 4, 32, 64, 32, 228, 64 * kib},
    {101, 101, "Blackwell", 4, 32, 48, 24, 228, 64 * kib},
    {103, 103, "Blackwell", 4, 32, 64, 32, 228, 64 * kib},
    {110, 110, "Blackwell", 4, 32, 48, 24, 228, 64 * kib},
    {120, 121, "Blackwell", 4, 32, 48, 24, 100, 64 * kib},
});

struct AmdSimd {
  const char* name;
  int wavefronts;
  // Of one lane, and how many of them a thread takes at a time.
  int registers;
  int register_step;
  // From CDNA 3 and RDNA 3 a lane can do two multiply-adds a cycle, which AMD's data sheets count.
  int dual_issue = 1;
};

std::optional<AmdSimd> amd_simd(Version ip) {
  const auto [major, minor, stepping] = ip;
  if (major == 9 && minor == 0 && stepping == 8) return AmdSimd{"CDNA", 10, 256, 4};
  if (major == 9 && minor == 0 && stepping == 10) return AmdSimd{"CDNA 2", 8, 512, 8};
  if (major == 9 && (minor == 4 || minor == 5))
    return AmdSimd{minor == 4 ? "CDNA 3" : "CDNA 4", 8, 512, 8, 2};
  if (major >= 6 && major <= 9 && (major < 9 || minor == 0)) return AmdSimd{"GCN", 10, 256, 4};
  if (major == 10) return minor < 3 ? AmdSimd{"RDNA", 20, 1024, 8} : AmdSimd{"RDNA 2", 16, 1024, 16};
  if (major == 11) {
    const bool is_large = (minor == 0 && stepping < 2) || (minor == 5 && stepping == 1);
    return AmdSimd{"RDNA 3", 16, is_large ? 1536 : 1024, is_large ? 24 : 16, 2};
  }
  if (major == 12 && minor == 0) return AmdSimd{"RDNA 4", 16, 1536, 24, 2};
  return std::nullopt;
}

// Each vendor's from the oldest to the newest.
std::vector<DeviceInfo> known_architectures() {
  std::vector<DeviceInfo> known;
  for (const Version ip : {Version{9, 0, 0}, {9, 0, 10}, {10, 1, 0}, {10, 3, 0}, {11, 0, 0}}) {
    const bool is_rdna = ip.major >= 10;
    identify_amd(known.emplace_back(), {4, is_rdna ? 32 : 16, 1, is_rdna ? 32 : 64, ip});
  }
  for (const NvidiaUnit& unit : nvidia_units)
    identify_nvidia(known.emplace_back(), {unit.first / 10, unit.first % 10});
  return known;
}

// In the order of what tells most.
auto likeness(const Hardware& card, const Hardware& known) {
  return std::array{
      card.limits.wavefronts == known.limits.wavefronts, card.limits.registers == known.limits.registers,
      card.limits.blocks == known.limits.blocks, card.limits.shared_bytes == known.limits.shared_bytes,
      card.simds_per_unit * card.simd_width == known.simds_per_unit * known.simd_width};
}

}  // namespace

std::string borrow_limits(Hardware& card) {
  std::optional<DeviceInfo> model;
  for (DeviceInfo& known : known_architectures()) {
    if (known.hardware.wavefront != card.wavefront || card.issue_width > 1) continue;
    if (!model || likeness(card, known.hardware) >= likeness(card, model->hardware)) model = std::move(known);
  }
  const UnitLimits given = card.limits;
  UnitLimits& limits = card.limits =
      model ? model->hardware.limits : UnitLimits{.register_files = card.simds_per_unit};
  limits.wavefronts = given.wavefronts;
  limits.registers = given.registers;
  limits.shared_bytes = given.shared_bytes;
  if (given.register_granule > 0) limits.register_granule = given.register_granule;
  if (given.blocks > 0) {
    limits.blocks = given.blocks;
    limits.are_single_wavefronts_exempt = false;
  }
  if (!model) return "";
  // On every one of them since 2010.
  limits.threads_per_block = 1024;
  return model->architecture.substr(0, model->architecture.find(','));
}

std::string lane_arithmetic(const Hardware& hardware) {
  const auto counted = [](int count, const char* thing) {
    return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
  };
  return counted(hardware.units, "unit") + " x " + counted(hardware.simds_per_unit, "SIMD") + " x " +
         counted(hardware.simd_width, "lane") +
         (hardware.issue_width > 1 ? " x " + counted(hardware.issue_width, "VLIW slot") : "");
}

void identify_nvidia(DeviceInfo& device, Version compute_capability) {
  const auto [major, minor, stepping] = compute_capability;
  if (major <= 0) return;
  const int number = minor < 10 ? 10 * major + minor : 0;
  const auto* unit = std::ranges::find_if(
      nvidia_units, [&](const NvidiaUnit& one) { return one.first <= number && number <= one.last; });
  const bool is_known = unit != nvidia_units.end();
  device.architecture =
      fmt::format("{}, compute capability {}.{}", is_known ? unit->name : "unknown", major, minor);
  if (!is_known) return;

  device.hardware.wavefront = 32;
  count_lanes(device, unit->simds, unit->simd_width);
  UnitLimits& limits = device.hardware.limits;
  limits.wavefronts = unit->warps;
  limits.blocks = unit->blocks;
  limits.registers = unit->registers;
  limits.register_files = number == 60 ? 2 : 4;
  limits.register_granule = 256;
  // No compiler gives a thread more than 255, but from Volta the hardware would allow the last one too.
  limits.registers_per_thread = number == 30 ? 63 : major < 7 ? 255 : 256;
  limits.shared_bytes = unit->shared_kib * kib;
  limits.shared_reserve = major >= 8 ? kib : 0;
  limits.shared_granule = major == 1 ? 512 : major == 2 || major >= 8 ? 128 : 256;
}

void identify_amd(DeviceInfo& device, const AmdReport& report) {
  Hardware& hardware = device.hardware;
  const Version& ip = report.graphics_ip;
  const bool is_vliw = report.issue_width > 1;
  const std::optional<AmdSimd> simd = is_vliw ? std::nullopt : amd_simd(ip);
  hardware.wavefront = report.wavefront;
  // On RDNA the driver pairs the units and doubles their SIMDs, which leaves the product right.
  count_lanes(device, report.simds_per_unit, report.simd_width, report.issue_width,
              simd ? simd->dual_issue : 1);
  if (is_vliw) device.architecture = fmt::format("VLIW{}", report.issue_width);
  // An unknown design may issue twice a cycle.
  if (!is_vliw && !simd) device.peak_flops.reset();
  if (!simd) return;

  device.architecture = fmt::format("{}, graphics IP {}.{}", simd->name, ip.major, ip.minor);
  // The rest is for the wavefront that each family compiles OpenCL to.
  const bool is_rdna = ip.major >= 10;
  const int simds = report.simds_per_unit;
  if (report.wavefront != (is_rdna ? 32 : 64) || simds < 2) return;
  const int paired_units = is_rdna ? simds / 2 : 1;
  UnitLimits& limits = hardware.limits;
  limits.wavefronts = simds * simd->wavefronts;
  limits.blocks = 16 * paired_units;
  limits.are_single_wavefronts_exempt = true;
  limits.registers = simds * simd->registers * report.wavefront;
  limits.register_files = simds;
  limits.register_granule = simd->register_step * report.wavefront;
  limits.registers_per_thread = is_rdna ? 256 : simd->registers;
  limits.shared_bytes = std::max<std::int64_t>(64 * kib * paired_units, limits.shared_bytes_per_block);
  limits.shared_granule = ip.major == 6 ? 256 : 512;
}

void identify_intel(DeviceInfo& device, const IntelReport& report) {
  // Older drivers pack the version another way, which reads as generation 0 here.
  const int generation = static_cast<int>(report.ip_version >> 22);
  const int release = static_cast<int>(report.ip_version >> 14 & 0xff);
  int lanes = 0;
  if (generation >= 8 && generation <= 12) {
    const bool is_hpc = generation == 12 && (release == 60 || release == 61);
    lanes = is_hpc ? 16 : 8;
    device.architecture = generation < 12 ? fmt::format("Gen{}", generation) : is_hpc ? "Xe-HPC" : "Xe";
  } else if (generation >= 20 && generation < 40) {
    lanes = 16;
    device.architecture = fmt::format("Xe{}", generation / 10);
  } else if (generation == 0 && (report.narrowest_sub_group == 8 || report.narrowest_sub_group == 16)) {
    lanes = report.narrowest_sub_group;
  }
  // The compiler may also choose two or four times as wide.
  device.hardware.wavefront = lanes;
  device.hardware.limits.wavefronts = report.threads_per_unit;
  device.hardware.limits.do_blocks_span_units = true;
  if (lanes > 0) count_lanes(device, 1, lanes);
}

void identify_apple(DeviceInfo& device) {
  device.architecture = "Apple silicon";
  // The driver reports 1 GHz whatever the chip.
  device.clock_hertz = 0;
  device.hardware.wavefront = 32;
  count_lanes(device, 4, 32);
}

}  // namespace headrace
