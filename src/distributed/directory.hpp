// Numbers for things that belong to any part, such as aggregates: a part's own from 0, and the others' after
// those as it hears of them. So kernels work on 32-bit numbers however many parts there are.
#pragma once

#include <unordered_map>

#include "distributed/halo.hpp"

namespace headrace {

class Directory {
 public:
  Directory(Communicator& communicator, Index own, std::span<const Address> known = {});

  Index own() const { return own_; }
  Index size() const { return own_ + static_cast<Index>(foreign_.size()); }
  Address address(Index number) const;
  Index number(Address address);

  // Halo::share for an array of numbers. Negative ones stay as they are.
  void share(const Halo& halo, Index* numbers, int width = 1);

  // Collective. Sorts the foreign things, gives these arrays of device memory their new numbers, and returns
  // the halo in which they are the ghosts.
  Halo close(std::initializer_list<std::span<Index>> arrays) &&;

 private:
  Communicator* communicator_;
  Index own_;
  std::vector<Address> foreign_;
  std::unordered_map<Address, Index> numbers_;
};

}  // namespace headrace
