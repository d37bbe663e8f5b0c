#include "fingerprint.hpp"

#include "runtime/context_state.hpp"
#include "runtime/parallel.hpp"

namespace headrace::python {
namespace {

// The output function of SplitMix64, in which every bit affects all others.
HEADRACE_HD inline std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

template <class Word>
std::uint64_t sum_hashes(Device& device, const Word* given, Count count) {
  const DeviceInput<Word> input(device, given, count);
  const Word* words = input.data();
  return reduce<std::uint64_t>(device, count, [=] HEADRACE_HD(Count i, std::uint64_t& total) {
    total +=
        mix(static_cast<std::uint64_t>(words[i]) + static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15);
  });
}

}  // namespace

std::uint64_t fingerprint(const Context& context, const IndexView& words) {
  Device& device = *device_of(context);
  const DeviceScope scope(device);
  const auto count = static_cast<Count>(words.size());
  if (words.is_wide()) return sum_hashes(device, static_cast<const Count*>(words.data()), count);
  return sum_hashes(device, static_cast<const Index*>(words.data()), count);
}

}  // namespace headrace::python
