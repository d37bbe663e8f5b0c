#include "mesh/vtk_arrays.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <map>

#include <zlib.h>

#include "base/memory_limit.hpp"
#include "io/format_error.hpp"
#include "io/numbers.hpp"
#include "io/unwrapped.hpp"
#include "mesh/base64.hpp"

namespace headrace::mesh {
namespace {

struct VtkType {
  std::int64_t bytes;
  double (*read)(const char* at, bool is_big_endian);
};

template <class T>
constexpr VtkType vtk_type_for = {sizeof(T), [](const char* at, bool is_big_endian) {
                                    std::array<char, sizeof(T)> bytes{};
                                    std::memcpy(bytes.data(), at, sizeof(T));
                                    if (is_big_endian) std::ranges::reverse(bytes);
                                    return static_cast<double>(std::bit_cast<T>(bytes));
                                  }};

VtkType vtk_type_named(const std::string& name) {
  static const std::map<std::string, VtkType> types = {
      {"Int8", vtk_type_for<std::int8_t>},   {"UInt8", vtk_type_for<std::uint8_t>},
      {"Int16", vtk_type_for<std::int16_t>}, {"UInt16", vtk_type_for<std::uint16_t>},
      {"Int32", vtk_type_for<std::int32_t>}, {"UInt32", vtk_type_for<std::uint32_t>},
      {"Int64", vtk_type_for<std::int64_t>}, {"UInt64", vtk_type_for<std::uint64_t>},
      {"Float32", vtk_type_for<float>},      {"Float64", vtk_type_for<double>}};
  const auto found = types.find(name);
  if (found == types.end()) io::refuse("{} is no type of numbers", io::excerpt(name));
  return found->second;
}

// An array's bytes as they are stored, with any base64 taken off.
class StoredBytes {
 public:
  StoredBytes(std::string_view stored, bool is_raw, const VtkEncoding& encoding)
      : stored_(stored),
        is_raw_(is_raw),
        encoding_(encoding),
        header_(vtk_type_named(encoding.header_type)) {}

  // They stay valid until the next call.
  std::string_view take(std::size_t count) {
    if (!is_raw_) take_base64(stored_, count, decoded_.erase(0, std::exchange(taken_, count)));
    const std::string_view bytes = (is_raw_ ? stored_ : decoded_).substr(0, count);
    if (bytes.size() < count) io::refuse("its data ends early");
    if (is_raw_) stored_.remove_prefix(count);
    return bytes;
  }

  std::int64_t size() {
    const double value = header_.read(&take(header_.bytes).front(), encoding_.is_big_endian);
    if (std::isnan(value) || value < 0 || value >= 0x1p52) io::refuse("its header is damaged");
    return static_cast<std::int64_t>(value);
  }

 private:
  std::string_view stored_;
  bool is_raw_;
  const VtkEncoding& encoding_;
  VtkType header_;
  std::string decoded_;
  std::size_t taken_ = 0;
};

class BlockSource final : public io::Source {
 public:
  explicit BlockSource(std::string_view bytes) : bytes_(bytes) {}

  std::size_t read_some(std::span<char> buffer) override {
    const std::size_t count = bytes_.copy(buffer.data(), buffer.size());
    bytes_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view bytes_;
};

// Returns whether that filled `block`.
bool expand_block(const std::string& compressor, std::string_view stored, std::span<char> block) {
  if (compressor == "vtkZLibDataCompressor") {
    uLongf size = block.size();
    return uncompress(reinterpret_cast<Bytef*>(block.data()), &size,
                      reinterpret_cast<const Bytef*>(stored.data()), stored.size()) == Z_OK &&
           size == block.size();
  }
  if (compressor != "vtkLZMADataCompressor")
    io::refuse("{} is not read; save the file with zlib, LZMA or no compression", io::excerpt(compressor));
  BlockSource source(stored);
  io::Unwrapped unwrapped(source);
  unwrapped.decompress();
  return !unwrapped.is_as_stored() && unwrapped.content().read(block) == block.size();
}

void require_vtk_bytes(double found, std::int64_t count, VtkType type) {
  if (found != static_cast<double>(count * type.bytes))
    io::refuse("it has {} values, and should have {}", found / static_cast<double>(type.bytes), count);
}

HostArray<char> expanded_bytes(StoredBytes& stored, const std::string& compressor, std::int64_t count,
                               VtkType type) {
  const std::int64_t blocks = stored.size();
  const std::int64_t block_bytes = stored.size();
  const std::int64_t last_bytes = stored.size();
  const std::int64_t short_by = blocks > 0 && last_bytes > 0 ? block_bytes - last_bytes : 0;
  const double all =
      static_cast<double>(blocks) * static_cast<double>(block_bytes) - static_cast<double>(short_by);
  if (short_by < 0) io::refuse("its header is damaged");
  require_vtk_bytes(all, count, type);
  std::vector<std::int64_t> sizes;
  while (std::ssize(sizes) < blocks) sizes.push_back(stored.size());
  require_host_memory(all + 8.0 * static_cast<double>(count), "a mesh's array");
  HostArray<char> bytes(count * type.bytes);
  for (std::int64_t i = 0; i < blocks; ++i) {
    const std::span block =
        std::span(bytes).subspan(i * block_bytes, block_bytes - (i + 1 == blocks ? short_by : 0));
    if (!expand_block(compressor, stored.take(sizes[i]), block))
      io::refuse("its compressed block {} is damaged", i + 1);
  }
  return bytes;
}

HostArray<double> written_values(const std::string& text, std::int64_t count) {
  HostArray<double> values;
  const std::string ended = text + '\n';
  const char* const end = &ended.back();
  for (const char* at = ended.data(); at < end;) {
    if (io::ends_word(*at)) {
      ++at;
    } else {
      values.push_back(io::scan_real(at, end + 1));
    }
  }
  if (std::ssize(values) != count) io::refuse("it has {} values, and should have {}", values.size(), count);
  return values;
}

}  // namespace

HostArray<double> VtkArray::values(const VtkEncoding& encoding, std::int64_t count) const try {
  if (format == "ascii") return written_values(text, count);
  const bool is_appended = format == "appended";
  if (!is_appended && format != "binary") io::refuse("{} is no format of VTK's", io::excerpt(format));
  if (is_appended && offset >= std::ssize(encoding.appended)) io::refuse("the file ends before its data");
  StoredBytes stored(is_appended ? encoding.appended.substr(offset) : text,
                     is_appended && encoding.is_appended_raw, encoding);
  const VtkType number = vtk_type_named(type);
  const auto values_of = [&](const char* bytes) {
    HostArray<double> values(count);
    for (std::int64_t i = 0; i < count; ++i)
      values[i] = number.read(bytes + i * number.bytes, encoding.is_big_endian);
    return values;
  };
  if (!encoding.compressor.empty())
    return values_of(expanded_bytes(stored, encoding.compressor, count, number).data());
  require_vtk_bytes(static_cast<double>(stored.size()), count, number);
  return values_of(stored.take(count * number.bytes).data());
} catch (const io::FormatError& error) {
  throw io::FormatError(fmt::format("the array {}: {}", io::excerpt(name), error.what()), line);
}

}  // namespace headrace::mesh
