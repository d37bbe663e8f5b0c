// Bounds that keep a small file from costing much time or memory. docs/formats.md lists them for users.
#pragma once

#include <cstdint>

namespace headrace::io {

inline constexpr std::int64_t max_line_bytes = 16 << 20;
inline constexpr std::int64_t max_header_lines = 1'000'000;
// The zeros after compressed data or an archive.
inline constexpr std::int64_t max_padding_bytes = 1 << 30;
// Archives within archives.
inline constexpr int max_archive_depth = 4;

// More than a disk holds, and few enough to multiply by a rank or to count in a double.
inline constexpr std::int64_t max_entries = std::int64_t{1} << 44;

// Empty rows cost memory but no bytes of the file, so a huge shape has to come with entries.
void check_shape(std::int64_t rows, std::int64_t columns, std::int64_t stored_entries);

// The same for the zeros that a sparse file leaves out, where it is read as vectors.
void check_dense_size(std::int64_t rows, std::int64_t columns, std::int64_t stored_entries);

// Stops compressed data that expands without end.
void check_expansion(std::int64_t compressed_bytes, std::int64_t expanded_bytes);

}  // namespace headrace::io
