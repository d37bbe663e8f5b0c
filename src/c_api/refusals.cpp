#include "c_api/refusals.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "headrace/error.hpp"

namespace headrace::c_api {

void refuse_null(std::string_view what) { throw InputError(fmt::format("{} is a null pointer", what)); }

void refuse_handle(std::string_view kind, bool is_null) {
  throw InputError(fmt::format("the {0} handle is {1}; it must come from headrace_{0}_create", kind,
                               is_null ? "null" : "of another kind"));
}

void refuse_name(std::string_view what, std::string_view name, const std::vector<std::string_view>& known) {
  throw InputError(fmt::format("{} must be one of {}; got '{}'", what, fmt::join(known, ", "), name));
}

void refuse_one_based_ends(std::int64_t first, std::int64_t last, std::int64_t entries) {
  throw InputError(fmt::format(
      "the row offsets run from {} to {}, but with base 1 must run from 1 to the count of values plus 1, {}",
      first, last, entries + 1));
}

void refuse_one_based_fall(std::int64_t position) {
  throw InputError(
      fmt::format("the row offsets fall: row_offsets({}) is below row_offsets({}), counted from 1",
                  position + 1, position));
}

void refuse_one_based_column(std::int64_t position, std::int64_t column, std::int64_t columns) {
  throw InputError(
      fmt::format("column_indices({}) is {}, but the matrix has {} columns; both are counted from 1",
                  position + 1, column, columns));
}

}  // namespace headrace::c_api
