// A network that holds every packet for a fixed time, for scripts/hosts. Not every kernel has netem.
//
//   headrace-bench-delay MILLISECONDS DEVICE...
//
// It makes the TUN devices and goes on in the background until one is removed. An IPv4 packet whose
// destination ends in .N comes out of the Nth device.
#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

namespace headrace::bench {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::nanoseconds;

constexpr int largest_packet = 1 << 16;
// The IPv4 header ends with the destination.
constexpr int header_bytes = 20;

struct Packet {
  Clock::time_point due;
  int destination;
  std::vector<unsigned char> bytes;
};

void check(bool succeeded, const std::string& action) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), "cannot " + action);
}

nanoseconds parse_delay(const char* text) {
  char* end = nullptr;
  const double milliseconds = std::strtod(text, &end);
  const bool is_valid = end != text && *end == '\0' && milliseconds >= 0 && milliseconds < 1000;
  if (!is_valid) throw std::invalid_argument("the delay must be milliseconds below 1000");
  return nanoseconds(static_cast<long>(milliseconds * 1e6));
}

int make_device(const std::string& name) {
  const int device = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
  check(device >= 0, "open /dev/net/tun");
  ifreq request = {};
  request.ifr_flags = IFF_TUN | IFF_NO_PI;
  name.copy(request.ifr_name, IFNAMSIZ - 1);
  check(ioctl(device, TUNSETIFF, &request) == 0, "make the device " + name);
  return device;
}

// Ranks spin while they wait, so the relay must be able to take a core from one. A refusal costs only
// accuracy.
void ask_for_prompt_wakeups() {
  const sched_param lowest = {.sched_priority = 1};
  sched_setscheduler(0, SCHED_FIFO, &lowest);
  prctl(PR_SET_TIMERSLACK, 1UL);
}

void wait_for_work(std::span<pollfd> devices, const std::deque<Packet>& in_flight) {
  timespec timeout = {};
  if (!in_flight.empty())
    timeout.tv_nsec = std::max(nanoseconds(in_flight.front().due - Clock::now()).count(), 0L);
  const int ready = ppoll(devices.data(), devices.size(), in_flight.empty() ? nullptr : &timeout, nullptr);
  check(ready >= 0 || errno == EINTR, "wait for packets");
}

void relay(std::span<pollfd> devices, nanoseconds delay) {
  std::deque<Packet> in_flight;
  std::vector<unsigned char> buffer(largest_packet);
  while (true) {
    wait_for_work(devices, in_flight);
    for (const pollfd& device : devices) {
      if (device.revents == 0) continue;
      const ssize_t size = read(device.fd, buffer.data(), buffer.size());
      if (size < 0 && errno != EAGAIN) return;
      const std::size_t host = buffer[header_bytes - 1];
      if (size >= header_bytes && buffer[0] >> 4 == 4 && host >= 1 && host <= devices.size())
        in_flight.push_back(
            {Clock::now() + delay, devices[host - 1].fd, {buffer.begin(), buffer.begin() + size}});
    }
    for (; !in_flight.empty() && in_flight.front().due <= Clock::now(); in_flight.pop_front()) {
      const Packet& packet = in_flight.front();
      // A host that is down loses the packet, as on a wire.
      [[maybe_unused]] const ssize_t sent =
          write(packet.destination, packet.bytes.data(), packet.bytes.size());
    }
  }
}

void run(std::span<char*> arguments) {
  if (arguments.size() < 2) throw std::invalid_argument("give MILLISECONDS DEVICE...");
  const nanoseconds delay = parse_delay(arguments[0]);
  std::vector<pollfd> devices;
  for (const char* name : arguments.subspan(1))
    devices.push_back({.fd = make_device(name), .events = POLLIN});
  check(daemon(0, 1) == 0, "go to the background");
  ask_for_prompt_wakeups();
  relay(devices, delay);
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) {
  try {
    headrace::bench::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "headrace-bench-delay: %s\n", error.what());
    return 2;
  }
}
