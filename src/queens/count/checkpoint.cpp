#include "queens/count/checkpoint.hpp"

#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace headrace::queens {
namespace {

constexpr std::string_view title = "headrace queens checkpoint ";
constexpr int format_version = 1;

template <class Items>
std::uint64_t hash_of(const Items& items, std::uint64_t hash = 0) {
  for (const auto item : items) hash = scramble(hash ^ static_cast<Word>(item));
  return hash;
}

std::string with_checksum(std::string_view body) {
  return fmt::format("{}checksum {:016x}\n", body, hash_of(body));
}

}  // namespace

void refuse_damaged_checkpoint() {
  throw BadCheckpoint("the checkpoint is damaged; remove it to count from the start");
}

CheckpointFormat::CheckpointFormat(const Givens& givens)
    : size_(givens.size), givens_hash_(hash_of(givens.forbidden, hash_of(givens.start))) {}

std::string CheckpointFormat::text_of(const Checkpoint& checkpoint) const {
  return with_checksum(
      fmt::format("{}{}\nsize {}\ngivens {:016x}\nsolutions {}\nnext {}\n", title, format_version, size_,
                  givens_hash_, checkpoint.solutions,
                  checkpoint.next.empty() ? "none" : fmt::format("{}", fmt::join(checkpoint.next, " "))));
}

Checkpoint CheckpointFormat::parse(std::string_view text) const {
  if (!text.starts_with(title))
    throw BadCheckpoint("this is no checkpoint of a count, or its start is damaged");
  const std::string_view body = text.substr(0, text.rfind("checksum "));
  std::istringstream words{std::string(body.substr(title.size()))};
  int version = 0;
  if (words >> version && version > format_version)
    throw BadCheckpoint(fmt::format("the checkpoint has format {}, from a later Headrace; this one reads {}",
                                    version, format_version));
  if (text != with_checksum(body)) refuse_damaged_checkpoint();

  std::string name;
  Index size = 0;
  std::uint64_t givens_hash = 0;
  Checkpoint checkpoint = {.next = {}};
  words >> name >> size >> name >> std::hex >> givens_hash >> std::dec >> name >> checkpoint.solutions >>
      name;
  for (Index place = 0; words >> place;) checkpoint.next.push_back(place);
  if (size != size_)
    throw BadCheckpoint(fmt::format("the checkpoint is from a count of {} queens, not of {}", size, size_));
  if (givens_hash != givens_hash_) throw BadCheckpoint("the checkpoint is from a count with other givens");
  if (text != text_of(checkpoint)) refuse_damaged_checkpoint();
  return checkpoint;
}

}  // namespace headrace::queens
