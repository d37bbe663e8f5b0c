// The fast way through a zip file whose members are not compressed, as numpy.savez writes them. Such a member
// is a range of the file, which all threads can copy and checksum at once; libarchive would do it on one.
// Any other zip file, and any that looks wrong, is left to libarchive. Its writer puts sizes after the data,
// which would shut this way, so such files are written here too.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/input_file.hpp"
#include "io/output.hpp"

namespace headrace::io {

inline constexpr std::string_view zip_magic = "PK\3\4";

struct StoredMember {
  std::string name;
  std::int64_t offset = 0;
  std::int64_t size = 0;
  std::uint32_t crc = 0;
};

// Empty unless the file is whole and all its members are stored.
std::vector<StoredMember> list_stored_members(InputFile& file);

std::unique_ptr<Source> open_stored_member(InputFile& file, const StoredMember& member, int threads);

// Its content is `head` and then `body`.
struct ZipMember {
  std::string name;
  std::string head;
  std::string_view body;
};

void write_stored_zip(const std::vector<ZipMember>& members, const Write& write);

}  // namespace headrace::io
