// In JSON, what is unknown is null.
#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "../console.hpp"

namespace headrace::cli {

// The library leaves it 0 or empty.
template <class T>
Json or_null(const T& value) {
  return value == T{} ? Json() : Json(value);
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace headrace::cli
