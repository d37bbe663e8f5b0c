// A short, seeded share of what scripts/fuzz does.
#include <random>

#include <gtest/gtest.h>

#include "fuzz/parsers.hpp"

namespace headrace::testing {
namespace {

constexpr int inputs = 1500;

std::string mutated(const Samples& samples, std::mt19937& random) {
  static const Samples awkward = {"0", "-1", "2147483648",       "99999999999999999999", "1e999", "nan", "\n",
                                  " ", ",",  "\xff\xff\xff\x7f", std::string(1, '\0')};
  const auto any_of = [&](const Samples& all) { return all[random() % all.size()]; };
  std::string bytes = any_of(samples);
  for (auto changes = 1 + random() % 3; changes > 0 && !bytes.empty(); --changes) {
    const std::size_t place = random() % bytes.size();
    const std::string word = any_of(awkward);
    const std::string other = any_of(samples);
    switch (random() % 6) {
      case 0:
        bytes[place] = static_cast<char>(bytes[place] ^ 1 << random() % 8);
        break;
      case 1:
        bytes.replace(place, word.size(), word);
        break;
      case 2:
        bytes.insert(place, word);
        break;
      case 3:
        bytes.erase(place, 1 + random() % 8);
        break;
      case 4:
        bytes.insert(place, other, random() % other.size(), 12);
        break;
      default:
        bytes.resize(place);
    }
  }
  return bytes;
}

class Mutations : public ::testing::TestWithParam<Parser> {};
INSTANTIATE_TEST_SUITE_P(, Mutations, ::testing::ValuesIn(parsers()),
                         [](const auto& parser) { return std::string(parser.param.name); });

TEST_P(Mutations, AreReadSoundlyOrRefused) {
  const Samples samples = GetParam().samples();
  for (const std::string& sample : samples)
    EXPECT_NO_THROW(GetParam().read(sample)) << ::testing::PrintToString(sample);
  std::mt19937 random(1);
  int accepted = 0;
  for (int i = 0; i < inputs; ++i) {
    const std::string bytes = mutated(samples, random);
    ASSERT_NO_THROW(accepted += GetParam().accepts(bytes) ? 1 : 0) << ::testing::PrintToString(bytes);
  }
  EXPECT_GT(accepted, 0);
  EXPECT_LT(accepted, inputs);
}

}  // namespace
}  // namespace headrace::testing
