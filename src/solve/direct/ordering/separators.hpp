// Small sets of vertices that cut graphs in two.
#pragma once

#include "solve/direct/ordering/coarsening.hpp"

namespace headrace::direct {

// No edge joins the left side to the right.
enum class Side : std::uint8_t { left, right, separator };

// A separator for each of the subgraphs, which are larger than a leaf. Neither side has more than three
// quarters of the weight.
Buffer<Side> find_separators(Device& device, const Subgraphs& subgraphs, std::uint32_t seed, Merging merging);

}  // namespace headrace::direct
