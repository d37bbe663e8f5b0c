// Measuring checks its own results, so a run that ends has computed rightly. No test here judges a speed.
#include <algorithm>
#include <cmath>
#include <set>

#include "probe/disturbance.hpp"
#include "probe/survey.hpp"
#include "support/errors.hpp"
#include "support/inventory.hpp"

namespace headrace::testing {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

constexpr Count small_memory = 4 << 20;

MeasureOptions brief(Count memory = small_memory) { return {.memory = memory, .seconds = 0.01}; }

// Each as "topic/series".
std::set<std::string> series_in(const Measurements& measurements) {
  std::set<std::string> names;
  for (const Measurement& row : measurements.rows)
    names.insert(std::string(to_string(row.topic)) + '/' + row.series);
  return names;
}

void expect_complete(const Measurement& row) {
  SCOPED_TRACE(std::string(to_string(row.topic)) + '/' + row.series);
  const auto [least, most] = std::minmax(row.best, row.worst);
  EXPECT_TRUE(least > 0 && least <= row.median && row.median <= most && std::isfinite(most));
  EXPECT_EQ(row.best, row.quantity == Quantity::seconds ? least : most);
  EXPECT_EQ(row.cpu_seconds_per_gigabyte.has_value(), row.topic >= ProbeTopic::transfers);
  EXPECT_NE(row.method, "");
  EXPECT_NE(row.meaning, "");
}

class Measuring : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    // PoCL would compile each kernel again for every size of block.
    setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 1);
    require_device(GetParam(), device);
  }

  DeviceInfo device;
};

TEST_P(Measuring, CoversEveryTopic) {
  const Count memory = device.is_gpu ? 256 << 20 : small_memory;
  // A driver on the CPU is treated as a card, so that it runs the wavefronts and blocks that a card would.
  if (device.backend == Backend::opencl && !device.is_gpu) {
    device.is_gpu = true;
    device.hardware = {.units = 2};
  }
  std::vector<double> progress;
  MeasureOptions options = brief(memory);
  options.progress = [&](double fraction, ProbeTopic /*topic*/) { progress.push_back(fraction); };
  const Measurements measurements = measure_device(device, options);

  const std::set<std::string> series = series_in(measurements);
  EXPECT_THAT(series,
              IsSupersetOf({"streaming/read", "streaming/write", "streaming/copy", "lookups/plain",
                            "lookups/prefetched", "latency/plain", "wavefronts/read", "working_set/global",
                            "working_set/private", "roofline/multiply-add", "launch/waited for"}));
  if (device.is_gpu) {
    EXPECT_THAT(series, IsSupersetOf({"lookups/texture", "lookups/broadcast", "latency/texture",
                                      "working_set/shared", "launch/queued"}));
    for (const std::string route : {"pageable", "pinned", "kernel", "staged"})
      EXPECT_THAT(series, IsSupersetOf({"transfers/upload, " + route, "transfers/download, " + route}));
  }
  std::ranges::for_each(measurements.rows, expect_complete);
  EXPECT_EQ(progress.size(), measurements.rows.size());
  EXPECT_TRUE(std::ranges::is_sorted(progress));
  EXPECT_FALSE(measurements.are_ceilings);
  EXPECT_THAT(measurements.notes, Contains(HasSubstr("not the device's ceilings")));
}

INSTANTIATE_TEST_SUITE_P(, Measuring, ::testing::Values("cpu", "cuda", "opencl"),
                         [](const auto& device) { return device.param; });

TEST(PeerToPeer, GoesBothWays) {
  MeasureOptions options = brief();
  try {
    options.peers = take_inventory({"cuda:0,1"}).devices;
  } catch (const DeviceError& error) {
    GTEST_SKIP() << error.what();
  }
  EXPECT_THAT(series_in(measure_device(options.peers[0], options)),
              IsSupersetOf({HasSubstr("peer/to cuda:1"), HasSubstr("peer/from cuda:1")}));
}

// The CPU as a card with a bus, on which one kind of kernel or copy does nothing.
class FaultyRig : public probe::Rig {
 public:
  FaultyRig(std::optional<probe::Kernel> lost_kernel, bool loses_uploads)
      : lost_kernel_(lost_kernel), loses_uploads_(loses_uploads) {}

  probe::Abilities abilities() const override { return {}; }
  void queue(const probe::Run& run) override {
    if (run.kernel != lost_kernel_) cpu_->queue(run);
  }
  void finish() override {}
  probe::Results results() override { return cpu_->results(); }
  void read_array(Count first, std::span<Word> words) override { cpu_->read_array(first, words); }
  void release_array() override {}

  std::vector<probe::Route> host_routes(Count bytes, const probe::Run& /*copy*/) override {
    host_.resize(bytes / sizeof(Word));
    const auto download = [this] {
      if (loses_uploads_) read_array(0, host_);
    };
    return {{"pinned", [this] { return host_.data(); }, [] {}, download, [] {}}};
  }

 private:
  std::unique_ptr<Rig> cpu_ = probe::open_cpu_rig(small_memory, 1);
  std::optional<probe::Kernel> lost_kernel_;
  bool loses_uploads_;
  std::vector<Word> host_;
};

void expect_caught(std::optional<probe::Kernel> lost_kernel, bool loses_uploads, const std::string& row) {
  FaultyRig rig(lost_kernel, loses_uploads);
  const MeasureOptions options = brief();
  const DeviceInfo device = {.backend = lost_kernel ? Backend::cpu : Backend::opencl, .id = "faulty"};
  probe::Survey survey(rig, device, small_memory, small_memory, options);
  EXPECT_THAT([&] { probe::measure_all(survey); },
              fails_with<DeviceError>("faulty gave a wrong result in " + row));
}

TEST(FaultyDevice, GetsNoFigures) {
  using enum probe::Kernel;
  expect_caught(read, false, "streaming (read)");
  expect_caught(copy, false, "streaming (copy)");
  expect_caught(compute, false, "roofline");
  expect_caught(chase, false, "lookups (plain)");
  expect_caught(chase_ahead, false, "lookups (prefetched)");
  expect_caught(idle, false, "launch");
  expect_caught(churn_global, false, "working_set (global)");
  expect_caught(churn_private, false, "working_set (private)");
  expect_caught(std::nullopt, false, "transfers (download, pinned)");
  expect_caught(std::nullopt, true, "transfers (upload, pinned)");
}

// A sound card that shares its memory with other programs, beside one that cannot be started.
class CrowdedRig final : public FaultyRig {
 public:
  CrowdedRig() : FaultyRig(std::nullopt, false) {}

  void queue(const probe::Run& run) override {
    if (run.kernel == probe::Kernel::churn_private && run.job.words > 16) throw OutOfMemory("full");
    FaultyRig::queue(run);
  }
  std::vector<probe::Route> host_routes(Count /*bytes*/, const probe::Run& /*copy*/) override { return {}; }
  std::vector<probe::Route> peer_routes(Count /*bytes*/, const DeviceInfo& /*peer*/) override {
    throw DeviceError("too old");
  }
};

TEST(CrowdedDevice, KeepsTheRowsThatItCouldMeasure) {
  CrowdedRig rig;
  MeasureOptions options = brief();
  options.peers = {{.id = "cuda:1"}};
  probe::Survey survey(rig, {.backend = Backend::opencl}, small_memory, small_memory, options);
  const Measurements measurements = probe::measure_all(survey);
  EXPECT_THAT(series_in(measurements), IsSupersetOf({"streaming/read", "working_set/private"}));
  EXPECT_THAT(measurements.notes,
              IsSupersetOf({HasSubstr("cuda:1 are left out: too old"), HasSubstr("no room")}));
}

TEST(MeasureOptions, AreChecked) {
  const DeviceInfo cpu = take_inventory({"cpu"}).devices.at(0);
  EXPECT_THAT([&] { measure_device(cpu, {.memory = 1000}); }, fails_with("4 MiB"));
  EXPECT_THAT([&] { measure_device(cpu, {.seconds = NAN}); }, fails_with("above 0"));
  EXPECT_THAT([&] { measure_device(cpu, {.threads = -1}); }, fails_with("thread count"));
}

TEST(Disturbance, ShowsInTheLoadOrInTheFigures) {
  Measurements steady = {.rows = {{.topic = ProbeTopic::streaming, .best = 26e9, .median = 25e9},
                                  {.topic = ProbeTopic::wavefronts, .best = 28e9}}};
  EXPECT_EQ(probe::find_disturbance(steady, 0.1, 2), "");
  EXPECT_EQ(probe::find_disturbance(steady, 1, 64), "");
  EXPECT_THAT(probe::find_disturbance(steady, 0.7, 2), HasSubstr("0.7 of 2 cores busy"));
  Measurements disturbed = steady;
  disturbed.rows[0].median = 9e9;
  EXPECT_THAT(probe::find_disturbance(disturbed, 0, 2), HasSubstr("varied"));
  disturbed.rows[0].best = disturbed.rows[0].median = 87e6;
  EXPECT_THAT(probe::find_disturbance(disturbed, 0, 2), HasSubstr("higher later"));
  steady.device.is_gpu = true;
  EXPECT_EQ(probe::find_disturbance(steady, 8, 16), "");
}

}  // namespace
}  // namespace headrace::testing
