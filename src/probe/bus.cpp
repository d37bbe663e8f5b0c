// What crosses the bus: launches, and copies to and from the host and other GPUs.
#include <algorithm>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "probe/expected.hpp"
#include "probe/survey.hpp"

namespace headrace::probe {
namespace {

// Milliseconds on any bus, and larger than most CPUs' caches.
constexpr Count most_transfer_bytes = Count{128} << 20;

// A pattern of the route's own goes out, is wiped from the array, and comes back.
void measure_route(Survey& survey, const Route& route, Count bytes) {
  const Count words = bytes / Count{sizeof(Word)};
  const bool is_peer = !route.host;
  const auto sample = [&](const std::string& series, const std::function<void()>& move) {
    return survey.sample({.topic = is_peer ? ProbeTopic::peer : ProbeTopic::transfers,
                          .series = series,
                          .theoretical = is_peer ? std::nullopt : survey.device().peak_link_bandwidth},
                         [&](Count times) {
                           for (Count time = 0; time < times; ++time) move();
                           route.wait();
                           return static_cast<double>(times * bytes);
                         });
  };
  const Word pattern = survey.new_seed();
  survey.fill(bytes, pattern);
  Measurement out = sample((is_peer ? "to " : "download, ") + route.name, route.download);
  survey.add(std::move(out), is_peer || host_holds(route.host(), words, pattern));
  survey.fill(bytes);
  Measurement in = sample((is_peer ? "from " : "upload, ") + route.name, route.upload);
  survey.add(std::move(in), array_holds(survey.rig(), 0, words, pattern));
}

// A card that is too old, taken or full says nothing against this one.
std::vector<Route> routes_to(Survey& survey, const DeviceInfo& peer, Count bytes) try {
  return survey.rig().peer_routes(bytes, peer);
} catch (const Error& error) {
  survey.note(fmt::format("Copies to {} are left out: {}.", peer.id, error.what()));
  return {};
}

}  // namespace

void measure_launches(Survey& survey) {
  for (const bool waits_for_each : {true, false}) {
    Run run = survey.shape(Kernel::idle, survey.device().is_gpu ? 1 : survey.resident_threads());
    const auto work = [&](Count launches) {
      for (Count launch = 1; launch <= launches; ++launch) {
        survey.queue(run);
        if (waits_for_each || launch == launches) survey.rig().finish();
      }
      return static_cast<double>(launches);
    };
    Measurement row = survey.sample({.topic = ProbeTopic::launch,
                                     .series = waits_for_each ? "waited for" : "queued",
                                     .quantity = Quantity::seconds},
                                    work);
    survey.add(std::move(row), has_right_results(survey.rig(), run));
    // The CPU has no queue.
    if (survey.device().backend == Backend::cpu) break;
  }
}

void measure_transfers(Survey& survey) {
  if (survey.device().backend == Backend::cpu)
    return survey.note("No bus lies between the CPU and its memory.");
  const Count bytes = std::min(survey.array_bytes(), most_transfer_bytes);
  for (const Route& route : survey.rig().host_routes(bytes, survey.tiles(Kernel::copy, bytes)))
    measure_route(survey, route, bytes);
  for (const DeviceInfo& peer : survey.options().peers) {
    for (const Route& route : routes_to(survey, peer, bytes)) measure_route(survey, route, bytes);
  }
  survey.fill(bytes);
}

}  // namespace headrace::probe
