#include "queens/rigs/choose.hpp"

#include <algorithm>
#include <future>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/device_names.hpp"

namespace headrace::queens {
namespace {

constexpr double gpu_start_seconds = 0.5;

std::unique_ptr<Rig> open_rig(DeviceKind kind, [[maybe_unused]] int ordinal, int threads) {
  if (kind == DeviceKind::cpu) return open_cpu_rig(threads);
  if constexpr (with_cuda) {
    if (kind == DeviceKind::cuda) return open_cuda_rig(ordinal, threads);
  }
  if constexpr (with_opencl) {
    if (kind == DeviceKind::opencl) return open_opencl_rig(ordinal, threads);
  }
  const bool is_cuda = kind == DeviceKind::cuda;
  throw DeviceError(fmt::format("no device {}:{}: {}", is_cuda ? "cuda" : "opencl", ordinal,
                                (is_cuda ? list_cuda() : list_opencl()).advice.at(0)));
}

std::vector<int> gpus_of(DeviceKind kind, Spreading spreading) {
  std::vector<DeviceInfo> gpus = (kind == DeviceKind::cuda ? list_cuda() : list_opencl()).devices;
  std::erase_if(gpus, [](const DeviceInfo& device) { return !device.is_gpu; });
  std::vector<int> ordinals(spreading == Spreading::all_gpus ? gpus.size()
                                                             : std::min<std::size_t>(gpus.size(), 1));
  for (std::size_t i = 0; i < ordinals.size(); ++i) ordinals[i] = gpus[i].ordinal;
  return ordinals;
}

// Side by side, since a GPU takes a good part of a second to start. With `notes`, it does without those that
// fail.
Rigs open_each(DeviceKind kind, const std::vector<int>& ordinals, int threads,
               std::vector<std::string>* notes) {
  const int each =
      std::max(1, resolve_threads(threads) / static_cast<int>(std::max<std::size_t>(ordinals.size(), 1)));
  std::vector<std::future<std::unique_ptr<Rig>>> opening;
  opening.reserve(ordinals.size());
  for (const int ordinal : ordinals)
    opening.push_back(std::async(opening.empty() ? std::launch::deferred : std::launch::async, open_rig, kind,
                                 ordinal, each));
  Rigs rigs;
  for (auto& rig : opening) {
    try {
      rigs.push_back(rig.get());
    } catch (const Error& error) {
      if (notes == nullptr) throw;
      if (std::string note = note_on_unused_gpu(error); std::ranges::count(*notes, note) == 0)
        notes->push_back(std::move(note));
    }
  }
  return rigs;
}

}  // namespace

bool repays_a_gpu(double thread_seconds, int threads) {
  return thread_seconds > gpu_start_seconds * resolve_threads(threads);
}

bool is_automatic(const std::string& device) {
  return parse_any_device(device).kind == DeviceKind::automatic;
}

Rigs open_rigs(const std::string& device, int threads, Spreading spreading, std::vector<std::string>& notes) {
  auto [kind, ordinals] = parse_any_device(device);
  if (kind == DeviceKind::automatic) {
    for (const DeviceKind gpu_kind : {DeviceKind::cuda, DeviceKind::opencl}) {
      std::vector<int> gpus = gpus_of(gpu_kind, spreading);
      // Trying a card that CUDA does not list tells what is wrong with it.
      if (gpus.empty() && gpu_kind == DeviceKind::cuda && may_have_gpu()) gpus = {0};
      if (Rigs rigs = open_each(gpu_kind, gpus, threads, &notes); !rigs.empty()) return rigs;
    }
    kind = DeviceKind::cpu;
  }
  if (ordinals.size() > 1 && spreading == Spreading::one_device)
    throw InputError("boards are solved on one device; only a count takes a list");
  if (ordinals.empty() && kind != DeviceKind::cpu) ordinals = gpus_of(kind, spreading);
  // Where there is no GPU, this one is OpenCL's CPU, or fails and says why.
  if (ordinals.empty()) ordinals = {0};
  return open_each(kind, ordinals, threads, nullptr);
}

}  // namespace headrace::queens
