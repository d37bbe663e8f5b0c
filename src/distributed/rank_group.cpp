#include "distributed/rank_group.hpp"

#include <array>
#include <cstdlib>

#include <fmt/format.h>

#include "base/threads.hpp"
#include "distributed/communicator.hpp"
#include "headrace/error.hpp"
#include "runtime/context_state.hpp"
#include "runtime/device_names.hpp"

namespace headrace {
namespace {

int threads_of(const ContextOptions& options, const RankGroup::Host& host) {
  if (options.threads != 0 || std::getenv("OMP_NUM_THREADS") != nullptr) return options.threads;
  return std::max(1, resolve_threads(0) / std::max(1, host.core_sharers));
}

struct Placement {
  bool is_gpu = false;
  int ordinal = 0;
  bool has_own_card = false;
  // For "auto". Trying the card then tells what is wrong with it.
  bool has_unlisted_card = false;
  bool is_gpu_aware = false;
};

// "auto" takes the GPUs only where each rank has its own, since ranks take turns at a card that they share.
Placement place(Communicator& communicator, const ContextOptions& options, const RankGroup& ranks) {
  const RankGroup::Host& host = ranks.host;
  const DeviceNames names = parse_device_names(options);
  const std::vector<std::string> cards =
      names.kind == DeviceKind::cpu ? std::vector<std::string>() : list_gpus();
  const int ordinal = !names.ordinals.empty() ? names.ordinals[host.local_rank % names.ordinals.size()]
                                              : host.local_rank % std::max<int>(1, cards.size());
  const bool exists = ordinal < std::ssize(cards);
  using Card = std::array<std::size_t, 2>;
  std::vector<Card> all = communicator.gather(
      Card{static_cast<std::size_t>(host.leader), exists ? std::hash<std::string>()(cards[ordinal]) : 0});
  std::ranges::sort(all);
  const bool has_own_card = !communicator.any(!exists) && std::ranges::adjacent_find(all) == all.end();

  const bool is_gpu = names.kind == DeviceKind::cuda || (names.kind == DeviceKind::automatic && has_own_card);
  if (communicator.any(is_gpu) && !is_gpu)
    throw InputError("some ranks are on a GPU and some on the CPU; give all of them the same kind of device");
  return {is_gpu, ordinal, has_own_card,
          names.kind == DeviceKind::automatic && cards.empty() && may_have_gpu(), ranks.is_gpu_aware};
}

// With "auto", all ranks take the CPU where one cannot start its GPU.
std::shared_ptr<Device> open_device(Communicator& communicator, ContextOptions options, Placement& placement,
                                    std::vector<std::string>& notes) {
  const bool is_automatic = parse_device_names(options).kind == DeviceKind::automatic;
  std::shared_ptr<Device> gpu;
  try {
    communicator.together([&] {
      options.device = fmt::format("cuda:{}", placement.ordinal);
      if (placement.is_gpu || placement.has_unlisted_card) gpu = device_of(Context(options));
    });
  } catch (const InputError&) {
    throw;
  } catch (const Error& error) {
    if (!is_automatic) throw;
    notes.push_back(note_on_unused_gpu(error));
    placement.is_gpu = false;
  }
  return placement.is_gpu ? gpu : open_cpu_device(options);
}

[[maybe_unused]] Transport choose_for_gpus(Communicator& communicator, Transport asked,
                                           const Placement& placement,
                                           const std::function<std::string()>& why_no_nccl) {
  const bool are_aware = !communicator.any(!placement.is_gpu_aware);
  if (asked == Transport::mpi && !are_aware) {
    throw DeviceError(
        "this MPI cannot send from GPU memory; install one that is built with CUDA, or use the transport "
        "auto");
  }
  if (asked == Transport::nccl && !why_no_nccl().empty())
    throw DeviceError(why_no_nccl() + ", or use the transport auto");
  if (asked != Transport::automatic) return asked;
  if (placement.has_own_card && !communicator.any(!why_no_nccl().empty())) return Transport::nccl;
  return are_aware ? Transport::mpi : Transport::staged;
}

std::unique_ptr<Carrier> carrier_among_ranks(Communicator& communicator, Transport asked,
                                             [[maybe_unused]] const Placement& placement) {
  communicator.require_same(asked, "transports");
  if (asked == Transport::peer)
    throw InputError("the transport peer is for the devices of one process; ranks use nccl, mpi or staged");
  if constexpr (with_cuda) {
    if (placement.is_gpu) {
      const Transport chosen = choose_for_gpus(communicator, asked, placement, gpu::why_no_nccl);
      return chosen == Transport::nccl ? gpu::nccl_carrier(communicator)
                                       : message_carrier(communicator, chosen);
    }
  }
  if (asked != Transport::automatic && asked != Transport::mpi)
    throw InputError(
        fmt::format("the transport {} is for GPUs, and the ranks are on the CPU", to_string(asked)));
  return message_carrier(communicator, Transport::mpi);
}

}  // namespace

Context context_on(const RankGroup& ranks, const ContextOptions& options) {
  if (ranks.size == 1) return Context(options);

  // Opening the device can fail, and the ranks need a communicator in order to agree on that.
  Communicator first(open_cpu_device({.threads = 1}), ranks.connect());
  Placement placement;
  std::shared_ptr<Device> device;
  std::vector<std::string> notes;
  first.together([&] {
    placement = place(first, options, ranks);
    ContextOptions own = options;
    own.threads = threads_of(options, ranks.host);
    device = open_device(first, own, placement, notes);
  });

  const auto communicator = std::make_shared<Communicator>(device, ranks.connect());
  const DeviceScope scope(*device);
  communicator->together(
      [&] { communicator->use(carrier_among_ranks(*communicator, options.transport, placement)); });
  return context_of({.devices = {device},
                     .id = device->properties().id,
                     .notes = notes,
                     .ranks = communicator,
                     .rank = communicator->rank(),
                     .parts = ranks.size});
}

}  // namespace headrace
