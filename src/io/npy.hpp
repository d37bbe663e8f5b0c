// NumPy's .npy format, versions 1 to 3: a Python dictionary that describes an array, then its bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "io/dense_layouts.hpp"
#include "io/input.hpp"
#include "io/scalar.hpp"

namespace headrace::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

// How much of an array each of several readers keeps.
enum class Keep { all, share };

// A share is a run of the items. Of three dimensions it is a run of the first, the blocks of a bsr matrix,
// laid out like an array of only those.
template <class Item>
struct NpyArray {
  std::vector<std::int64_t> shape;
  bool is_fortran_order = false;
  std::int64_t count = 0;  // of the whole array's items
  std::int64_t first = 0;  // the first item or block that is kept
  HostArray<Item> items;
  bool is_complex = false;  // if so, `items` has two for each
};

// Reads an array of any real or complex type as doubles, or one of any integer type as std::int32_t or
// std::int64_t. `stream` is the input's content or a member of it.
template <class Item>
NpyArray<Item> read_npy_array(Stream& stream, const Input& input, Keep keep);

inline Scalars scalars_of(const NpyArray<double>& array) { return {array.items.data(), array.is_complex}; }
// How many values it keeps.
inline std::int64_t kept_count(const NpyArray<double>& array) {
  return std::ssize(array.items) / doubles_per_number(array.is_complex);
}

// An array of any integer type and one or two dimensions, read a row at a time.
class NpyIntegers {
 public:
  explicit NpyIntegers(Stream& stream);

  const std::vector<std::int64_t>& shape() const { return shape_; }
  bool is_boolean() const { return is_boolean_; }
  // Only an array of two dimensions is then put in the order of its rows.
  bool is_fortran_order() const { return is_fortran_order_; }
  void read_row(std::span<std::int32_t> row);
  void expect_end() const;

 private:
  Stream& stream_;
  std::vector<std::int64_t> shape_;
  bool is_boolean_ = false;
  bool is_fortran_order_ = false;
  std::function<void(std::span<std::int32_t>)> read_items_;
  // An array in Fortran's order has to be read whole.
  HostArray<std::int32_t> by_columns_;
  std::int64_t next_row_ = 0;
};

// Reads an array that is one short ASCII string.
std::string read_npy_string(Stream& stream);

// Reads a whole file of one or two dimensions.
Content read_npy(Input& input);

// What goes before an array's bytes. `type` and `shape` are as Python spells them, such as "<f8" and "3,".
std::string npy_header(std::string_view type, std::string_view shape, bool is_fortran_order = false);

}  // namespace headrace::io
