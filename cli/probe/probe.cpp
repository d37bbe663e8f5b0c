#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "commands.hpp"
#include "devices.hpp"
#include "findings.hpp"
#include "headrace/error.hpp"
#include "headrace/opengl.hpp"
#include "runtime/device_names.hpp"
#include "view/share/measure.hpp"

namespace headrace::cli {
namespace {

Measurements measure_with_bar(const DeviceInfo& device, const Inventory& inventory,
                              const CommonArguments& common, const ProbeArguments& arguments) {
  ProgressBar bar(device.id, common.quiet);
  MeasureOptions options = {
      .memory = arguments.memory_bytes,
      .threads = common.threads,
      .peers = inventory.devices,
      .progress = [&](double done, ProbeTopic topic) { bar.update(done, to_string(topic)); }};
  if (arguments.seconds) options.seconds = *arguments.seconds;
  try {
    Measurements measurements = measure_device(device, options);
    if constexpr (with_opengl) {
      // A buffer and its two copies fit where the array was.
      if (device.backend != Backend::opencl)
        view::measure_hand_over(Context({.device = device.id, .threads = common.threads}),
                                measurements.array_bytes / 4, measurements);
    } else {
      measurements.notes.emplace_back("The hand-over to OpenGL is left out: this build has no OpenGL.");
    }
    return measurements;
  } catch (const OutOfMemory& error) {
    throw OutOfMemory(fmt::format("{}; --memory measures in less", error.what()));
  }
}

// The figures are worth printing even where they cannot be kept.
void keep(DeviceFindings& device, std::vector<std::string>& advice) {
  if (!device.measurements || !device.measurements->are_ceilings) return;
  try {
    device.stored_in = store_ceilings(*device.measurements);
  } catch (const IoError& error) {
    advice.emplace_back(error.what());
  }
}

}  // namespace

ExitStatus run_probe(const CommonArguments& common, const ProbeArguments& arguments) {
  if (!arguments.measures && (arguments.memory_bytes > 0 || arguments.seconds))
    throw InputError("--memory and --seconds go with --measure");
  if (arguments.report) check_page_path(*arguments.report);
  const Inventory inventory =
      find_devices(common.device, arguments.measures ? Wanted::all_to_start : Wanted::all);
  const bool is_named = parse_any_device(common.device).kind != DeviceKind::automatic;

  Findings findings = {.advice = inventory.advice};
  bool has_failed = false;
  for (const DeviceInfo& info : inventory.devices) {
    DeviceFindings& device = findings.devices.emplace_back(DeviceFindings{info});
    try {
      if (arguments.measures) device.measurements = measure_with_bar(info, inventory, common, arguments);
    } catch (const InputError&) {
      throw;
    } catch (const Error& error) {
      if (is_named) throw;
      has_failed = true;
      findings.advice.push_back(fmt::format("{} could not be measured: {}", info.id, error.what()));
    }
    keep(device, findings.advice);
    device.ceilings = ceilings_of(info);
  }

  if (arguments.report && !findings_page(findings).try_to_write(*arguments.report)) has_failed = true;
  if (common.json) {
    print_json(findings_json(findings));
  } else {
    print_result(findings_text(findings));
    if (has_failed || !common.quiet) {
      for (const std::string& line : findings.advice) print_message(line);
    }
  }
  return has_failed ? machine_failed : success;
}

}  // namespace headrace::cli
