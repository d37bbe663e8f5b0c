// Checks of the pointers, types, lengths and names that a C caller passes. Each throws InputError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "c_api/refusals.hpp"
#include "headrace/context.hpp"
#include "headrace/csr.hpp"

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

// `type` is one of headrace.h's.
ValueView input_array(int type, const void* data, std::int64_t length, Memory memory, std::string_view what);
MutableValueView output_array(int type, void* data, std::int64_t length, Memory memory,
                              std::string_view what);
IndexView index_array(int type, const void* data, std::int64_t length, Memory memory, std::string_view what);
// Collective.
ValueView new_values(const Context& context, int type, const void* data, std::int64_t length);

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
