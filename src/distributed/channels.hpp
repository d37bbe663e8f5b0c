// One exchange for each width of multivector. That for a single vector is opened at once, and the others when
// they are first needed.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "distributed/communicator.hpp"

namespace headrace {

// All of it is collective, and the communicator outlives it.
class Channels {
 public:
  // An item has this many bytes for each column.
  static Channels of_halo(Communicator& communicator, std::vector<Route> routes, std::size_t item_bytes);
  static Channels of_gathering(Communicator& communicator, Count items, std::size_t item_bytes);

  Channel& of_width(int width) const;

 private:
  using Open = std::function<std::unique_ptr<Channel>(int width)>;

  Channels(Communicator& communicator, Open open);

  Communicator* communicator_;
  Open open_;
  std::unique_ptr<Channel> single_;
  mutable std::map<int, std::unique_ptr<Channel>> wide_;
  mutable Count failures_;
};

}  // namespace headrace
