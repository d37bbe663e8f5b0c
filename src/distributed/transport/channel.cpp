#include "distributed/transport/channel.hpp"

#include "distributed/communicator.hpp"
#include "runtime/parallel.hpp"

namespace headrace {

Channel::Channel(Communicator& communicator, ChannelShape shape)
    : communicator_(communicator), device_(communicator.device()), shape_(std::move(shape)) {
  for (const Route& route : shape_.routes) {
    if (route.rank != communicator.rank() && route.sent > 0)
      load_ += {route.sent * static_cast<Count>(shape_.item_bytes), 1};
  }
}

void Channel::start(const void* source, const Index* places) {
  communicator_.meter().count(shape_.lane, load_);
  send(source, places);
}

void Channel::finish_sum(double* sums) {
  const auto* all = static_cast<const double*>(finish());
  const Count count = shape_.packed_items();
  const int parts = communicator_.size();
  for_each(device_, count, [=] HEADRACE_HD(Count i) {
    double sum = 0;
    for (int part = 0; part < parts; ++part) sum += all[part * count + i];
    sums[i] = sum;
  });
}

}  // namespace headrace
