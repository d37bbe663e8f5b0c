#include "solve/amg/crossings.hpp"

#include "distributed/joined_rows.hpp"
#include "distributed/pack.hpp"

namespace headrace::amg {

AggregateCrossing::AggregateCrossing(const Halo& aggregates, int block)
    : halo_(&aggregates),
      block_(block),
      returning_(aggregates.communicator().open_halo(reversed(aggregates.routes()), block * sizeof(float))),
      fetching_(aggregates.communicator().open_halo(aggregates.routes(), block * sizeof(float))) {}

void AggregateCrossing::return_ghosts(float* coarse) const {
  returning_->start(coarse + Count{halo_->own()} * block_);
  halo_->add_returned(static_cast<const float*>(returning_->finish()), block_, coarse);
}

void AggregateCrossing::fetch_ghosts(float* coarse) const {
  fetching_->start(coarse, halo_->sent().data());
  pack(halo_->communicator().device(), fetching_->finish(), nullptr, std::ssize(halo_->ghosts()),
       block_ * sizeof(float), coarse + Count{halo_->own()} * block_);
}

Gathering::Gathering(const Halo& readers, int block)
    : device_(&readers.communicator().device()), block_(block) {
  const std::vector<Index> firsts = first_nodes(readers);
  const int parts = readers.communicator().size();
  for (int part = 0; part < parts; ++part)
    most_nodes_ = std::max<Count>(most_nodes_, firsts[part + 1] - firsts[part]);
  channel_ = readers.communicator().open_gathering(most_nodes_, block * sizeof(float));

  std::vector<Index> places;
  for (int part = 0; part < parts; ++part) {
    for (Index node = 0; node < firsts[part + 1] - firsts[part]; ++node)
      places.push_back(static_cast<Index>(part * most_nodes_ + node));
  }
  received_places_ = buffer_of(*device_, places);
  places.clear();
  for (Index node = 0; node < readers.size(); ++node)
    places.push_back(firsts[rank_of(readers.address(node))] + item_of(readers.address(node)));
  reader_places_ = buffer_of(*device_, places);
}

void Gathering::gather(const float* own, float* whole) const {
  channel_->start(own);
  pack(*device_, channel_->finish(), received_places_.data(), received_places_.size(), block_ * sizeof(float),
       whole);
}

void Gathering::scatter(const float* whole, float* own) const {
  pack(*device_, whole, reader_places_.data(), reader_places_.size(), block_ * sizeof(float), own);
}

}  // namespace headrace::amg
