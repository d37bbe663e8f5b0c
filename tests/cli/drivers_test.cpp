// `probe` and `plan` on the cards of other vendors, and on broken drivers, all played by fake_opencl.cpp.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>

#include "shell.hpp"

namespace headrace::testing {
namespace {

using ::testing::Not;

class FakeDriver : public Cli {
 protected:
  FakeDriver() {
    std::filesystem::create_directory(path_of("vendors"));
    write("vendors/fake.icd", HEADRACE_FAKE_OPENCL);
    report<cl_device_type>(CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU);
    report_text(CL_DEVICE_NAME, "Mystery");
  }

  template <class T = cl_uint>
  void report(cl_device_info name, std::type_identity_t<T> value) const {
    write(std::to_string(name), std::string(reinterpret_cast<const char*>(&value), sizeof value));
  }
  void report_text(cl_device_info name, const std::string& text) const {
    write(std::to_string(name), text + '\0');
  }

  Ran run_with_it(const std::string& arguments) const {
    return run(arguments, "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD/vendors/");
  }
  json its_inventory() const {
    return run_with_it("probe --device opencl --json").object().at("devices").at(0);
  }
};

constexpr int published_devices = 18;

// One row of devices.tsv, told as its vendor's driver tells it.
class PublishedDevice : public FakeDriver, public ::testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_TEST_DATA();
    const std::vector<ManifestRow> table = read_manifest(test_data(), "devices.tsv");
    ASSERT_EQ(table.size(), published_devices);
    row_ = table[GetParam()];
  }

  const std::string& cell(const char* column) const { return row_.at(column); }

  void report_cell(cl_device_info name, const char* column) const {
    if (!cell(column).empty()) report(name, std::stoi(cell(column)));
  }

  void report_version(cl_device_info major, cl_device_info minor) const {
    const std::string& version = cell("cc_or_ip");
    if (version.starts_with("gfx")) return report_text(CL_DEVICE_NAME, version + ":xnack-");
    if (version.empty()) return;
    report(major, std::stoi(version));
    report(minor, version.back() - '0');
  }

  void play_nvidia() const {
    report(CL_DEVICE_VENDOR_ID, 0x10de);
    report_text(CL_DEVICE_EXTENSIONS, "cl_khr_fp64 cl_nv_device_attribute_query");
    report_version(CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV);
  }

  void play_amd() const {
    report(CL_DEVICE_VENDOR_ID, 0x1002);
    report_text(CL_DEVICE_EXTENSIONS, "cl_amd_device_attribute_query cl_khr_fp64");
    report_version(CL_DEVICE_GFXIP_MAJOR_AMD, CL_DEVICE_GFXIP_MINOR_AMD);
    report_cell(CL_DEVICE_SIMD_PER_COMPUTE_UNIT_AMD, "simd_per_cu");
    report_cell(CL_DEVICE_SIMD_WIDTH_AMD, "simd_width");
    report_cell(CL_DEVICE_SIMD_INSTRUCTION_WIDTH_AMD, "instr_width");
    report_cell(CL_DEVICE_WAVEFRONT_WIDTH_AMD, "wave_or_warp");
  }

  void play_intel() const {
    report(CL_DEVICE_VENDOR_ID, 0x8086);
    report_text(CL_DEVICE_EXTENSIONS, "cl_intel_device_attribute_query");
    // For the rows that name only the architecture: 9.0, 12.60 and 20.1.
    const std::map<std::string, cl_uint> versions = {
        {"Gen9", 0x2400000}, {"Xe-HPC", 0x30f0000}, {"Xe2", 0x5004000}};
    const std::string& version = cell("cc_or_ip");
    report(CL_DEVICE_IP_VERSION_INTEL,
           version.empty() ? versions.at(cell("arch")) : std::stoul(version, nullptr, 16));
  }

 private:
  ManifestRow row_;
};

TEST_P(PublishedDevice, HasItsProcessingElements) {
  SCOPED_TRACE(cell("device"));
  report_text(CL_DEVICE_NAME, cell("device"));
  report_cell(CL_DEVICE_MAX_COMPUTE_UNITS, "compute_units");
  report_cell(CL_DEVICE_MAX_CLOCK_FREQUENCY, "clock_mhz");
  if (cell("vendor") == "NVIDIA") play_nvidia();
  if (cell("vendor") == "AMD") play_amd();
  if (cell("vendor") == "Intel") play_intel();

  const json device = its_inventory();
  EXPECT_EQ(device.at("id"), "opencl:0");
  EXPECT_EQ(device.at("compute_units"), std::stoi(cell("compute_units")));
  EXPECT_EQ(device.at("processing_elements"), std::stoi(cell("computed_pe")));
  EXPECT_THAT(device.at("architecture").dump(),
              HasSubstr(cell("vendor") == "Apple" ? "Apple" : cell("arch").substr(0, 3)));
  // Apple's clock is not the real one.
  EXPECT_EQ(device.at("theoretical").at("flops").is_null(),
            cell("clock_mhz").empty() || cell("vendor") == "Apple");
}

INSTANTIATE_TEST_SUITE_P(, PublishedDevice, ::testing::Range(0, published_devices));

TEST_F(FakeDriver, UnknownHardwareReadsUnknown) {
  report(CL_DEVICE_MAX_COMPUTE_UNITS, 12);
  EXPECT_EQ(its_inventory().at("compute_units"), 12);
  EXPECT_EQ(its_inventory().at("processing_elements"), nullptr);
  EXPECT_THAT(run_with_it("probe --device opencl").out, HasSubstr("unknown number of processing elements"));
  EXPECT_EQ(run_with_it("plan --device opencl --json").object().at("threads_to_fill"), nullptr);
  report(CL_DEVICE_MAX_COMPUTE_UNITS, 0xffffffff);
  EXPECT_EQ(its_inventory().at("compute_units"), nullptr);
}

TEST_F(FakeDriver, ABrokenOneGivesALineOfAdvice) {
  const auto expect_advice = [&](const std::string& advice) {
    const Ran ran = run_with_it("probe");
    EXPECT_EQ(ran.status, 0) << advice;
    EXPECT_THAT(ran.out, HasSubstr("device     cpu"));
    EXPECT_THAT(ran.err, HasSubstr(advice));
    EXPECT_THAT(run_with_it("plan --json").out, ::testing::AnyOf(HasSubstr(advice), HasSubstr("\"cuda:0\"")));
    const Ran named = run_with_it("probe --device opencl");
    EXPECT_EQ(named.status, 3) << advice;
    EXPECT_THAT(named.err, HasSubstr(advice));
  };
  write("fail", "");
  expect_advice("the platform 'Fake' fails with CL_OUT_OF_RESOURCES");
  write("crash", "");
  expect_advice("a driver crashes");
  write("vendors/fake.icd", "libremoved.so\n");
  expect_advice("fake.icd cannot be loaded");
  EXPECT_THAT(run("probe", "env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS=$PWD/vendors/fake.icd").err,
              HasSubstr("cannot be loaded"));
  std::filesystem::remove(path_of("vendors/fake.icd"));
  expect_advice("no platform is installed");
}

TEST_F(FakeDriver, ACardThatCannotStartLeavesTheOthersMeasured) {
  const std::string measure = "probe --measure --memory 4M --seconds 0.01 --json";
  const Ran ran = run_with_it(measure);
  EXPECT_EQ(ran.status, 3);
  EXPECT_NE(ran.object().at("devices").at(0).at("measurements"), nullptr);
  EXPECT_THAT(ran.object().at("advice").dump(),
              HasSubstr("failed to start opencl:0: CL_DEVICE_NOT_AVAILABLE"));

  write("crash_at_start", "");
  const json found = run_with_it(measure).object();
  EXPECT_NE(found.at("devices").at(0).at("measurements"), nullptr);
  EXPECT_THAT(found.at("advice").dump(), HasSubstr("a driver crashes"));
}

TEST_F(FakeDriver, ItsNamesStayText) {
  report_text(CL_DEVICE_NAME, "<script>alert(1)</script>\x1b[2J\xff");
  const Ran ran = run_with_it("probe --report page.html");
  EXPECT_THAT(ran.out, HasSubstr("<script>alert(1)</script> [2J"));
  EXPECT_THAT(text_of("page.html"), HasSubstr("&#60;script&#62;alert(1)"));
  EXPECT_THAT(text_of("page.html"), Not(HasSubstr("<script")));
  EXPECT_THAT(its_inventory().at("name").dump(), HasSubstr("<script>"));
}

}  // namespace
}  // namespace headrace::testing
