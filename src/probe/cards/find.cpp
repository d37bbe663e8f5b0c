// From a name as people type it, or as a driver prints it, to a card.
#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/format.h>

#include "base/nearest_name.hpp"
#include "headrace/error.hpp"
#include "probe/cards/describe.hpp"

namespace headrace {
namespace {

using NameWords = std::vector<std::string>;

constexpr std::size_t most_suggested_cards = 8;
// A name may leave these out.
constexpr std::array brand_words = std::to_array<std::string_view>(
    {"nvidia", "geforce",   "gt",       "gts",    "gtx", "rtx",  "quadro", "tesla", "pascal",
     "ada",    "blackwell", "amd",      "radeon", "hd",  "r7",   "r9",     "rx",    "pro",
     "ai",     "firepro",   "instinct", "intel",  "arc", "data", "center"});
// It may add these.
constexpr std::array filler_words =
    std::to_array<std::string_view>({"r", "tm", "gpu", "graphics", "card", "generation", "edition", "series",
                                     "tensor", "core", "accelerator"});

bool is_among(std::span<const std::string_view> words, std::string_view word) {
  return std::ranges::find(words, word) != words.end();
}

NameWords words_of_name(std::string_view name) {
  NameWords words;
  while (!name.empty()) {
    const std::size_t length = std::min(name.find_first_of(" \t-_()[],"), name.size());
    std::string word = letters_and_digits(name.substr(0, length));
    name.remove_prefix(std::min(length + 1, name.size()));
    if (word.starts_with("ati")) word.replace(0, 3, "amd");
    if (word == "centre") word = "center";
    // The driver calls the H100 SXM by its memory.
    if (word.starts_with("sxm") || word == "hbm3") word = "sxm";
    if (word == "gb" && !words.empty()) {
      words.back() += word;
    } else if (!word.empty() && !is_among(filler_words, word)) {
      words.push_back(std::move(word));
    }
  }
  return words;
}

std::string run_together(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) text += word;
  return text;
}

// Whether it is these words in order, of which only the brand's may be missing.
bool spells(std::string_view typed, std::span<const std::string> words) {
  if (words.empty()) return typed.empty();
  const std::string& first = words.front();
  return (typed.starts_with(first) && spells(typed.substr(first.size()), words.subspan(1))) ||
         (is_among(brand_words, first) && spells(typed, words.subspan(1)));
}

std::vector<KnownCard> cards_spelled(const NameWords& typed, bool may_go_on = false) {
  const std::string text = run_together(typed);
  std::vector<KnownCard> cards = known_cards();
  std::erase_if(cards, [&](const KnownCard& card) {
    const NameWords words = words_of_name(card.device.name);
    for (std::size_t count = may_go_on ? 1 : words.size(); count <= words.size(); ++count) {
      if (!text.empty() && spells(text, std::span(words).first(count))) return false;
    }
    return true;
  });
  // The Radeon VII is not the Radeon PRO VII.
  for (const KnownCard& card : cards) {
    const NameWords words = words_of_name(card.device.name);
    if (text == run_together(words) || text == run_together(std::span(words).subspan(1))) return {card};
  }
  return cards;
}

// Takes out such as "80GB", and returns its bytes.
std::int64_t take_memory(NameWords& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::uint16_t gib = 0;
    if (std::string_view(std::from_chars(word->data(), word->data() + word->size(), gib).ptr) != "gb")
      continue;
    words.erase(word);
    return std::int64_t{gib} << 30;
  }
  return 0;
}

// Each card is compared under every name that leaves out its first words.
std::vector<KnownCard> cards_near(const NameWords& typed) {
  const std::vector<KnownCard> cards = known_cards();
  std::vector<std::string> names;
  std::vector<std::size_t> owners;
  for (std::size_t card = 0; card < cards.size(); ++card) {
    const NameWords words = words_of_name(cards[card].device.name);
    for (std::size_t first = 0; first == 0 || is_among(brand_words, words[first - 1]); ++first) {
      names.push_back(run_together(std::span(words).subspan(first)));
      owners.push_back(card);
    }
  }
  std::vector<KnownCard> near;
  for (const std::size_t place : nearest_names(run_together(typed), names)) {
    const KnownCard& card = cards[owners[place]];
    if (near.empty() || near.back().device.name != card.device.name) near.push_back(card);
  }
  return near;
}

std::string suggest_cards(const std::vector<KnownCard>& cards) {
  std::vector<std::string> names;
  for (const KnownCard& card : cards) {
    if (names.size() < most_suggested_cards) names.push_back(card.device.name);
  }
  if (cards.size() > names.size())
    names.push_back(fmt::format("one of {} more", cards.size() - names.size()));
  return did_you_mean(names);
}

}  // namespace

std::vector<KnownCard> known_cards() {
  std::vector<KnownCard> cards;
  for (const std::span<const CardFamily> families : {nvidia_cards(), amd_cards(), intel_cards()}) {
    for (const CardFamily& family : families) {
      for (const CardRow& row : family.cards) cards.push_back(describe_card(family, row));
    }
  }
  return cards;
}

KnownCard find_card(std::string_view name) {
  NameWords words = words_of_name(name);
  std::vector<KnownCard> cards = cards_spelled(words);
  // The memory and the socket are part of a name only where they change the cores.
  const std::int64_t memory = cards.empty() ? take_memory(words) : 0;
  if (cards.empty()) cards = cards_spelled(words);
  if (cards.empty()) {
    std::erase_if(words, [](const std::string& word) { return word == "sxm" || word == "pcie"; });
    cards = cards_spelled(words);
  }
  if (cards.size() == 1) {
    DeviceInfo& device = cards[0].device;
    if (device.memory_bytes == 0) device.memory_bytes = memory;
    if (memory == 0 || memory == device.memory_bytes) return cards[0];
    throw InputError(fmt::format("the {} is known with {} GB only, and one with {} GB may have other cores",
                                 device.name, device.memory_bytes >> 30, memory >> 30));
  }
  if (cards.empty()) cards = cards_spelled(words, true);
  if (cards.size() > 1)
    throw InputError(fmt::format("'{}' fits several cards{}", name, suggest_cards(cards)));
  throw InputError(fmt::format("no card is known as '{}'{}", name,
                               suggest_cards(cards.empty() ? cards_near(words) : cards)));
}

}  // namespace headrace
