// A square matrix that has one triangle alone may be half of a symmetric one.
#pragma once

#include <optional>
#include <string_view>

#include "io/input.hpp"

namespace headrace::io {

// "lower" or "upper", where the matrix is square and has entries off the diagonal on that side alone. Its
// rows are sorted. Collective: each reader has a run of them.
std::optional<std::string_view> only_triangle(const HostCsr& own, const Readers& readers = {});

// Collective. Does as ReadOptions::triangle says, and returns this reader's rows, which may be others now.
HostCsr settle_triangle(HostCsr own, const Input& input);

}  // namespace headrace::io
