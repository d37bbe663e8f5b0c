// Checks of the pointers, lengths and names that a C caller passes. Each throws InputError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "c_api/refusals.hpp"
#include "headrace/context.hpp"

namespace headrace::c_api {

template <class T>
T& required(T* pointer, std::string_view what) {
  if (pointer == nullptr) refuse_null(what);
  return *pointer;
}

inline std::string_view text(const char* pointer, std::string_view what) { return &required(pointer, what); }

enum class Memory { host, host_or_device };

inline Memory memory_of(const Context& context) {
  return context.is_gpu() ? Memory::host_or_device : Memory::host;
}

void check_array(const void* data, std::int64_t length, std::size_t element_bytes, Memory memory,
                 std::string_view what);

template <class T>
std::span<T> array(T* data, std::int64_t length, Memory memory, std::string_view what) {
  check_array(data, length, sizeof(T), memory, what);
  return {data, static_cast<std::size_t>(length)};
}

// The value that goes by `name`.
template <class Value>
Value look_up(std::string_view what, std::string_view name,
              std::initializer_list<std::pair<std::string_view, Value>> table) {
  std::vector<std::string_view> known;
  for (const auto& [key, value] : table) {
    if (key == name) return value;
    known.push_back(key);
  }
  refuse_name(what, name, known);
}

}  // namespace headrace::c_api
