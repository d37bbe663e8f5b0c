// Users' own DFAs, from NumPy's files. docs/match.md has the layout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace headrace::io {

struct StoredDfa {
  // states x 256
  std::vector<std::int32_t> next;
  std::int32_t start = 0;
  std::vector<std::int32_t> accepting;
};

// Throws InputError, with the file's name. The states in the tables are not checked.
std::vector<StoredDfa> read_dfa_tables(const std::string& path);

}  // namespace headrace::io
