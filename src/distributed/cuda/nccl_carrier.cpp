// Channels through NCCL. Its work is queued on a second stream, beside the interior product, and events tie
// the two streams together. A host waits for its GPU only where it has run far ahead.
#include "distributed/communicator.hpp"
#include "distributed/cuda/nccl.hpp"
#include "distributed/pack.hpp"
#include "runtime/cuda/cuda_device.hpp"

namespace headrace::gpu {
namespace {

// A launch into a full queue waits inside CUDA, deaf to the alarm of a rank whose part of an exchange will
// never come. So the host stays within twice this many exchanges of the device.
constexpr int exchanges_between_marks = 8;

class NcclCarrier final : public Carrier, InFlight {
 public:
  explicit NcclCarrier(Communicator& communicator) : communicator_(communicator) {
    // The product would otherwise keep every multiprocessor until it has ended.
    int most_urgent = 0;
    check(cudaDeviceGetStreamPriorityRange(nullptr, &most_urgent), "read the streams' priorities");
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, most_urgent), "create a stream");
    stream_.reset(stream);
    group();
  }
  NcclCarrier(const NcclCarrier&) = delete;
  NcclCarrier& operator=(const NcclCarrier&) = delete;

  ~NcclCarrier() override {
    cudaStreamSynchronize(stream());
    abandon();
  }

  Transport transport() const override { return Transport::nccl; }
  std::unique_ptr<Channel> open(ChannelShape shape) override;
  bool can_hang() const override { return true; }

  void abandon() noexcept override {
    if (group_ != nullptr) Nccl::loaded().abort(std::exchange(group_, nullptr));
  }

  cudaStream_t stream() const { return stream_.get(); }
  int groups_made() const { return groups_made_; }

  // Before each exchange.
  void keep_pace() {
    if (++exchanges_since_mark_ < exchanges_between_marks) return;
    exchanges_since_mark_ = 0;
    communicator_.wait(*this);
    check(cudaEventRecord(mark_.get(), stream()), "record an event");
  }

  // Collective where there is none, as after a failure.
  Nccl::Group* group() {
    if (group_ != nullptr) return group_;
    const Nccl& nccl = Nccl::loaded();
    Nccl::UniqueId id{};
    communicator_.together([&] {
      if (communicator_.rank() == 0) nccl.check(nccl.get_unique_id(&id), "start");
      id = communicator_.gather(id).front();
    });
    nccl.check(nccl.join(&group_, communicator_.size(), id, communicator_.rank()), "connect the ranks");
    ++groups_made_;
    return group_;
  }

 private:
  // The next call that waits reports any error.
  bool advance() override { return cudaEventQuery(mark_.get()) != cudaErrorNotReady; }

  Communicator& communicator_;
  OwnedStream stream_;
  OwnedEvent mark_ = make_event();
  int exchanges_since_mark_ = 0;
  Nccl::Group* group_ = nullptr;
  int groups_made_ = 0;
};

class NcclChannel final : public Channel {
 public:
  NcclChannel(Communicator& communicator, ChannelShape shape, NcclCarrier& carrier)
      : Channel(communicator, std::move(shape)),
        carrier_(carrier),
        outbox_(device_, shape_.packed_items() * shape_.item_bytes),
        inbox_(device_, total_received(shape_.routes) * shape_.item_bytes) {
    if (!shape_.is_gathering())
      round_ = along_routes(shape_.routes, shape_.item_bytes, outbox_.data(), inbox_.data()).front();
  }

  // The buffers are freed in the order of the first stream.
  ~NcclChannel() override { cudaStreamWaitEvent(stream_of(device_), arrived_.get()); }

  const void* finish() override {
    const Meter::Wait wait(communicator_.meter(), shape_.lane);
    check(cudaStreamWaitEvent(stream_of(device_), arrived_.get()), "wait for an event");
    return inbox_.data();
  }

 private:
  void send(const void* source, const Index* places) override {
    carrier_.keep_pace();
    const Nccl& nccl = Nccl::loaded();
    Nccl::Group* group = carrier_.group();
    cudaStream_t side = carrier_.stream();
    pack(device_, source, places, shape_.packed_items(), shape_.item_bytes, outbox_.data());
    check(cudaEventRecord(packed_.get(), stream_of(device_)), "record an event");
    check(cudaStreamWaitEvent(side, packed_.get()), "wait for an event");
    // NCCL connects on first use, and then holds the host, deaf to alarms, until the others call it too.
    if (std::exchange(connected_group_, carrier_.groups_made()) != carrier_.groups_made())
      communicator_.meet();

    if (shape_.is_gathering()) {
      nccl.check(nccl.gather(outbox_.data(), inbox_.data(), outbox_.bytes(), Nccl::byte_type, group, side),
                 "gather");
    } else {
      nccl.check(nccl.begin_batch(), "send");
      // The batch must end even after a failure, or the thread's later calls would join it.
      int status = 0;
      for (const auto [rank, data, bytes] : round_.sends)
        status = status != 0 ? status : nccl.send(data, bytes, Nccl::byte_type, rank, group, side);
      for (const auto [rank, data, bytes] : round_.receives)
        status = status != 0 ? status : nccl.receive(data, bytes, Nccl::byte_type, rank, group, side);
      const int ending = nccl.end_batch();
      nccl.check(status != 0 ? status : ending, "send");
    }
    check(cudaEventRecord(arrived_.get(), side), "record an event");
  }

  NcclCarrier& carrier_;
  Buffer<char> outbox_;
  Buffer<char> inbox_;
  Round round_;
  int connected_group_ = 0;
  OwnedEvent packed_ = make_event();
  OwnedEvent arrived_ = make_event();
};

std::unique_ptr<Channel> NcclCarrier::open(ChannelShape shape) {
  return std::make_unique<NcclChannel>(communicator_, std::move(shape), *this);
}

}  // namespace

std::unique_ptr<Carrier> nccl_carrier(Communicator& communicator) {
  return std::make_unique<NcclCarrier>(communicator);
}

}  // namespace headrace::gpu
