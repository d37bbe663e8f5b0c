// A part's ghosts: the items of other parts that it reads. They are numbered after its own, so an array over
// both is `size()` long.
#pragma once

#include <optional>

#include "distributed/communicator.hpp"

namespace headrace {

// An item of any part. Addresses sort by part.
using Address = Count;
constexpr Address address_of(int rank, Count item) { return Address{rank} << 32 | item; }
constexpr int rank_of(Address address) { return static_cast<int>(address >> 32); }
constexpr Index item_of(Address address) { return static_cast<Index>(address & 0xffffffff); }

// The own items that others read, each with the places where it is among those sent.
struct SharedItems {
  Index count = 0;
  const Index* items = nullptr;
  const Count* offsets = nullptr;
  const Index* places = nullptr;

  // `count` where no other part reads it.
  HEADRACE_HD Count find(Count item) const {
    const Count i = first_where(0, count, [&](Count other) { return items[other] >= item; });
    return i < count && items[i] == item ? i : count;
  }
};

// All but the plain getters are collective. Arrays are device memory, and an item is `width` of their values.
class Halo {
 public:
  // The ghosts rise.
  Halo(Communicator& communicator, Index own, std::vector<Address> ghosts = {});

  Communicator& communicator() const { return communicator_; }
  Device& device() const { return communicator_.device(); }
  Index own() const { return own_; }
  Index size() const { return own_ + static_cast<Index>(ghosts_.size()); }
  const std::vector<Address>& ghosts() const { return ghosts_; }
  Address address(Index item) const {
    return item < own_ ? address_of(communicator_.rank(), item) : ghosts_[item - own_];
  }
  const std::vector<Route>& routes() const { return routes_; }
  // The own items in the order in which they are sent.
  const Buffer<Index>& sent() const { return sent_; }

  // For parts that renumber their own items; `new_of_old` is null on those that do not.
  void renumber(const Index* new_of_old);

  // The rest passes through the host and waits, which suits set-up work. Iterations open a channel.

  // Fills the array's ghosts from their owners.
  template <class T>
  void share(T* array, int width = 1) const {
    if (!communicator_.is_alone()) store_ghosts(fetch(pick(array, width), width), array, width);
  }

  // Its three steps.
  template <class T>
  HostArray<T> pick(const T* array, int width = 1) const {
    HostArray<T> picked(sent_.size() * width);
    pick_bytes(array, width * sizeof(T), picked.data());
    return picked;
  }
  template <class T>
  HostArray<T> fetch(HostArray<T> picked, int width = 1) const {
    return communicator_.exchange(std::move(picked), routes_, width);
  }
  template <class T>
  void store_ghosts(const HostArray<T>& ghosts, T* array, int width = 1) const {
    communicator_.device().copy(array + Count{own_} * width, ghosts.data(), ghosts.size() * sizeof(T));
  }

  // The other way: adds each ghost to its owner's item.
  void return_ghosts(double* array, int width = 1) const;
  // Queues the adding of what came back along the routes, in a fixed order. T is float or double.
  template <class T>
  void add_returned(const T* returned, int width, T* array) const;
  SharedItems shared_items() const;

 private:
  void pick_bytes(const void* array, std::size_t item_bytes, void* picked) const;

  Communicator& communicator_;
  Index own_;
  std::vector<Address> ghosts_;
  std::vector<Route> routes_;
  Buffer<Index> sent_;

  struct SharedLists {
    Buffer<Index> items;
    Buffer<Count> offsets;
    Buffer<Index> places;
  };
  mutable std::optional<SharedLists> shared_;
};

}  // namespace headrace
