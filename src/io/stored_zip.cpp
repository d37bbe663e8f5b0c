#include "io/stored_zip.hpp"

#include <algorithm>
#include <optional>

#include <zlib.h>

#include "base/tasks.hpp"
#include "io/format_error.hpp"

namespace headrace::io {
namespace {

constexpr std::string_view directory_magic = "PK\1\2";

// The local file header of PKWARE's APPNOTE. Its name and its extra fields follow it.
struct [[gnu::packed]] LocalHeader {
  std::uint32_t magic;
  std::uint16_t version, flags, method, time, date;
  std::uint32_t crc, packed_size, size;
  std::uint16_t name_length, extra_length;
};

// An extra field with the sizes that do not fit the header.
struct [[gnu::packed]] Zip64Sizes {
  std::uint16_t id, length;
  std::int64_t size, packed_size;
};

// What lies past the end of the file reads as zeros.
template <class Record>
Record read_record(InputFile& file, std::int64_t offset) {
  Record record{};
  file.read_at(offset, {reinterpret_cast<char*>(&record), sizeof(Record)});
  return record;
}

std::string read_text(InputFile& file, std::int64_t offset, std::size_t length) {
  std::string text(length, '\0');
  file.read_at(offset, text);
  return text;
}

std::optional<StoredMember> read_local_header(InputFile& file, std::int64_t offset) {
  constexpr std::uint16_t is_encrypted = 1, sizes_follow_the_data = 8, zip64_id = 1;
  const auto header = read_record<LocalHeader>(file, offset);
  if (header.method != 0 || (header.flags & (is_encrypted | sizes_follow_the_data)) != 0) return std::nullopt;

  const std::int64_t extra_offset = offset + sizeof(LocalHeader) + header.name_length;
  StoredMember member{.name = read_text(file, offset + sizeof(LocalHeader), header.name_length),
                      .offset = extra_offset + header.extra_length,
                      .size = header.size,
                      .crc = header.crc};
  if (header.size == UINT32_MAX) {
    const auto sizes = read_record<Zip64Sizes>(file, extra_offset);
    if (header.extra_length < sizeof(Zip64Sizes) || sizes.id != zip64_id) return std::nullopt;
    member.size = sizes.size;
  }
  if (member.size < 0 || member.size > file.size().value_or(0) - member.offset) return std::nullopt;
  return member;
}

class StoredSource final : public Source {
 public:
  StoredSource(InputFile& file, const StoredMember& member, int threads)
      : file_(file), offset_(member.offset), size_(member.size), stated_crc_(member.crc), threads_(threads) {}

  std::size_t read_some(std::span<char> buffer) override {
    const Blocks blocks{.size = std::min<std::int64_t>(buffer.size(), size_ - position_), .length = 4 << 20};
    std::vector<uLong> crcs(blocks.count(), 0);
    run_tasks(blocks.count(), threads_, [&](std::int64_t block, int /*worker*/) {
      // In steps that are still in cache for the checksum.
      for (auto at = blocks.begin(block); at < blocks.end(block); at += Stream::block_bytes) {
        const auto step =
            buffer.subspan(at, std::min<std::size_t>(Stream::block_bytes, blocks.end(block) - at));
        if (file_.read_at(offset_ + position_ + at, step) < step.size())
          refuse("the file shrank while it was read");
        crcs[block] = crc32_z(crcs[block], reinterpret_cast<const Bytef*>(step.data()), step.size());
      }
    });
    for (std::int64_t block = 0; block < blocks.count(); ++block) {
      crc_ = crc32_combine(crc_, crcs[block], blocks.end(block) - blocks.begin(block));
    }
    position_ += blocks.size;
    if (position_ == size_ && crc_ != stated_crc_) refuse("the zip data is damaged: its checksum is wrong");
    return blocks.size;
  }

  std::optional<std::int64_t> size() const override { return size_; }

 private:
  InputFile& file_;
  std::int64_t offset_;
  std::int64_t size_;
  uLong stated_crc_;
  int threads_;
  std::int64_t position_ = 0;
  uLong crc_ = 0;
};

// A record of the format, from numbers whose types give their widths.
template <class... Numbers>
std::string pack(Numbers... numbers) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return bytes;
}

}  // namespace

std::vector<StoredMember> list_stored_members(InputFile& file) {
  std::vector<StoredMember> members;
  std::int64_t offset = 0;
  while (read_text(file, offset, zip_magic.size()) == zip_magic) {
    const auto member = read_local_header(file, offset);
    if (!member) return {};
    members.push_back(*member);
    offset = member->offset + member->size;
  }
  if (read_text(file, offset, directory_magic.size()) != directory_magic) return {};
  return members;
}

std::unique_ptr<Source> open_stored_member(InputFile& file, const StoredMember& member, int threads) {
  return std::make_unique<StoredSource>(file, member, threads);
}

// Every size and offset is in a zip64 field, so that a file past 4 GB is no special case.
void write_stored_zip(const std::vector<ZipMember>& members, const Write& write) {
  using U16 = std::uint16_t;
  using U32 = std::uint32_t;
  using U64 = std::uint64_t;
  constexpr U16 version = 45, none = 0, zip64_id = 1, first_date = 33;  // no clock: the same bytes each time
  constexpr U32 in_zip64 = UINT32_MAX;
  std::string directory;
  U64 offset = 0;
  for (const auto& [name, head, body] : members) {
    const U64 size = head.size() + body.size();
    uLong crc = crc32_z(0, reinterpret_cast<const Bytef*>(head.data()), head.size());
    if (!body.empty()) crc = crc32_z(crc, reinterpret_cast<const Bytef*>(body.data()), body.size());
    const std::string common = pack(version, none, none, none, first_date, static_cast<U32>(crc), in_zip64,
                                    in_zip64, static_cast<U16>(name.size()));
    const std::string local_extra = pack(zip64_id, U16{16}, size, size);
    const std::string local = fmt::format("{}{}{}{}{}", zip_magic, common, pack(U16{20}), name, local_extra);
    write(local);
    write(head);
    write(body);
    directory += fmt::format("{}{}{}{}{}{}", directory_magic, pack(version), common,
                             pack(U16{28}, none, none, none, U32{0}, in_zip64), name,
                             pack(zip64_id, U16{24}, size, size, offset));
    offset += local.size() + size;
  }
  const U64 count = members.size(), length = directory.size();
  write(directory);
  write("PK\6\6" + pack(U64{44}, version, version, U32{0}, U32{0}, count, count, length, offset));
  write("PK\6\7" + pack(U32{0}, offset + length, U32{1}));
  write("PK\5\6" +
        pack(none, none, static_cast<U16>(count), static_cast<U16>(count), in_zip64, in_zip64, none));
}

}  // namespace headrace::io
