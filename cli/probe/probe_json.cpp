#include "../report/traffic.hpp"
#include "findings.hpp"
#include "json_values.hpp"

namespace headrace::cli {
namespace {

Json row_json(const Measurement& row) {
  return {{"topic", to_string(row.topic)},
          {"series", row.series},
          {"x", or_null(row.x)},
          {"unit", unit_of(row.quantity)},
          {"best", row.best},
          {"median", row.median},
          {"worst", row.worst},
          {"spread", row.spread()},
          {"share_of_theoretical", row.theoretical ? Json(row.best / *row.theoretical) : Json()},
          {"cpu_seconds_per_gigabyte", or_null(row.cpu_seconds_per_gigabyte)},
          {"method", row.method},
          {"meaning", row.meaning}};
}

Json measurements_json(const Measurements& measurements, const std::string& stored_in) {
  Json rows = Json::array();
  for (const Measurement& row : measurements.rows) rows.push_back(row_json(row));
  return {{"array_bytes", measurements.array_bytes},
          {"seconds", measurements.seconds},
          {"stored_in", or_null(stored_in)},
          {"notes", measurements.notes},
          {"rows", std::move(rows)}};
}

Json device_json(const DeviceFindings& device) {
  const DeviceInfo& info = device.info;
  const Hardware& hardware = info.hardware;
  const Ceilings& ceilings = device.ceilings;
  Json caches = Json::object();
  for (const CacheInfo& cache : info.caches) caches[cache.name] = or_null(cache.bytes);
  return {{"id", info.id},
          {"name", info.name.empty() ? "unknown" : info.name},
          {"vendor", or_null(info.vendor)},
          {"architecture", or_null(info.architecture)},
          {"driver", or_null(info.driver)},
          {"is_gpu", info.is_gpu},
          {"compute_units", or_null(hardware.units)},
          {"processing_elements", or_null(hardware.processing_elements())},
          {"arithmetic", or_null(info.arithmetic)},
          {"wavefront", or_null(hardware.wavefront)},
          {"unit_limits",
           {{"wavefronts", or_null(hardware.limits.wavefronts)},
            {"registers", or_null(hardware.limits.registers)},
            {"shared_bytes", or_null(hardware.limits.shared_bytes)},
            {"shared_bytes_per_block", or_null(hardware.limits.shared_bytes_per_block)}}},
          {"clock_hertz", or_null(info.clock_hertz)},
          {"memory_bytes", or_null(info.memory_bytes)},
          {"cache_bytes", std::move(caches)},
          {"bus_address", or_null(info.bus_address)},
          {"link", or_null(info.link)},
          {"theoretical",
           {{"bandwidth", or_null(info.peak_bandwidth)},
            {"link_bandwidth", or_null(info.peak_link_bandwidth)},
            {"flops", or_null(info.peak_flops)}}},
          {"ceilings",
           {{"bandwidth", ceiling_json(ceilings.bandwidth)},
            {"upload", ceiling_json(ceilings.upload)},
            {"download", ceiling_json(ceilings.download)},
            {"flops", ceiling_json(ceilings.flops)},
            {"lookups", ceiling_json(ceilings.lookups)},
            {"latency", ceiling_json(ceilings.latency)}}},
          {"measurements",
           device.measurements ? measurements_json(*device.measurements, device.stored_in) : Json()}};
}

}  // namespace

Json findings_json(const Findings& findings) {
  Json devices = Json::array();
  for (const DeviceFindings& device : findings.devices) devices.push_back(device_json(device));
  return {{"devices", std::move(devices)}, {"advice", findings.advice}};
}

}  // namespace headrace::cli
