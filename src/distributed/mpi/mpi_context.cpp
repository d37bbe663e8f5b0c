// Gives each rank its device, its share of the cores and a transport.
#include <array>
#include <cstdlib>

#include <fmt/format.h>
#include <sched.h>

#include "base/threads.hpp"
#include "distributed/communicator.hpp"
#include "distributed/mpi/mpi_network.hpp"
#include "headrace/distributed.hpp"
#include "headrace/error.hpp"
#include "runtime/context_state.hpp"
#include "runtime/device_names.hpp"

#if __has_include(<mpi-ext.h>)
#include <mpi-ext.h>
#endif

namespace headrace {
namespace {

// The ranks on this one's host.
struct Host {
  // The lowest of them, and this one's place among them.
  int leader = 0;
  int local_rank = 0;
  // Those that may run on any of this one's cores, itself included.
  int core_sharers = 0;
  int count_of_hosts = 0;
};

Host survey_host(MPI_Comm ranks) {
  Host host;
  MPI_Comm local = MPI_COMM_NULL;
  int local_size = 0;
  MPI_Comm_split_type(ranks, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
  MPI_Comm_rank(local, &host.local_rank);
  MPI_Comm_size(local, &local_size);
  MPI_Comm_rank(ranks, &host.leader);
  MPI_Bcast(&host.leader, 1, MPI_INT, 0, local);

  cpu_set_t own{};
  sched_getaffinity(0, sizeof own, &own);
  std::vector<cpu_set_t> all(local_size);
  MPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, local);
  for (cpu_set_t& cores : all) {
    CPU_AND(&cores, &cores, &own);
    host.core_sharers += CPU_COUNT(&cores) > 0 ? 1 : 0;
  }
  MPI_Comm_free(&local);

  host.count_of_hosts = host.local_rank == 0 ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &host.count_of_hosts, 1, MPI_INT, MPI_SUM, ranks);
  return host;
}

int threads_of(const ContextOptions& options, const Host& host) {
  if (options.threads != 0 || std::getenv("OMP_NUM_THREADS") != nullptr) return options.threads;
  return std::max(1, resolve_threads(0) / std::max(1, host.core_sharers));
}

bool is_gpu_aware() {
#if defined(MPIX_CUDA_AWARE_SUPPORT) && MPIX_CUDA_AWARE_SUPPORT
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

struct Placement {
  bool is_gpu = false;
  int ordinal = 0;
  bool has_own_card = false;
  // For "auto". Trying the card then tells what is wrong with it.
  bool has_unlisted_card = false;
};

// "auto" takes the GPUs only where each rank has its own, since ranks take turns at a card that they share.
Placement place(Communicator& communicator, const ContextOptions& options, const Host& host) {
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
          names.kind == DeviceKind::automatic && cards.empty() && may_have_gpu()};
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
  const bool are_aware = !communicator.any(!is_gpu_aware());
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

std::unique_ptr<Carrier> carrier_for(Communicator& communicator, Transport asked,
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

Context mpi_context(MPI_Comm ranks, const ContextOptions& options) {
  int is_started = 0;
  int is_finalized = 0;
  MPI_Initialized(&is_started);
  MPI_Finalized(&is_finalized);
  if (is_started == 0 || is_finalized != 0)
    throw InputError("mpi_context needs MPI running: call MPI_Init_thread first");
  if (ranks == MPI_COMM_NULL) throw InputError("mpi_context was given MPI_COMM_NULL");
  int size = 0;
  MPI_Comm_size(ranks, &size);
  if (size == 1) return Context(options);

  const Host host = survey_host(ranks);
  // Opening the device can fail, and the ranks need a communicator in order to agree on that.
  Communicator first(open_cpu_device({.threads = 1}), connect_ranks(ranks, host.count_of_hosts));
  Placement placement;
  std::shared_ptr<Device> device;
  std::vector<std::string> notes;
  first.together([&] {
    placement = place(first, options, host);
    ContextOptions own = options;
    own.threads = threads_of(options, host);
    device = open_device(first, own, placement, notes);
  });

  const auto communicator = std::make_shared<Communicator>(device, connect_ranks(ranks, host.count_of_hosts));
  const DeviceScope scope(*device);
  communicator->together(
      [&] { communicator->use(carrier_for(*communicator, options.transport, placement)); });
  return context_of({.devices = {device},
                     .id = device->properties().id,
                     .notes = notes,
                     .ranks = communicator,
                     .rank = communicator->rank(),
                     .parts = size});
}

}  // namespace headrace
