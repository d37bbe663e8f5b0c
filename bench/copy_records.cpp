// A profiler of one thing: it prints CUPTI's records of the copies that cross the bus, as a JSON line on
// standard error. CUDA loads it into any program that has its path in CUDA_INJECTION64_PATH.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <cupti.h>

namespace {

constexpr std::size_t buffer_bytes = 1 << 20;

// CUPTI hands over one buffer at a time.
struct {
  unsigned long long copies = 0;
  unsigned long long bytes = 0;
} crossed;

void give_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_bytes));
  *size = buffer_bytes;
  *most_records = 0;
}

void take_buffer(CUcontext /*context*/, std::uint32_t /*stream*/, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t filled) {
  for (CUpti_Activity* record = nullptr;
       cuptiActivityGetNextRecord(buffer, filled, &record) == CUPTI_SUCCESS;) {
    const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy6*>(record);
    const auto is_host = [](int kind) {
      return kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
    };
    if (record->kind != CUPTI_ACTIVITY_KIND_MEMCPY || (!is_host(copy.srcKind) && !is_host(copy.dstKind)))
      continue;
    ++crossed.copies;
    crossed.bytes += copy.bytes;
  }
  std::free(buffer);
}

void report() {
  cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
  std::fprintf(stderr, "{\"copies\": %llu, \"bytes\": %llu}\n", crossed.copies, crossed.bytes);
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): CUDA's name for it
extern "C" int InitializeInjection() {
  const bool has_started = cuptiActivityRegisterCallbacks(give_buffer, take_buffer) == CUPTI_SUCCESS &&
                           cuptiActivityEnable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS &&
                           std::atexit(report) == 0;
  return has_started ? 1 : 0;
}
