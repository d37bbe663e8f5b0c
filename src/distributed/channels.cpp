#include "distributed/channels.hpp"

#include <utility>

namespace headrace {

Channels::Channels(Communicator& communicator, Open open)
    : communicator_(&communicator),
      open_(std::move(open)),
      single_(open_(1)),
      failures_(communicator.failures()) {}

Channels Channels::of_halo(Communicator& communicator, std::vector<Route> routes, std::size_t item_bytes) {
  return {communicator, [&communicator, routes = std::move(routes), item_bytes](int width) {
            return communicator.open_halo(routes, width * item_bytes);
          }};
}

Channels Channels::of_gathering(Communicator& communicator, Count items, std::size_t item_bytes) {
  return {communicator, [&communicator, items, item_bytes](int width) {
            return communicator.open_gathering(items, width * item_bytes);
          }};
}

Channel& Channels::of_width(int width) const {
  if (width == 1) return *single_;
  // A failure may have come between one part's opening and another's.
  if (std::exchange(failures_, communicator_->failures()) != communicator_->failures()) wide_.clear();
  std::unique_ptr<Channel>& channel = wide_[width];
  if (!channel) channel = open_(width);
  return *channel;
}

}  // namespace headrace
