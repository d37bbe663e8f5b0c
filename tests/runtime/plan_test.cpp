// The planner, and the rules that tell it what a device has.
#include "headrace/plan.hpp"

#include <fstream>

#include "runtime/architectures.hpp"
#include "runtime/descriptions.hpp"
#include "support/errors.hpp"
#include "support/scratch_folder.hpp"

namespace headrace::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

Hardware cypress(int units) {
  return {.units = units, .simds_per_unit = 1, .simd_width = 16, .issue_width = 5, .wavefront = 64};
}

DeviceInfo card_with(int units, double clock_hertz = 0) {
  return {.is_gpu = true,
          .hardware = {.units = units, .limits = {.threads_per_block = 1024}},
          .clock_hertz = clock_hertz};
}

Hardware hopper() {
  DeviceInfo card = card_with(132);
  identify_nvidia(card, {9, 0});
  return card.hardware;
}

Occupancy occupancy_on(const Hardware& hardware, const KernelNeeds& kernel) {
  return occupancy_of(hardware, kernel).value_or(Occupancy{.blocks = -1});
}

TEST(Plan, WantsFourWavefrontsASimd) {
  EXPECT_EQ(plan_launch(cypress(20)).processing_elements, 1600);
  const LaunchPlan plan = plan_launch(cypress(5));
  EXPECT_EQ(plan.threads_to_fill, 320);
  EXPECT_EQ(plan.threads_to_hide_latency, 1280);
  EXPECT_FALSE(plan.occupancy);
}

TEST(Plan, FollowsLittlesLawWithinWhatTheDeviceHolds) {
  const auto threads = [](double latency, std::int64_t in_flight) {
    return plan_launch(hopper(), {.memory_speed = {{3e12, latency}}, .bytes_in_flight_per_thread = in_flight})
        .threads_to_hide_latency;
  };
  // 1.5 MB are in flight, which is 93,750 loads, or 2,930 warps.
  EXPECT_EQ(threads(500e-9, 16), 2930 * 32);
  EXPECT_EQ(threads(500e-9, 1), 132 * 2048);
  EXPECT_EQ(threads(1e-9, 16), 132 * 4 * 32);
  EXPECT_THAT([&] { threads(0, 16); }, fails_with("must be positive"));
  EXPECT_THAT([&] { threads(500e-9, 0); }, fails_with("must be positive"));
}

TEST(Plan, LeavesTheUnknownEmpty) {
  const LaunchPlan plan = plan_launch({.units = 8});
  EXPECT_FALSE(plan.processing_elements || plan.threads_to_fill || plan.threads_to_hide_latency ||
               plan.occupancy || plan.resident_threads);
}

TEST(Plan, RefusesNonsense) {
  EXPECT_THAT([] { plan_launch(cypress(-1)); }, fails_with("negative"));
  EXPECT_THAT([] { plan_launch(cypress(1), {.kernel = {.block_threads = 0}}); },
              fails_with("a thread or more"));
  EXPECT_THAT([] { plan_launch({1 << 30, 1 << 30, 1 << 30}); }, fails_with("2^53"));
}

TEST(Plan, NamesWhatLimitsOccupancy) {
  using enum OccupancyLimit;
  const auto expect = [](const KernelNeeds& kernel, int count, OccupancyLimit limit) {
    const Occupancy occupancy = occupancy_on(hopper(), kernel);
    EXPECT_EQ(occupancy.blocks, count) << to_string(limit);
    EXPECT_THAT(occupancy.limited_by, ElementsAre(limit));
  };
  expect({256, 16}, 8, wavefronts);
  expect({32, 16}, 32, blocks);
  expect({256, 64}, 4, registers);
  expect({256, 16, 100 << 10}, 2, shared_memory);
  expect({2048}, 0, block_size);
  expect({1024, 128}, 0, registers);
  EXPECT_EQ(occupancy_on(hopper(), {256, 64}).share, 0.5);
  EXPECT_EQ(plan_launch(hopper(), {.kernel = {256, 64}}).resident_threads, 132 * 1024);
}

TEST(Plan, KnowsAUnitOfGcn) {
  DeviceInfo card = card_with(36);
  identify_amd(card, {4, 16, 1, 64, {8, 0}});
  // A lane has 256 registers, and a SIMD at most ten wavefronts.
  for (const auto& [registers, per_simd] : {std::pair{24, 10}, {25, 9}, {64, 4}, {84, 3}, {85, 2}, {256, 1}})
    EXPECT_EQ(occupancy_on(card.hardware, {64, registers}).wavefronts, 4 * per_simd) << registers;
  EXPECT_EQ(occupancy_on(card.hardware, {128, 16}).blocks, 16);
  EXPECT_EQ(occupancy_on(card.hardware, {256, 16, 32 << 10}).blocks, 2);
}

TEST(Chunks, HoldWholeBlocksAndAllItems) {
  const Chunks chunks = cut_into_chunks(2'500'000'000, 1000, 72'000'000'100, 256);
  EXPECT_EQ(chunks.total_bytes, 2.5e12);
  EXPECT_EQ(chunks.items_per_chunk, 72'000'000);
  EXPECT_EQ(chunks.count, 35);
  EXPECT_EQ(cut_into_chunks(1000, 1, 700, 256).items_per_chunk, 512);
  EXPECT_EQ(cut_into_chunks(1000, 1, 100, 256).count, 10);
  EXPECT_EQ(cut_into_chunks(700, 1, 700, 256).count, 1);
  EXPECT_EQ(cut_into_chunks(0, 1, 700).count, 0);
  EXPECT_THAT([] { cut_into_chunks(1, 2000, 1000); }, fails_with("one item needs 2 kB"));
}

TEST(Architectures, GiveTheDataSheetsFigures) {
  DeviceInfo h100 = card_with(132, 1.98e9);
  identify_nvidia(h100, {9, 0});
  EXPECT_EQ(h100.arithmetic, "132 units x 4 SIMDs x 32 lanes");
  EXPECT_NEAR(h100.peak_flops.value_or(0), 66.9e12, 0.05e12);
  EXPECT_NEAR(memory_bandwidth(2619e6, 5120), 3352e9, 1e9);

  DeviceInfo radeon = card_with(20, 850e6);
  identify_amd(radeon, {1, 16, 5, 64});
  EXPECT_EQ(radeon.arithmetic, "20 units x 1 SIMD x 16 lanes x 5 VLIW slots");
  EXPECT_EQ(radeon.peak_flops, 2.72e12);
}

TEST(Architectures, NeverGuess) {
  std::vector<DeviceInfo> cards(5, card_with(10, 1e9));
  identify_nvidia(cards[0], {13, 0});
  identify_nvidia(cards[1], {8, 10});
  identify_amd(cards[2], {});
  identify_intel(cards[3], {});
  identify_intel(cards[4], {.ip_version = 50U << 22, .narrowest_sub_group = 16});
  for (const DeviceInfo& card : cards)
    EXPECT_FALSE(card.hardware.processing_elements() || card.peak_flops) << card.architecture;
  EXPECT_THAT(cards[0].architecture, HasSubstr("unknown"));

  DeviceInfo later = card_with(10, 1e9);
  identify_amd(later, {4, 32, 1, 32, {13, 0, 0}});
  EXPECT_EQ(later.hardware.processing_elements(), 1280);
  EXPECT_FALSE(later.peak_flops);
}

TEST(Architectures, LetIntelsBlocksSpanUnits) {
  DeviceInfo arc = card_with(160, 1e9);
  identify_intel(arc, {.ip_version = 20U << 22, .threads_per_unit = 8});
  EXPECT_FALSE(plan_launch(arc.hardware).occupancy);
  EXPECT_EQ(plan_launch(arc.hardware).threads_to_hide_latency, 160 * 4 * 16);
  EXPECT_EQ(plan_launch(arc.hardware, {.kernel = {.block_threads = 16}}).resident_threads, 160 * 8 * 16);
}

TEST(PciLink, IsTheLeastOfTheCardAndItsPorts) {
  const ScratchFolder bus;
  const auto add = [&](const std::string& place, const char* speed, int width) {
    std::filesystem::create_directories(bus.path() / place);
    std::ofstream(bus.path() / place / "max_link_speed") << speed;
    std::ofstream(bus.path() / place / "current_link_width") << width;
  };
  add("port", "16.0 GT/s PCIe", 16);
  add("port/card", "32.0 GT/s PCIe", 8);
  add("old", "5.0 GT/s", 16);
  add("virtual", "Unknown", 255);
  const auto at = [&](const char* address) {
    DeviceInfo device = {.bus_address = address};
    describe_link(device, bus.path());
    return device;
  };
  EXPECT_EQ(at("port/card").link, "PCIe 4.0 x8");
  EXPECT_NEAR(at("port/card").peak_link_bandwidth.value_or(0), 15.75e9, 0.01e9);
  EXPECT_EQ(at("old").peak_link_bandwidth, 8e9);
  for (const char* address : {"virtual", "absent", ""}) EXPECT_EQ(at(address).link, "") << address;
}

}  // namespace
}  // namespace headrace::testing
