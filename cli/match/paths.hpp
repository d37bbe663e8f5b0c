// The files that `headrace match` reads, in order.
#pragma once

#include "arguments.hpp"

namespace headrace::cli {

struct TextPath {
  std::string path;
  // Of a regular file.
  std::optional<std::int64_t> size;
  // Why it is not to be read, or nothing.
  std::string fault;
};

struct TextPaths {
  std::vector<TextPath> all;
  bool has_directory = false;
};

// A directory's files come in the order of their names. Links and devices in it are left out, as by grep -r.
TextPaths list_paths(const MatchArguments& arguments, bool is_directory_implied);

}  // namespace headrace::cli
