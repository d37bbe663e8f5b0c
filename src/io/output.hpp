// What the writers of vectors and matrices share: the format that a name asks for, and the way from numbers
// to a whole file.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>

#include "headrace/host_array.hpp"

namespace headrace::io {

using Write = std::function<void(std::string_view bytes)>;

// A number in the fewest digits that read back to the same bits, and the mark after it.
inline constexpr std::int64_t longest_number = sizeof("-2.2250738585072014e-308");

// In lower case, and without that of any compression: ".mtx" for "A.MTX.gz".
std::string format_extension(const std::string& path);

inline char separator_for(std::string_view extension) {
  return extension == ".csv" ? ',' : extension == ".tsv" ? '\t' : ' ';
}

// Throws InputError where the name's extension promises a format other than those of `own`. The next program
// would only fail on such a file. `what` is written, in the formats that `advice` lists.
void refuse_other_format(const std::string& path, std::initializer_list<std::string_view> own,
                         std::string_view what, std::string_view advice);

// Throws InputError where writing would replace a file that has content, and does not start with `magic`.
void refuse_other_kind(const std::string& path, std::string_view magic, std::string_view kind);

// Makes the file from what `produce` writes, compressed if its name asks for that.
void write_file(const std::string& path, const std::function<void(const Write&)>& produce);

// Writes the text that `format` makes of each block of `count` items, on all threads.
void write_text(
    std::int64_t count, int threads, const Write& write,
    const std::function<void(std::int64_t begin, std::int64_t end, HostArray<char>& text)>& format);

// As check_output_path, for write_matrix.
void check_matrix_path(const std::string& path);

}  // namespace headrace::io
