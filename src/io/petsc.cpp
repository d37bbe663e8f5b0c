// All is big-endian. The first number shows how wide the integers are. Nothing says what the values are, so
// they are read in words of 8 bytes, one or two for each, and must end where the file does or another object
// starts.
#include "io/petsc.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>
#include <vector>

#include <endian.h>

#include "base/memory_limit.hpp"
#include "io/compressed_share.hpp"
#include "io/limits.hpp"
#include "io/petsc_values.hpp"
#include "io/row_exchange.hpp"

namespace headrace::io {
namespace {

constexpr std::int64_t vector_class = 1211214, matrix_class = 1211216, index_set_class = 1211218;
constexpr std::int64_t first_class = 1211211, last_class = 1211299;
constexpr std::int64_t dense_mark = -1;  // in place of the count of entries

std::int64_t big_endian(std::string_view bytes, int width) {
  std::uint64_t wide = 0;
  std::uint32_t narrow = 0;
  if (width == 8) {
    std::memcpy(&wide, bytes.data(), 8);
    return static_cast<std::int64_t>(be64toh(wide));
  }
  std::memcpy(&narrow, bytes.data(), 4);
  return static_cast<std::int32_t>(be32toh(narrow));
}

bool starts_object(std::string_view bytes, int width) {
  if (std::ssize(bytes) < width) return false;
  const std::int64_t number = big_endian(bytes, width);
  return number >= first_class && number <= last_class;
}

struct MatrixHeader {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t entries;
  bool is_dense;
};

struct StoredValues {
  HostArray<double> values;
  bool is_complex = false;
};

// Collective. A complex build stores a real system as complex too.
StoredValues complex_or_real(HostArray<double> parts, const Input& input) {
  bool has_imaginary_part = false;
  for (std::size_t i = 1; i < parts.size() && !has_imaginary_part; i += 2) has_imaginary_part = parts[i] != 0;
  if (add_up(input.readers(), {has_imaginary_part})[0] > 0) {
    admit_complex(input.options().allow_complex);
    return {std::move(parts), true};
  }
  HostArray<double> reals(parts.size() / 2);
  for (std::size_t i = 0; i < reals.size(); ++i) reals[i] = parts[2 * i];
  return {std::move(reals)};
}

// Collective. That `count` values take two words each shows only after the first `count` words, so a reader
// has its share of those and then its share of the rest. Returns the words of its share of the values.
HostArray<double> trade_for_whole_values(const HostArray<double>& words, std::int64_t count,
                                         const Readers& readers) {
  const Share own(count, readers);
  HostArray<double> whole;
  whole.reserve(words.size());
  for (const std::int64_t half : {0, 1}) {
    const std::int64_t begin = half * count + own.begin, end = half * count + own.end;
    const auto bytes_from = [&](int rank) {
      const std::int64_t word = std::clamp(2 * share_begin(count, rank, readers), begin, end);
      return reinterpret_cast<const char*>(words.data() + half * (end - begin) + (word - begin));
    };
    std::vector<HostArray<char>> parcels(readers.count);
    for (int rank = 0; rank < readers.count; ++rank)
      parcels[rank].assign(bytes_from(rank), bytes_from(rank + 1));
    for (const HostArray<char>& parcel : readers.exchange(std::move(parcels))) {
      const auto* received = reinterpret_cast<const double*>(parcel.data());
      const std::span numbers(received, parcel.size() / sizeof(double));
      whole.insert(whole.end(), numbers.begin(), numbers.end());
    }
  }
  return whole;
}

class PetscFile {
 public:
  explicit PetscFile(Input& input)
      : input_(input), stream_(input.content()), width_(starts_object(stream_.peek(4), 4) ? 4 : 8) {}

  // Moves into the next matrix or vector, and gives its class. Nothing at the end or at any other object.
  std::optional<std::int64_t> next_object() {
    while (!stream_.peek(1).empty()) {
      const std::int64_t kind = integer();
      if (kind == matrix_class || kind == vector_class) return kind;
      if (kind != index_set_class) break;
      read_numbers(length(), width_, "indices", [](std::int64_t /*place*/, std::int64_t /*index*/) {});
    }
    return std::nullopt;
  }

  HostDense read_vector(bool is_kept) {
    const std::int64_t rows = length();
    StoredValues stored = read_values(rows, is_kept);
    return {rows, 1, std::move(stored.values), stored.is_complex};
  }

  // A matrix that is not kept comes back with only its shape.
  HostCsr read_matrix(bool is_kept) {
    const MatrixHeader header = read_matrix_header();
    const Share kept(is_kept ? header.entries : 0, input_.readers());
    CompressedShare stored{.rows = header.rows, .columns = header.columns, .is_by_rows = true};
    if (!header.is_dense) {
      stored.offsets = read_row_offsets(header);
      stored.indices = read_columns(header, kept);
    }
    StoredValues read = read_values(header.entries, is_kept);
    stored.values = std::move(read.values);
    stored.is_complex = read.is_complex;
    if (!is_kept) return {header.rows, header.columns};
    if (!header.is_dense) return assemble_own_rows(std::move(stored), input_);
    const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
      for (auto i = begin; i < end; ++i) {
        emit((kept.begin + i) / header.columns, (kept.begin + i) % header.columns, i);
      }
    };
    return assemble_own_rows(header.rows, header.columns, kept.end - kept.begin, scalars_of(stored), input_,
                             produce);
  }

  // Of the matrix that next_object has found.
  bool is_tall() {
    const std::string_view shape = stream_.peek(2 * width_);
    return std::ssize(shape) == 2 * width_ &&
           big_endian(shape, width_) > big_endian(shape.substr(width_), width_);
  }

 private:
  // Calls `take(place, number)` for each of the next `count` numbers, until the file ends. Returns how many.
  template <class Take>
  std::int64_t read_up_to(std::int64_t count, int width, const Take& take) {
    std::int64_t place = 0;
    while (place < count) {
      const std::string_view bytes =
          stream_.peek(std::min<std::int64_t>(count - place, Stream::block_bytes / width) * width);
      if (std::ssize(bytes) < width) break;
      for (std::size_t at = 0; at + width <= bytes.size(); at += width)
        take(place++, big_endian(bytes.substr(at), width));
      stream_.skip(bytes.size() / width * width);
      input_.report_progress();
    }
    return place;
  }

  template <class Take>
  void read_numbers(std::int64_t count, int width, const char* what, const Take& take) {
    const std::int64_t found = read_up_to(count, width, take);
    if (found < count) refuse("the PETSc file is cut short: it ends after {} of {} {}", found, count, what);
  }

  std::int64_t integer() {
    const std::string_view bytes = stream_.peek(width_);
    if (std::ssize(bytes) < width_) refuse("the PETSc file is cut short in a header");
    stream_.skip(width_);
    return big_endian(bytes, width_);
  }

  std::int64_t length() {
    const std::int64_t rows = integer();
    check_shape(rows, 1, rows);
    return rows;
  }

  MatrixHeader read_matrix_header() {
    const std::int64_t rows = integer(), columns = integer(), entries = integer();
    const bool is_dense = entries == dense_mark;
    if (entries < dense_mark) refuse("the count of entries is negative: {}", entries);
    check_shape(rows, columns, is_dense && std::min(rows, columns) > 0 ? max_dimension : entries);
    const std::int64_t count = is_dense ? rows * columns : entries;
    if (count > max_entries) refuse("the header declares {} entries, which no file can hold", count);
    return {rows, columns, count, is_dense};
  }

  HostArray<std::int64_t> read_row_offsets(const MatrixHeader& header) {
    HostArray<std::int64_t> offsets = {0};
    read_numbers(header.rows, width_, "row lengths", [&](std::int64_t row, std::int64_t count) {
      if (count < 0) refuse("row {} (counting from 0) has the length {}", row, count);
      if (count > header.entries - offsets.back()) {
        refuse("the rows hold more than the {} entries that the header declares", header.entries);
      }
      offsets.push_back(offsets.back() + count);
    });
    if (offsets.back() != header.entries) {
      refuse("the rows hold {} entries, but the header declares {}", offsets.back(), header.entries);
    }
    return offsets;
  }

  HostArray<std::int32_t> read_columns(const MatrixHeader& header, Share kept) {
    HostArray<std::int32_t> columns;
    reserve(columns, kept.end - kept.begin);
    read_numbers(header.entries, width_, "column indices", [&](std::int64_t place, std::int64_t column) {
      if (column < 0 || column >= header.columns) {
        refuse("the column index {} is out of range: 0 to {}", column, header.columns - 1);
      }
      if (kept.has(place)) columns.push_back(static_cast<std::int32_t>(column));
    });
    return columns;
  }

  // This reader's share of them. Collective.
  StoredValues read_values(std::int64_t count, bool is_kept) {
    const Share kept(is_kept ? count : 0, input_.readers());
    HostArray<double> words;
    reserve(words, kept.end - kept.begin);
    std::int64_t found = 0;
    const auto take = [&](std::int64_t /*place*/, std::uint64_t word) {
      looks_.look_at(found, word);
      if (kept.has(found++)) words.push_back(std::bit_cast<double>(word));
    };
    const bool has_half = read_up_to(count / 2, 8, take) == count / 2;
    const bool ends_halfway = count > 0 && has_half && is_boundary(count % 2 * 4);
    read_up_to(count - found, 8, take);
    // Further objects in single precision can fill just the room that doubles would take.
    if (ends_halfway && !has_two_words_) {
      refuse(
          "the values take 4 bytes each, so they are in single precision or cut short; Headrace reads "
          "PETSc's doubles and complex numbers");
    }
    if (found == count && is_boundary(0) && !has_two_words_) {
      if (!are_complex64()) return {std::move(words)};
      return complex_or_real(widen_complex64(words), input_);
    }

    if (found == count) reserve(words, 2 * (kept.end - kept.begin));
    found += read_up_to(count, 8, [&](std::int64_t place, std::uint64_t word) {
      looks_.look_at(count + place, word);
      if (kept.has(place)) words.push_back(std::bit_cast<double>(word));
    });
    if (found < (has_two_words_ ? 2 * count : count)) {
      refuse("the PETSc file is cut short: it ends after {} of {} values", has_two_words_ ? found / 2 : found,
             count);
    }
    if (found < 2 * count || !is_boundary(0))
      refuse("what follows the {} values is no PETSc object, so the file is damaged or cut short", count);
    has_two_words_ = true;
    if (!is_kept || count == 0) return {};
    if (!input_.format().is_petsc_complex128 && !looks_.look_complex128()) {
      refuse(
          "the values take 16 bytes each, so they are complex or in quadruple precision, and their digits do "
          "not show that they are complex; pass --format petsc-complex128 if they are");
    }
    if (input_.is_shared()) words = trade_for_whole_values(words, count, input_.readers());
    return complex_or_real(std::move(words), input_);
  }

  // Of values that take one word each.
  bool are_complex64() const {
    if (const std::optional<bool> said = input_.format().is_petsc_complex64) return *said;
    if (!looks_.look_complex64()) return false;
    refuse(
        "the values look like complex numbers in single precision, which have the size of doubles; pass "
        "--format petsc-complex64 if they are, or --format petsc-real if they are doubles");
  }

  // Whether the file ends, or an object starts, this many bytes ahead.
  bool is_boundary(std::size_t ahead) {
    const std::string_view bytes = stream_.peek(ahead + width_);
    return bytes.size() == ahead || (bytes.size() > ahead && starts_object(bytes.substr(ahead), width_));
  }

  // Only as much as the file can fill.
  template <class Item>
  void reserve(HostArray<Item>& items, std::int64_t wanted) const {
    const std::int64_t count = std::min<std::int64_t>(wanted, input_.stored_bytes() / sizeof(Item));
    require_host_memory(static_cast<double>(count) * sizeof(Item), "the matrix");
    items.reserve(count);
  }

  Input& input_;
  Stream& stream_;
  int width_;  // of an integer
  PetscValues looks_;
  // Once one object shows it: a build has one type of value.
  bool has_two_words_ = false;
};

HostCsr read_first_matrix(PetscFile& file) {
  while (const auto kind = file.next_object()) {
    if (kind == matrix_class) return file.read_matrix(true);
    file.read_vector(false);
  }
  refuse("the file holds no matrix");
}

HostDense side_by_side(std::vector<HostDense> vectors) {
  if (vectors.size() == 1) return std::move(vectors.front());
  const std::int64_t rows = vectors.front().rows;
  for (const HostDense& vector : vectors) {
    if (vector.rows != rows)
      refuse("the file holds vectors of the lengths {} and {}; save those of one length", rows, vector.rows);
  }
  HostDense all =
      allocate_dense(rows, std::ssize(vectors), std::ranges::any_of(vectors, &HostDense::is_complex));
  for (std::int64_t column = 0; column < all.columns; ++column) {
    const HostDense vector = std::move(vectors[column]);
    for (std::int64_t row = 0; row < rows; ++row)
      set_scalar(all, column * rows + row, scalars_of(vector)[row]);
  }
  return all;
}

// Beside a matrix, the first vector is b and the second a guess, as PETSc's own examples take them.
Content read_wanted_vectors(PetscFile& file, Wanted wanted) {
  std::vector<HostDense> vectors;
  std::optional<HostCsr> matrix;
  while (const auto kind = file.next_object()) {
    if (kind == vector_class) {
      vectors.push_back(file.read_vector(!matrix || vectors.size() < 2));
    } else if (matrix && matrix->rows > matrix->columns) {
      file.read_matrix(false);
    } else {
      matrix = file.read_matrix(file.is_tall());
    }
  }
  if (!matrix && vectors.empty()) refuse("the file holds no {}", name_of(wanted));
  if (!matrix) return side_by_side(std::move(vectors));
  if (vectors.empty()) {
    expect_tall(matrix->rows, matrix->columns, wanted);
    return std::move(*matrix);
  }
  const std::size_t place = wanted == Wanted::guess ? 1 : 0;
  if (wanted == Wanted::coordinates || place == vectors.size()) {
    refuse("the file holds a matrix and a right-hand side, and no {}", name_of(wanted));
  }
  return std::move(vectors[place]);
}

}  // namespace

bool is_petsc(std::string_view start) { return starts_object(start, 4) || starts_object(start, 8); }

Content read_petsc(Input& input, Wanted wanted) {
  PetscFile file(input);
  Content content = wanted == Wanted::matrix ? read_first_matrix(file) : read_wanted_vectors(file, wanted);
  input.finish();
  return content;
}

}  // namespace headrace::io
