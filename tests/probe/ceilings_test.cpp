// Which ceiling a report gets, and what a damaged store does to that.
#include <fstream>
#include <iterator>

#include <sys/stat.h>
#include <unistd.h>

#include "headrace/probe.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace headrace::testing {
namespace {

using ::testing::FieldsAre;
using ::testing::Optional;

auto measured(double value) { return Optional(FieldsAre(value, true)); }
auto theoretical(double value) { return Optional(FieldsAre(value, false)); }

Measurements results_of(const DeviceInfo& device) {
  using enum ProbeTopic;
  return {.device = device,
          .rows = {{.topic = streaming, .series = "read", .best = 80e9},
                   {.topic = streaming, .series = "copy", .best = 70e9},
                   {.topic = latency, .series = "plain", .x = 1024, .best = 20e-9},
                   {.topic = latency, .series = "plain", .x = 1 << 30, .best = 500e-9},
                   {.topic = transfers, .series = "upload, pinned", .best = 12e9},
                   {.topic = transfers, .series = "upload, pageable", .best = 5e9}},
          .array_bytes = 1 << 30,
          .are_ceilings = true};
}

class Store : public ::testing::Test {
 protected:
  Store() { setenv("HEADRACE_CACHE_DIR", (folder.path() / "new/folder").c_str(), 1); }

  ScratchFolder folder;
  const DeviceInfo card = {.backend = Backend::cuda,
                           .id = "cuda:0",
                           .name = "a card",
                           .is_gpu = true,
                           .peak_bandwidth = 100e9,
                           .peak_link_bandwidth = 16e9};
};

TEST_F(Store, PutsTheMeasuredBeforeTheTheoretical) {
  EXPECT_THAT(ceilings_of(card).bandwidth, theoretical(100e9));
  EXPECT_FALSE(ceilings_of(card).memory_speed());
  store_ceilings(results_of(card));
  const Ceilings ceilings = ceilings_of(card);
  EXPECT_THAT(ceilings.bandwidth, measured(80e9));
  EXPECT_THAT(ceilings.upload, measured(12e9));
  EXPECT_THAT(ceilings.download, theoretical(16e9));
  EXPECT_FALSE(ceilings.flops);
  EXPECT_THAT(ceilings.memory_speed(), Optional(FieldsAre(80e9, 500e-9)));
}

TEST_F(Store, DropsWhatItKept) {
  store_ceilings(results_of(card));
  drop_ceilings(card);
  EXPECT_THAT(ceilings_of(card).bandwidth, theoretical(100e9));
}

TEST_F(Store, FollowsTheCardAndNotItsNumber) {
  store_ceilings(results_of(card));
  DeviceInfo other = card;
  other.id = "cuda:3";
  EXPECT_THAT(ceilings_of(other).bandwidth, measured(80e9));
  other.name = "another card";
  EXPECT_THAT(ceilings_of(other).bandwidth, theoretical(100e9));
}

TEST_F(Store, CountsEachDeviceOfAContextOnce) {
  const Context context({.device = "cpu:0,0"});
  EXPECT_FALSE(ceilings_of(context).bandwidth);
  store_ceilings(results_of(take_inventory({"cpu"}).devices.at(0)));
  EXPECT_THAT(ceilings_of(context).bandwidth, measured(80e9));
}

TEST_F(Store, NeverTakesSomeCoresForTheWholeCpu) {
  DeviceInfo whole = take_inventory({"cpu"}).devices.at(0);
  whole.hardware = {.units = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)), .limits = {.wavefronts = 1}};
  if (whole.hardware.units == 1) GTEST_SKIP() << "there is one core";
  DeviceInfo part = whole;
  part.hardware.units = 1;
  Measurements slow = results_of(part);
  slow.rows = {{.best = 9e9}};
  store_ceilings(slow);
  EXPECT_THAT(ceilings_of(part).bandwidth, measured(9e9));
  EXPECT_FALSE(ceilings_of(whole).bandwidth);
  store_ceilings(results_of(whole));
  store_ceilings(slow);
  EXPECT_THAT(ceilings_of(whole).bandwidth, measured(80e9));
  EXPECT_THAT(ceilings_of(part).bandwidth, measured(80e9));
}

TEST_F(Store, IgnoresAnyDamage) {
  const std::string path = store_ceilings(results_of(card));
  std::ifstream file(path);
  const std::string sound(std::istreambuf_iterator<char>(file), {});
  ASSERT_THAT(sound, ::testing::StartsWith("headrace-ceilings 1\n"));
  for (std::size_t place = 0; place < sound.size(); ++place) {
    std::string flipped = sound;
    flipped[place] ^= 3;
    for (const std::string& text : {flipped, sound.substr(0, place)}) {
      std::ofstream(path) << text;
      ASSERT_THAT(ceilings_of(card).bandwidth, theoretical(100e9)) << text;
    }
  }
  std::filesystem::remove(path);
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  EXPECT_THAT(ceilings_of(card).bandwidth, theoretical(100e9));
  store_ceilings(results_of(card));
  EXPECT_THAT(ceilings_of(card).bandwidth, measured(80e9));
}

TEST_F(Store, SaysWhyItKeepsNothing) {
  EXPECT_THAT([&] { store_ceilings({.device = card}); }, fails_with("not the device's ceilings"));
  std::ofstream(folder.path() / "new") << "a file in the folder's way";
  EXPECT_THAT([&] { store_ceilings(results_of(card)); }, fails_with<IoError>("HEADRACE_CACHE_DIR"));
}

}  // namespace
}  // namespace headrace::testing
