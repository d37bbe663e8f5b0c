// The numbers of a DataArray in VTK's XML files, however they are stored.
#pragma once

#include <cstdint>
#include <string>

#include "headrace/host_array.hpp"

namespace headrace::mesh {

// What a file says of all its arrays.
struct VtkEncoding {
  std::string compressor;
  std::string header_type = "UInt32";
  bool is_big_endian = false;
  std::string_view appended;
  bool is_appended_raw = false;
};

struct VtkArray {
  std::string name;
  std::string type;
  std::string format;
  std::int64_t components = 1;
  std::int64_t offset = 0;
  std::string text;
  std::int64_t line = 0;

  // Throws io::FormatError, also where there are not `count` of them.
  HostArray<double> values(const VtkEncoding& encoding, std::int64_t count) const;
};

}  // namespace headrace::mesh
