// The cores that this process may run on, as Linux describes them. It shows neither the memory's channels nor
// a core's arithmetic ports, so a CPU has no theoretical figures.
#include <fstream>
#include <map>
#include <set>

#include <fmt/format.h>
#include <omp.h>
#include <sched.h>
#include <unistd.h>

#include "runtime/descriptions.hpp"
#include "runtime/portable.hpp"

namespace headrace {
namespace {

std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

// Such as "2600000" or "32K".
Count number_in(const std::filesystem::path& file) {
  Count number = 0;
  char unit = 0;
  std::ifstream(file) >> number >> unit;
  return number << (unit == 'K' ? 10 : unit == 'M' ? 20 : 0);
}

std::string cpuinfo_field(std::string_view name) {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line) && !line.empty();) {
    if (line.starts_with(name)) return printable(line.substr(line.find(':') + 1));
  }
  return "";
}

// And its single-precision lanes.
std::pair<const char*, int> widest_vectors() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f")) return {"AVX-512", 16};
  if (__builtin_cpu_supports("avx")) return {__builtin_cpu_supports("avx2") ? "AVX2" : "AVX", 8};
  return {"SSE2", 4};
#elif defined(__aarch64__)
  return {"NEON", 4};
#else
  return {"", 0};
#endif
}

// With OMP_PROC_BIND, this thread has been bound to one of the process's places.
void add_openmp_places(cpu_set_t& allowed) {
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> cpus(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data());
    for (const int cpu : cpus) CPU_SET(cpu, &allowed);
  }
}

std::vector<std::filesystem::path> folders_of_allowed_threads() {
  std::vector<std::filesystem::path> folders;
  for (const int cpu : allowed_cpus())
    folders.emplace_back(fmt::format("/sys/devices/system/cpu/cpu{}", cpu));
  return folders;
}

std::vector<CacheInfo> data_caches(const std::vector<std::filesystem::path>& threads) {
  std::set<std::pair<Count, std::string>> instances;
  std::map<Count, Count> bytes_by_level;
  for (const std::filesystem::path& thread : threads) {
    for (int index = 0;; ++index) {
      const std::filesystem::path cache = thread / fmt::format("cache/index{}", index);
      const Count level = number_in(cache / "level");
      if (level == 0) break;
      if (first_line(cache / "type") != "Instruction" &&
          instances.emplace(level, first_line(cache / "shared_cpu_map")).second)
        bytes_by_level[level] += number_in(cache / "size");
    }
  }
  std::vector<CacheInfo> caches;
  for (const auto& [level, bytes] : bytes_by_level) {
    if (bytes > 0) caches.push_back({fmt::format("L{}", level), bytes});
  }
  return caches;
}

DeviceInfo read_description() {
  const std::vector<std::filesystem::path> threads = folders_of_allowed_threads();
  std::set<std::string> siblings;
  for (const std::filesystem::path& thread : threads) {
    const std::string list = first_line(thread / "topology/thread_siblings_list");
    siblings.insert(list.empty() ? thread.string() : list);
  }
  const int cores = static_cast<int>(siblings.size());
  const auto [vectors, lanes] = widest_vectors();
  const Count memory = Count{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  return {.id = "cpu",
          .name = cpuinfo_field("model name"),
          .vendor = cpuinfo_field("vendor_id"),
          .architecture = vectors,
          .hardware = {.units = cores,
                       .simds_per_unit = 1,
                       .simd_width = 1,
                       .issue_width = lanes,
                       .wavefront = 1,
                       .limits = {.wavefronts = static_cast<int>(divide_up(std::ssize(threads), cores)),
                                  .do_blocks_span_units = true}},
          .arithmetic = lanes > 0 ? fmt::format("{} core{} x {} lanes of {}", cores, cores == 1 ? "" : "s",
                                                lanes, vectors)
                                  : "",
          .clock_hertz = 1e3 * static_cast<double>(number_in(threads.at(0) / "cpufreq/cpuinfo_max_freq")),
          .memory_bytes = memory,
          .largest_allocation = memory,
          .caches = data_caches(threads)};
}

}  // namespace

std::vector<int> allowed_cpus() {
  cpu_set_t allowed{};
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  add_openmp_places(allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < (is_known ? CPU_SETSIZE : sysconf(_SC_NPROCESSORS_ONLN)); ++cpu) {
    if (!is_known || CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return cpus;
}

DeviceInfo describe_cpu() {
  static const DeviceInfo cpu = read_description();
  return cpu;
}

}  // namespace headrace
