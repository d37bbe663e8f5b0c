// Model problems of any size, built in memory. docs/formats.md describes each.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/csr.hpp"

namespace headrace {

struct GallerySpec {
  std::string name;
  std::int64_t side = 0;
};

std::vector<std::string_view> gallery_names();

// Reads "gallery:NAME:SIDE". Empty where `text` does not start with "gallery:", as a file's name would not;
// throws InputError where it does and the rest is wrong.
std::optional<GallerySpec> parse_gallery_spec(std::string_view text);

// The problem on a grid of `side` points or elements each way, with the same bits at any thread count (0 for
// all). Throws InputError for an unknown name or a side out of range, and OutOfMemory before it allocates.
HostCsr gallery_matrix(std::string_view name, std::int64_t side, int threads = 0);

}  // namespace headrace
