// The packed layout of a matrix whose blocks lie on a few diagonals, as on a structured grid. It has no
// indices. Where few rows are distinct, each row is one byte that names its values. Otherwise a symmetric
// matrix keeps its upper diagonals alone, and reads each of them twice; the second read comes from cache.
#pragma once

#include <cstdint>
#include <memory>

#include "sparse/node_pattern.hpp"
#include "sparse/operator.hpp"

namespace headrace {

// Null where the matrix has too many diagonals, or they are too empty to pay.
std::unique_ptr<StoredMatrix> try_diagonals(Device& device, const NodePattern& pattern);

}  // namespace headrace
