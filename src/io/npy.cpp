#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <type_traits>
#include <utility>

#include "base/format.hpp"
#include "base/memory_limit.hpp"
#include "io/collectives.hpp"
#include "io/format_error.hpp"
#include "io/limits.hpp"
#include "io/numbers.hpp"
#include "io/row_exchange.hpp"

namespace headrace::io {
namespace {

static_assert(std::endian::native == std::endian::little);

struct Header {
  std::string type;  // without the byte order, such as "f8"
  bool is_big_endian = false;
  bool is_fortran_order = false;
  std::vector<std::int64_t> shape;
};

void read_exactly(Stream& stream, std::span<char> bytes) {
  if (stream.read(bytes) < bytes.size()) refuse("the array is cut short");
}

// The text after `key` and its colon.
std::string_view value_of(std::string_view dictionary, std::string_view key) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) refuse("the array's header has no '{}'", key);
  return trim(dictionary.substr(colon + 1));
}

std::vector<std::int64_t> parse_shape(std::string_view text) {
  const std::size_t close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) refuse("the array's shape is malformed");
  std::vector<std::int64_t> shape;
  for (text = trim(text.substr(1, close - 1)); !text.empty();) {
    std::string_view field = text.substr(0, text.find(','));
    text = trim(text.substr(std::min(text.size(), field.size() + 1)));
    if (field.ends_with('L')) field.remove_suffix(1);  // as Python 2 wrote it
    shape.push_back(parse_integer(trim(field)).value_or(-1));
    if (shape.back() < 0) refuse("the array's shape has the length {}", excerpt(field));
  }
  return shape;
}

Header read_header(Stream& stream) {
  std::array<char, 8> start{};
  read_exactly(stream, start);
  if (std::string_view(start.data(), npy_magic.size()) != npy_magic) refuse("this is not a .npy array");
  const int version = static_cast<unsigned char>(start[6]);
  if (version < 1 || version > 3) refuse("the .npy version is {}; Headrace reads 1 to 3", version);
  std::uint32_t length = 0;
  read_exactly(stream, {reinterpret_cast<char*>(&length), version == 1 ? 2U : 4U});
  if (length > max_line_bytes) refuse("the array's header claims a length of {}", format_bytes(length));
  std::string dictionary(length, '\0');
  read_exactly(stream, dictionary);

  const std::string_view type = value_of(dictionary, "descr");
  const std::size_t type_end = type.find_first_of("'\"", 2);
  if (type.find_first_of("'\"") != 0 || type_end == std::string_view::npos) {
    refuse("the array holds records, not plain numbers");
  }
  return {.type = std::string(type.substr(2, type_end - 2)),
          .is_big_endian = type[1] == '>',
          .is_fortran_order = value_of(dictionary, "fortran_order").starts_with("True"),
          .shape = parse_shape(value_of(dictionary, "shape"))};
}

// Holds the header's claim against the file's size, or else against memory, before anything is allocated.
std::int64_t count_items(const Header& header, const Stream& stream, int stored_bytes, double kept_bytes) {
  if (std::ranges::count(header.shape, 0) > 0) return 0;
  double count = 1;
  for (const std::int64_t length : header.shape) count *= static_cast<double>(length);
  if (const auto left = stream.remaining(); left && count * stored_bytes > static_cast<double>(*left)) {
    refuse("the array is cut short: its header declares {:.0f} values, but only {} follow", count,
           *left / stored_bytes);
  }
  require_host_memory(count * kept_bytes, "the array that the header declares");
  if (count > max_entries) refuse("the array's header declares {:.0f} values", count);
  return static_cast<std::int64_t>(count);
}

template <class Item, class Stored>
Item convert(const char* bytes, bool is_big_endian) {
  std::array<char, sizeof(Stored)> ordered;
  std::memcpy(ordered.data(), bytes, sizeof(Stored));
  if (is_big_endian) std::ranges::reverse(ordered);
  const auto stored = std::bit_cast<Stored>(ordered);
  if constexpr (std::is_integral_v<Item>) {
    if (!std::in_range<Item>(stored)) refuse("the index {} is out of range", stored);
  }
  return static_cast<Item>(stored);
}

template <class Item, class Stored>
void read_run(std::span<Item> items, const Header& header, Stream& stream, const Input* input) {
  const std::int64_t count = std::ssize(items);
  // Items that need no conversion are read in place, in blocks long enough for a source to share out.
  const bool is_as_stored = std::is_same_v<Item, Stored> && !header.is_big_endian;
  const std::int64_t block_items = is_as_stored ? 1 << 24 : 1 << 16;
  HostArray<char> bytes;
  for (std::int64_t begin = 0; begin < count; begin += block_items) {
    const std::span<Item> block = items.subspan(begin, std::min(block_items, count - begin));
    if (is_as_stored) {
      read_exactly(stream, {reinterpret_cast<char*>(block.data()), block.size_bytes()});
    } else {
      bytes.resize(block.size() * sizeof(Stored));
      read_exactly(stream, bytes);
      for (std::size_t i = 0; i < block.size(); ++i) {
        block[i] = convert<Item, Stored>(&bytes[i * sizeof(Stored)], header.is_big_endian);
      }
    }
    if (input != nullptr) input->report_progress();
  }
}

// Other readers' shares are read too, since a checksum covers the whole array.
void pass_over(std::int64_t bytes, Stream& stream, const Input& input) {
  HostArray<char> block(std::min<std::int64_t>(bytes, 16 << 20));
  for (; bytes > 0; bytes -= std::ssize(block)) {
    read_exactly(stream, std::span(block).first(std::min(bytes, std::ssize(block))));
    input.report_progress();
  }
}

template <class Item, class Stored>
NpyArray<Item> read_items(const Header& header, Stream& stream, const Input& input, const Readers& keepers) {
  const bool is_complex = header.type.starts_with('c');
  if (is_complex) admit_complex(input.options().allow_complex);
  const int width = doubles_per_number(is_complex);
  const std::int64_t count =
      count_items(header, stream, width * sizeof(Stored), width * double{sizeof(Item)} / keepers.count);
  if (count == 0)
    return {.shape = header.shape, .is_fortran_order = header.is_fortran_order, .is_complex = is_complex};
  // In Fortran's order, a share of the blocks has a run for each place in a block.
  const std::int64_t length = header.shape.size() == 3 ? header.shape[0] : count;
  const std::int64_t runs = header.is_fortran_order ? count / length : 1,
                     unit = count / length / runs * width;
  const std::int64_t begin = share_begin(length, keepers.rank, keepers);
  const std::int64_t end = share_begin(length, keepers.rank + 1, keepers);
  const std::int64_t run_items = (end - begin) * unit;
  HostArray<Item> items(runs * run_items);
  for (std::int64_t run = 0; run < runs; ++run) {
    pass_over(begin * unit * sizeof(Stored), stream, input);
    read_run<Item, Stored>(std::span(items).subspan(run * run_items, run_items), header, stream, &input);
    pass_over((length - end) * unit * sizeof(Stored), stream, input);
  }
  return {header.shape, header.is_fortran_order, count, begin, std::move(items), is_complex};
}

// Calls `visit` with a value of the type that is stored, or of that of a complex number's parts.
template <class Item, class Visit>
auto with_stored_type(std::string_view type, const Visit& visit) {
  if (type == "i1") return visit(std::int8_t{});
  if (type == "i2") return visit(std::int16_t{});
  if (type == "i4") return visit(std::int32_t{});
  if (type == "i8") return visit(std::int64_t{});
  if (type == "u1" || type == "b1") return visit(std::uint8_t{});
  if (type == "u2") return visit(std::uint16_t{});
  if (type == "u4") return visit(std::uint32_t{});
  if (type == "u8") return visit(std::uint64_t{});
  if constexpr (std::is_integral_v<Item>) {
    refuse("the array's type is {}, and indices must be integers", excerpt(type));
  } else {
    if (type == "f4" || type == "c8") return visit(float{});
    if (type == "f8" || type == "c16") return visit(double{});
    refuse(
        "the array's type is {}; Headrace reads float64, float32, complex128, complex64, integers and bool",
        excerpt(type));
  }
}

// Also makes a decompressor reach the end, where it checks its sum.
void expect_end(Stream& stream) {
  if (!stream.peek(1).empty()) refuse("more data follows the array; save one array to a file");
}

}  // namespace

template <class Item>
NpyArray<Item> read_npy_array(Stream& stream, const Input& input, Keep keep) {
  const Header header = read_header(stream);
  NpyArray<Item> array = with_stored_type<Item>(header.type, [&](auto stored) {
    return read_items<Item, decltype(stored)>(header, stream, input,
                                              keep == Keep::share ? input.readers() : Readers{});
  });
  expect_end(stream);
  return array;
}

template NpyArray<double> read_npy_array(Stream&, const Input&, Keep);
template NpyArray<std::int32_t> read_npy_array(Stream&, const Input&, Keep);
template NpyArray<std::int64_t> read_npy_array(Stream&, const Input&, Keep);

NpyIntegers::NpyIntegers(Stream& stream) : stream_(stream) {
  const Header header = read_header(stream);
  shape_ = header.shape;
  is_boolean_ = header.type == "b1";
  is_fortran_order_ = header.is_fortran_order;
  const bool is_by_columns = header.is_fortran_order && shape_.size() == 2 && shape_[0] > 1;
  with_stored_type<std::int32_t>(header.type, [&](auto stored) {
    const std::int64_t count =
        count_items(header, stream, sizeof stored, is_by_columns ? sizeof(std::int32_t) : 0);
    read_items_ = [header, &stream](std::span<std::int32_t> items) {
      read_run<std::int32_t, decltype(stored)>(items, header, stream, nullptr);
    };
    if (is_by_columns) by_columns_.resize(count);
  });
  read_items_(by_columns_);
}

void NpyIntegers::read_row(std::span<std::int32_t> row) {
  if (by_columns_.empty()) return read_items_(row);
  for (std::int64_t i = 0; i < std::ssize(row); ++i) row[i] = by_columns_[i * shape_[0] + next_row_];
  ++next_row_;
}

void NpyIntegers::expect_end() const { io::expect_end(stream_); }

std::string read_npy_string(Stream& stream) {
  const Header header = read_header(stream);
  if (!header.type.starts_with('S') && !header.type.starts_with('U')) refuse("the array is not a string");
  std::string text(stream.peek(64));
  std::erase(text, '\0');  // padding, and the high bytes of UTF-32
  return text;
}

Content read_npy(Input& input) {
  NpyArray<double> array = read_npy_array<double>(input.content(), input, Keep::share);
  if (array.shape.empty() || array.shape.size() > 2) {
    refuse("the array has {} dimensions; it must have 1 or 2", array.shape.size());
  }
  const std::int64_t rows = array.shape[0];
  const std::int64_t columns = array.shape.size() == 2 ? array.shape[1] : 1;
  check_shape(rows, columns, array.count);
  if (input.is_shared()) {
    const auto produce = [&](std::int64_t begin, std::int64_t end, const auto& emit) {
      for (auto i = begin; i < end; ++i) {
        const std::int64_t item = array.first + i;
        emit(array.is_fortran_order ? item % rows : item / columns,
             array.is_fortran_order ? item / rows : item % columns, i);
      }
    };
    return assemble_own_rows(rows, columns, kept_count(array), scalars_of(array), input, produce);
  }
  HostDense stored{rows, columns, std::move(array.items), array.is_complex};
  if (array.is_fortran_order) return stored;
  return from_row_major(std::move(stored), input.threads());
}

std::string npy_header(std::string_view type, std::string_view shape, bool is_fortran_order) {
  const std::string dictionary = fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", type,
                                             is_fortran_order ? "True" : "False", shape);
  // With the magic, the version and the length itself, 128 bytes: the values must start at a multiple of 64.
  constexpr char length = 118;
  return fmt::format("{}{}{:<{}}\n", npy_magic, std::string{1, 0, length, 0}, dictionary, length - 1);
}

}  // namespace headrace::io
