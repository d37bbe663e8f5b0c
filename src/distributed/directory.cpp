#include "distributed/directory.hpp"

#include "runtime/parallel.hpp"

namespace headrace {
namespace {

struct Renumber {
  Index* numbers;
  Index own;
  const Index* new_of_foreign;

  HEADRACE_HD void operator()(Count i) const {
    if (numbers[i] >= own) numbers[i] = new_of_foreign[numbers[i] - own];
  }
};

}  // namespace

Directory::Directory(Communicator& communicator, Index own, std::span<const Address> known)
    : communicator_(&communicator), own_(own) {
  numbers_.reserve(known.size());
  for (const Address address : known) number(address);
}

Address Directory::address(Index number) const {
  return number < own_ ? address_of(communicator_->rank(), number) : foreign_[number - own_];
}

Index Directory::number(Address address) {
  if (rank_of(address) == communicator_->rank()) return item_of(address);
  const auto [entry, is_new] = numbers_.try_emplace(address, size());
  if (is_new) foreign_.push_back(address);
  return entry->second;
}

void Directory::share(const Halo& halo, Index* numbers, int width) {
  if (communicator_->is_alone()) return;
  HostArray<Index> own = halo.pick(numbers, width);
  HostArray<Address> sent(own.size());
  std::ranges::transform(own, sent.begin(), [&](Index one) { return one < 0 ? one : address(one); });
  const HostArray<Address> received = halo.fetch(std::move(sent), width);
  own.resize(received.size());
  std::ranges::transform(received, own.begin(),
                         [&](Address one) { return one < 0 ? static_cast<Index>(one) : number(one); });
  halo.store_ghosts(own, numbers, width);
}

Halo Directory::close(std::initializer_list<std::span<Index>> arrays) && {
  if (!std::ranges::is_sorted(foreign_)) {
    std::ranges::sort(foreign_);
    std::vector<Index> new_of_foreign(foreign_.size());
    for (Index i = 0; i < std::ssize(foreign_); ++i) new_of_foreign[numbers_[foreign_[i]] - own_] = own_ + i;
    Device& device = communicator_->device();
    const Buffer<Index> map = buffer_of(device, new_of_foreign);
    for (const std::span<Index> array : arrays)
      for_each(device, std::ssize(array), Renumber{array.data(), own_, map.data()});
  }
  return {*communicator_, own_, std::move(foreign_)};
}

}  // namespace headrace
