#include "distributed/halo.hpp"

#include <numeric>

#include "distributed/pack.hpp"
#include "headrace/csr.hpp"
#include "runtime/parallel.hpp"

namespace headrace {
namespace {

template <class T>
struct AddReturned {
  SharedItems shared;
  const T* returned;
  int width;
  T* array;

  HEADRACE_HD void operator()(Count value) const {
    const Count i = value / width;
    const Count j = value - i * width;
    T sum = 0;
    for (Count k = shared.offsets[i]; k < shared.offsets[i + 1]; ++k)
      sum += returned[Count{shared.places[k]} * width + j];
    array[Count{shared.items[i]} * width + j] += sum;
  }
};

}  // namespace

Halo::Halo(Communicator& communicator, Index own, std::vector<Address> ghosts)
    : communicator_(communicator), own_(own), ghosts_(std::move(ghosts)) {
  if (communicator.is_alone()) return;
  std::vector<Count> counts(communicator.size());
  HostArray<Index> wanted;
  for (const Address ghost : ghosts_) {
    ++counts[rank_of(ghost)];
    wanted.push_back(item_of(ghost));
  }
  const std::vector<Route> requests = communicator.find_routes(counts);
  routes_ = reversed(requests);
  if (std::max(own + std::ssize(ghosts_), total_sent(routes_)) > max_dimension) {
    throw InputError("a part may read or send " + std::to_string(max_dimension) +
                     " values at most; use more parts");
  }
  const HostArray<Index> sent = communicator.exchange(std::move(wanted), requests);
  sent_ = Buffer<Index>::copy_of(communicator.device(), sent.data(), std::ssize(sent));
}

void Halo::renumber(const Index* new_of_old) {
  if (!communicator_.any(new_of_old != nullptr)) return;
  Device& device = communicator_.device();
  if (new_of_old != nullptr)
    pack(device, new_of_old, sent_.data(), sent_.size(), sizeof(Index), sent_.data());
  const std::vector<Index> sent = sent_.to_host();
  const HostArray<Index> items = fetch(HostArray<Index>(sent.begin(), sent.end()));
  for (std::size_t i = 0; i < items.size(); ++i) ghosts_[i] = address_of(rank_of(ghosts_[i]), items[i]);
  shared_.reset();
}

void Halo::pick_bytes(const void* array, std::size_t item_bytes, void* picked) const {
  Device& device = communicator_.device();
  const Buffer<char> packed(device, device.is_gpu() ? sent_.size() * item_bytes : 0);
  pack(device, array, sent_.data(), sent_.size(), item_bytes, device.is_gpu() ? packed.data() : picked);
  device.copy(picked, packed.data(), packed.bytes());
}

void Halo::return_ghosts(double* array, int width) const {
  if (communicator_.is_alone()) return;
  Device& device = communicator_.device();
  HostArray<double> ghosts(ghosts_.size() * width);
  device.copy(ghosts.data(), array + Count{own_} * width, ghosts.size() * sizeof(double));
  const HostArray<double> returned = communicator_.exchange(std::move(ghosts), reversed(routes_), width);
  add_returned(DeviceInput<double>(device, returned.data(), std::ssize(returned)).data(), width, array);
}

template <class T>
void Halo::add_returned(const T* returned, int width, T* array) const {
  const SharedItems shared = shared_items();
  for_each(communicator_.device(), Count{shared.count} * width,
           AddReturned<T>{shared, returned, width, array});
}

template void Halo::add_returned(const float*, int, float*) const;
template void Halo::add_returned(const double*, int, double*) const;

SharedItems Halo::shared_items() const {
  if (!shared_) {
    const std::vector<Index> sent = sent_.to_host();
    std::vector<Index> places(sent.size());
    std::iota(places.begin(), places.end(), 0);
    std::ranges::stable_sort(places, {}, [&](Index place) { return sent[place]; });
    std::vector<Index> items;
    std::vector<Count> offsets;
    for (Count k = 0; k < std::ssize(places); ++k) {
      if (!items.empty() && items.back() == sent[places[k]]) continue;
      items.push_back(sent[places[k]]);
      offsets.push_back(k);
    }
    offsets.push_back(std::ssize(places));
    Device& device = communicator_.device();
    shared_ = {buffer_of(device, items), buffer_of(device, offsets), buffer_of(device, places)};
  }
  return {static_cast<Index>(shared_->items.size()), shared_->items.data(), shared_->offsets.data(),
          shared_->places.data()};
}

}  // namespace headrace
