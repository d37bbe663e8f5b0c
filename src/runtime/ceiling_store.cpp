#include "runtime/ceiling_store.hpp"

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <fstream>
#include <sstream>

#include <fmt/format.h>
#include <unistd.h>

#include "headrace/error.hpp"
#include "runtime/descriptions.hpp"
#include "runtime/portable.hpp"

namespace headrace {
namespace {

constexpr int format_version = 1;
constexpr std::size_t longest_file = 4096;
// Anything outside is no speed or latency, and would upset the arithmetic of a plan.
constexpr double smallest_value = 1e-12;
constexpr double largest_value = 1e20;

struct Field {
  std::string_view name;
  std::optional<Ceiling> Ceilings::* place;
};

constexpr std::array fields = {
    Field{"bandwidth", &Ceilings::bandwidth}, Field{"upload", &Ceilings::upload},
    Field{"download", &Ceilings::download},   Field{"flops", &Ceilings::flops},
    Field{"lookups", &Ceilings::lookups},     Field{"latency", &Ceilings::latency}};

std::string hash_of(std::string_view text) {
  std::uint64_t hash = 0;
  for (const unsigned char byte : text) hash = scramble(hash ^ byte);
  return fmt::format("{:016x}", hash);
}

bool is_whole_cpu(const DeviceInfo& device) {
  return device.backend == Backend::cpu &&
         device.hardware.units * device.hardware.limits.wavefronts >= sysconf(_SC_NPROCESSORS_ONLN);
}

// Not the ordinal, which changes with what is visible. Some of a CPU's cores are a device of their own.
std::string identity_of(const DeviceInfo& device) {
  constexpr std::size_t longest_name = 200;
  const Count units = is_whole_cpu(device) ? sysconf(_SC_NPROCESSORS_CONF) : device.hardware.units;
  // Drivers on a CPU report a share of the memory that happens to be free.
  const Count memory = device.is_gpu ? device.memory_bytes : describe_cpu().memory_bytes;
  return printable(fmt::format("{}, {}, {} units, {} GiB{}{}", device.id.substr(0, device.id.find(':')),
                               device.name.substr(0, longest_name), units, divide_up(memory, Count{1} << 30),
                               device.link.empty() ? "" : ", ", device.link));
}

std::string head_of(const DeviceInfo& device) {
  return fmt::format("headrace-ceilings {}\ndevice {}\n", format_version, identity_of(device));
}

std::string with_checksum(const std::string& body) { return body + "checksum " + hash_of(body) + '\n'; }

std::filesystem::path path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr ? value : "";
}

std::filesystem::path cache_folder() {
  if (auto own = path_in("HEADRACE_CACHE_DIR"); !own.empty()) return own;
  if (const auto caches = path_in("XDG_CACHE_HOME"); caches.is_absolute()) return caches / "headrace";
  const std::filesystem::path home = path_in("HOME");
  return home.empty() ? home : home / ".cache/headrace";
}

std::string start_of_file(const std::filesystem::path& path) {
  // Opening a pipe would wait for ever.
  if (std::error_code missing; !std::filesystem::is_regular_file(path, missing)) return "";
  std::string text(longest_file, '\0');
  std::ifstream file(path, std::ios::binary);
  text.resize(file.read(text.data(), longest_file).gcount());
  return text;
}

Ceilings read_file_of(const DeviceInfo& device) {
  const std::string text = start_of_file(ceiling_path(device));
  const std::string head = head_of(device);
  const std::string body = text.substr(0, text.rfind("checksum "));
  if (!body.starts_with(head) || text != with_checksum(body)) return {};

  Ceilings ceilings;
  std::istringstream words(body.substr(head.size()));
  for (std::string name, number; words >> name >> number;) {
    double value = 0;
    std::from_chars(number.data(), number.data() + number.size(), value);
    const bool is_plausible = value > smallest_value && value < largest_value;
    if (!is_plausible) return {};
    for (const Field& field : fields) {
      if (field.name == name) ceilings.*field.place = Ceiling{value, true};
    }
  }
  return ceilings;
}

// A rank is bound to some cores, and shares the whole CPU's memory with the others.
DeviceInfo as_stored(const DeviceInfo& device) {
  if (device.backend != Backend::cpu) return device;
  DeviceInfo whole = device;
  whole.hardware.units = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  return read_file_of(whole).bandwidth ? whole : device;
}

}  // namespace

std::filesystem::path ceiling_path(const DeviceInfo& device) {
  const std::filesystem::path folder = cache_folder();
  return folder.empty() ? folder : folder / fmt::format("ceilings-{}.txt", hash_of(identity_of(device)));
}

Ceilings read_ceilings(const DeviceInfo& device) { return read_file_of(as_stored(device)); }

void drop_ceilings(const DeviceInfo& device) {
  std::error_code ignored;
  std::filesystem::remove(ceiling_path(as_stored(device)), ignored);
}

void write_ceilings(const DeviceInfo& device, const Ceilings& ceilings) {
  const std::filesystem::path path = ceiling_path(device);
  if (path.empty()) throw IoError("there is no folder for the measurements: set HEADRACE_CACHE_DIR");
  std::string body = head_of(device);
  for (const Field& field : fields) {
    const std::optional<Ceiling>& ceiling = ceilings.*field.place;
    if (ceiling && ceiling->is_measured) body += fmt::format("{} {}\n", field.name, ceiling->value);
  }

  const std::filesystem::path temporary = fmt::format("{}.{}", path.string(), gettid());
  std::error_code error;
  std::filesystem::create_directories(path.parent_path(), error);
  if (!error) {
    std::ofstream file(temporary, std::ios::binary);
    if (!(file << with_checksum(body) << std::flush)) error.assign(errno, std::generic_category());
  }
  if (!error) std::filesystem::rename(temporary, path, error);
  if (!error) return;
  std::error_code ignored;
  std::filesystem::remove(temporary, ignored);
  throw IoError(fmt::format("could not write {}: {}; HEADRACE_CACHE_DIR names another folder", path.string(),
                            error.message()));
}

}  // namespace headrace
