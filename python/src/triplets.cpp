#include "triplets.hpp"

#include "runtime/parallel.hpp"

namespace headrace::python {
namespace {

// Padding goes to a row after the last. Returns the count of pairs with a negative index.
template <class Word>
Count make_keys(Device& device, Index size, int bits, const Word* pairs, Buffer<std::uint64_t>& key_buffer,
                Count* places) {
  std::uint64_t* keys = key_buffer.data();
  return reduce<Count>(device, key_buffer.size(), [=] HEADRACE_HD(Count i, Count & negative) {
    const Count row = pairs[2 * i];
    const Count column = pairs[2 * i + 1];
    negative += row < 0 || column < 0 ? 1 : 0;
    const bool is_padding = row >= size || column >= size;
    keys[i] = static_cast<std::uint64_t>(is_padding ? size : row) << bits |
              static_cast<std::uint64_t>(is_padding ? 0 : column);
    places[i] = i;
  });
}

}  // namespace

ValueView TripletOrder::arrange(Device& device, ValueView values, Buffer<std::uint32_t>& storage) const {
  const auto words = static_cast<int>(size_of(values.type()) / sizeof(std::uint32_t));
  storage = Buffer<std::uint32_t>(device, places_.size() * words);
  const auto* from = static_cast<const char*>(values.data());
  std::uint32_t* to = storage.data();
  const Count* places = places_.data();
  for_each(device, places_.size(), [=] HEADRACE_HD(Count i) {
    for (int word = 0; word < words; ++word)
      std::memcpy(to + i * words + word, from + (places[i] * words + word) * sizeof *to, sizeof *to);
  });
  return {to, static_cast<std::size_t>(places_.size()), values.type()};
}

SortedTriplets sort_triplets(Device& device, Index size, const IndexView& pairs) {
  const auto given = static_cast<Count>(pairs.size() / 2);
  const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint32_t>(size)));
  Buffer<std::uint64_t> key_buffer(device, given);
  Buffer<Count> places(device, given);
  const Count negative =
      pairs.is_wide()
          ? make_keys(device, size, bits, static_cast<const Count*>(pairs.data()), key_buffer, places.data())
          : make_keys(device, size, bits, static_cast<const Index*>(pairs.data()), key_buffer, places.data());
  if (negative > 0) throw InputError("the matrix has a negative index");
  sort_by_key(device, key_buffer, places, 2 * bits);

  const std::uint64_t* keys = key_buffer.data();
  Buffer<Count> offset_buffer(device, Count{size} + 1);
  Count* offsets = offset_buffer.data();
  for_each(device, offset_buffer.size(), [=] HEADRACE_HD(Count row) {
    offsets[row] = first_where(0, given, [=](Count i) { return static_cast<Count>(keys[i] >> bits) >= row; });
  });
  Buffer<Index> column_buffer(device, read_value(device, offsets + size));
  Index* columns = column_buffer.data();
  for_each(device, column_buffer.size(), [=] HEADRACE_HD(Count i) {
    columns[i] = static_cast<Index>(keys[i] & ((std::uint64_t{1} << bits) - 1));
  });
  TripletOrder order(Buffer<Count>::copy_of(device, places.data(), column_buffer.size()));
  return {std::move(offset_buffer), std::move(column_buffer), std::move(order)};
}

}  // namespace headrace::python
