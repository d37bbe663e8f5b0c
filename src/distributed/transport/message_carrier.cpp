// Channels whose messages the host sends. On a GPU it has to wait until they are packed.

#include "distributed/communicator.hpp"
#include "distributed/cuda/staging.hpp"
#include "distributed/pack.hpp"

namespace headrace {
namespace {

class MessageChannel final : public Channel, InFlight {
 public:
  MessageChannel(Communicator& communicator, ChannelShape shape, bool is_staged)
      : Channel(communicator, std::move(shape)) {
    const std::size_t inbox_bytes = total_received(shape_.routes) * shape_.item_bytes;
    const std::size_t packed_bytes = shape_.packed_items() * shape_.item_bytes;
    const std::size_t outbox_start =
        shape_.is_gathering() ? communicator.rank() * packed_bytes : round_up(inbox_bytes, 256);
    const std::shared_ptr<char> storage =
        allocate(std::max(inbox_bytes, outbox_start + packed_bytes), is_staged);
    inbox_ = storage.get();
    outbox_ = inbox_ + outbox_start;
    if (is_staged) uploaded_ = {device_, static_cast<Count>(inbox_bytes)};

    exchange_ = std::make_unique<Exchange>(
        communicator.network(), shape_.lane,
        shape_.is_gathering() ? among_all(communicator.rank(), communicator.size(), packed_bytes, inbox_)
                              : along_routes(shape_.routes, shape_.item_bytes, outbox_, inbox_),
        storage);
    load_ = {};
    for (const Round& round : exchange_->rounds()) {
      for (const Message& message : round.sends) load_ += {static_cast<Count>(message.bytes), 1};
    }
  }

  ~MessageChannel() override { communicator_.forget(*this); }

  const void* finish() override {
    const Meter::Wait wait(communicator_.meter(), shape_.lane);
    communicator_.wait(*this);
    if (uploaded_.empty()) return inbox_;
    staging_->upload(uploaded_.data(), inbox_, uploaded_.bytes());
    return uploaded_.data();
  }

 private:
  std::shared_ptr<char> allocate(std::size_t bytes, [[maybe_unused]] bool is_staged) {
    if constexpr (with_cuda) {
      if (device_.is_gpu()) {
        staging_ = gpu::make_staging(device_);
        return gpu::shared_memory(communicator_.shared_device(), bytes, is_staged);
      }
    }
    const auto memory = std::make_shared<HostArray<char>>(bytes);
    return {memory, memory->data()};
  }

  void send(const void* source, const Index* places) override {
    pack(device_, source, places, shape_.packed_items(), shape_.item_bytes, outbox_);
    if (staging_) staging_->mark();
    has_begun_ = false;
    advance();
    communicator_.follow(*this);
  }

  // The mark also follows the last reads of the inbox.
  bool advance() override {
    if (!has_begun_) {
      if (staging_ && !staging_->has_reached_mark()) return false;
      has_begun_ = true;
      exchange_->begin();
    }
    return exchange_->advance();
  }

  char* inbox_ = nullptr;
  char* outbox_ = nullptr;
  std::unique_ptr<Exchange> exchange_;
  bool has_begun_ = false;
  std::unique_ptr<gpu::Staging> staging_;
  Buffer<char> uploaded_;
};

class MessageCarrier final : public Carrier {
 public:
  MessageCarrier(Communicator& communicator, Transport transport)
      : communicator_(communicator), transport_(transport) {}

  Transport transport() const override { return transport_; }

  std::unique_ptr<Channel> open(ChannelShape shape) override {
    return std::make_unique<MessageChannel>(communicator_, std::move(shape), transport_ == Transport::staged);
  }

 private:
  Communicator& communicator_;
  Transport transport_;
};

}  // namespace

std::unique_ptr<Carrier> message_carrier(Communicator& communicator, Transport transport) {
  return std::make_unique<MessageCarrier>(communicator, transport);
}

}  // namespace headrace
