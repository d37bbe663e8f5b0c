#include "distributed/local_parts.hpp"

#include <future>
#include <thread>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "runtime/context_state.hpp"

namespace headrace {
namespace {

// Of threads on GPUs.
[[maybe_unused]] Transport choose_transport(Transport asked, bool have_peer_access) {
  if (asked == Transport::peer && !have_peer_access)
    throw DeviceError("these GPUs cannot reach each other's memory; use the transport auto or staged");
  return asked == Transport::staged || !have_peer_access ? Transport::staged : Transport::peer;
}

std::unique_ptr<Carrier> carrier_for(Communicator& communicator, const ContextState& state) {
  const Transport asked = state.transport;
  if (asked == Transport::mpi || asked == Transport::nccl) {
    throw InputError(
        fmt::format("the transport {} is for MPI ranks; the devices of one process use peer or staged",
                    to_string(asked)));
  }
  if constexpr (with_cuda) {
    if (communicator.device().is_gpu()) {
      const auto reaches_all = [&](const auto& device) {
        return gpu::can_reach_peers(*device, state.devices);
      };
      return gpu::peer_carrier(communicator,
                               choose_transport(asked, std::ranges::all_of(state.devices, reaches_all)));
    }
  }
  if (asked == Transport::staged) throw InputError("the transport staged is for GPUs; use auto");
  return message_carrier(communicator, Transport::peer);
}

}  // namespace

LocalParts::LocalParts(const Context& context) {
  const ContextState& state = state_of(context);
  if (state.devices.size() == 1) {
    communicators_ = {state.ranks ? state.ranks : std::make_shared<Communicator>(state.devices[0], nullptr)};
    return;
  }
  for (std::unique_ptr<Network>& network : connect_threads(static_cast<int>(state.devices.size()))) {
    const auto communicator = std::make_shared<Communicator>(state.devices[size()], std::move(network));
    communicator->use(carrier_for(*communicator, state));
    communicators_.push_back(communicator);
  }
}

void LocalParts::run(const std::function<void(int part)>& body) const {
  const auto run_part = [&](int part) {
    const DeviceScope scope(communicator(part).device());
    communicator(part).together([&] { body(part); });
  };
  if (size() == 1) return run_part(0);

  // The caller's arrays are ready in the order of the first device's stream.
  {
    const DeviceScope scope(communicator(0).device());
    communicator(0).device().synchronize();
  }
  std::vector<std::exception_ptr> failures(size());
  std::vector<std::jthread> threads;
  // Should a thread fail to start, this is broken first, and the others end without waiting for it.
  std::promise<void> all_started;
  const std::shared_future<void> start = all_started.get_future();
  for (int part = 1; part < size(); ++part) {
    threads.emplace_back([&, part, start] {
      try {
        start.get();
        run_part(part);
      } catch (...) {
        // Part 0 throws the same.
        failures[part] = std::current_exception();
      }
    });
  }
  all_started.set_value();
  run_part(0);
}

}  // namespace headrace
