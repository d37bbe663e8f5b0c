// ELLR-T (Vázquez, Ortega, Fernández and Garzón): every row padded to the longest, stored column by column,
// with the rows' lengths kept so that no padding is read. T threads share a row, and take its entries in
// turn.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "sparse/operator.hpp"

namespace headrace {

// Throws InputError where the padding would be absurd.
std::unique_ptr<StoredMatrix> build_ellrt(Device& device, const CsrArrays& csr, Count longest_row);

// With the padding; nothing where build_ellrt would refuse.
std::optional<std::size_t> ellrt_bytes(const Device& device, const CsrArrays& csr, Count longest_row);

}  // namespace headrace
