// .npy and .npz files, put together byte by byte as NumPy does it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <zlib.h>

namespace headrace::testing {

using Members = std::map<std::string, std::string>;

template <class Item>
std::string bytes_of(const std::vector<Item>& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof(Item)};
}

inline std::string npy(std::string_view type, std::string_view shape, const std::string& bytes,
                       bool is_fortran = false, char version = 1) {
  const std::string header = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}   \n", type,
                                         is_fortran ? "True" : "False", shape);
  const std::string length = bytes_of<std::uint32_t>({static_cast<std::uint32_t>(header.size())});
  return std::string("\x93NUMPY") + version + '\0' + length.substr(0, version == 1 ? 2 : 4) + header + bytes;
}

template <class Item>
std::string flat(std::string_view type, const std::vector<Item>& items) {
  return npy(type, fmt::format("{},", items.size()), bytes_of(items));
}
inline std::string reals(const std::vector<double>& items) { return flat("<f8", items); }
inline std::string ints(const std::vector<std::int32_t>& items) { return flat("<i4", items); }
inline std::string longs(const std::vector<std::int64_t>& items) { return flat("<i8", items); }

// As numpy.savez writes to a file: stored, with the sizes in a zip64 field before the data. Of the central
// directory there is only the mark, as no reader here looks further.
inline std::string savez(const Members& members) {
  std::string bytes;
  for (const auto& [name, content] : members) {
    const auto crc = crc32_z(0, reinterpret_cast<const Bytef*>(content.data()), content.size());
    bytes += "PK\3\4" + bytes_of<std::uint16_t>({45, 0, 0, 0, 33});
    bytes += bytes_of<std::uint32_t>({static_cast<std::uint32_t>(crc), UINT32_MAX, UINT32_MAX});
    bytes += bytes_of<std::uint16_t>({static_cast<std::uint16_t>(name.size()), 20}) + name;
    bytes += bytes_of<std::uint16_t>({1, 16}) + bytes_of<std::uint64_t>({content.size(), content.size()});
    bytes += content;
  }
  return bytes + "PK\1\2";
}

}  // namespace headrace::testing
