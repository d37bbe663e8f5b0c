// The InputErrors of the C interface that headers and device code raise.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace headrace::c_api {

[[noreturn]] void refuse_null(std::string_view what);
[[noreturn]] void refuse_handle(std::string_view kind, bool is_null);
[[noreturn]] void refuse_name(std::string_view what, std::string_view name,
                              const std::vector<std::string_view>& known);

// Positions are given from 0, and reported from 1.
[[noreturn]] void refuse_one_based_ends(std::int64_t first, std::int64_t last, std::int64_t entries);
[[noreturn]] void refuse_one_based_fall(std::int64_t position);
[[noreturn]] void refuse_one_based_column(std::int64_t position, std::int64_t column, std::int64_t columns);

}  // namespace headrace::c_api
