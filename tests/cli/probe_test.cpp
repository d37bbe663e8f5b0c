// `probe`, `plan`, the ceilings in summaries, and the HTML pages.
#include "headrace/probe.hpp"

#include "shell.hpp"

namespace headrace::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Not;

class CliProbe : public Cli {
 protected:
  // As if the CPU had been measured.
  std::string store_cpu(double bandwidth, double latency) const {
    setenv("HEADRACE_CACHE_DIR", path_of("cache").c_str(), 1);
    return store_ceilings(
        {.device = take_inventory({"cpu"}).devices.at(0),
         .rows = {{.topic = ProbeTopic::streaming, .best = bandwidth},
                  {.topic = ProbeTopic::latency, .series = "plain", .x = 1, .best = latency}},
         .array_bytes = 1,
         .are_ceilings = true});
  }

  void expect_page(const std::string& name, const std::vector<std::string>& plots) const {
    const std::string page = text_of(name);
    for (const std::string& title : plots) EXPECT_THAT(page, HasSubstr("<h3>" + title));
    EXPECT_THAT(page, Not(ContainsRegex("<script|src=|href=|url\\(|[ \"ML]-?(nan|inf)[ \"L]")));
    EXPECT_THAT(page, ::testing::EndsWith("</html>\n"));
  }
};

TEST_F(CliProbe, ListsDevicesByTheNamesThatItTakes) {
  const json devices = run("probe --json").object().at("devices");
  EXPECT_EQ(devices.at(0).at("id"), "cpu");
  for (const json& device : devices) {
    const json named =
        run("probe --json --device " + device.at("id").get<std::string>()).object().at("devices");
    ASSERT_EQ(named.size(), 1);
    EXPECT_EQ(named[0].at("name"), device.at("name"));
    EXPECT_GE(named[0].at("compute_units"), 1);
  }
}

TEST_F(CliProbe, CountsTheSameCoresWithBoundThreads) {
  EXPECT_EQ(run("probe --device cpu", "OMP_PROC_BIND=true").out, run("probe --device cpu").out);
}

TEST_F(CliProbe, MeasuresAndPlots) {
  const std::string brief = "probe --measure --device cpu --memory 4M --seconds 0.01";
  EXPECT_THAT(run(brief + " --report cpu.html").out, ContainsRegex("B/s +spread +[0-9]+% +1 GB takes"));
  expect_page("cpu.html", {"Streaming", "Dependent random lookups", "Latency", "Bandwidth against threads",
                           "Updates against", "Roofline", "Launch latency"});
  const json measurements = run(brief + " --json").object().at("devices").at(0).at("measurements");
  EXPECT_EQ(measurements.at("rows").at(0).at("unit"), "B/s");
  EXPECT_EQ(measurements.at("stored_in"), nullptr);
  EXPECT_FALSE(std::filesystem::exists(path_of("cache")));
}

TEST_F(CliProbe, PlansForACardThatIsNotHere) {
  const std::string card = "plan --simds 1 --simd-width 16 --issue-width 5 --wavefront 64 --units ";
  EXPECT_THAT(run(card + "20").out,
              HasSubstr("1,600 processing elements = 20 units x 1 SIMD x 16 lanes x 5"));
  const json plan = run(card + "5 --per-thread 1K --items 2.5e9 --memory 1G --shared 0 --json").object();
  const json expected = {
      {"processing_elements", 400}, {"threads_to_fill", 320},     {"threads_to_hide_latency", 1280},
      {"total_bytes", 2.56e12},     {"items_per_chunk", 1 << 20}, {"chunks", 2385},
      {"occupancy", nullptr}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(plan.at(key), value) << key;

  const std::string limited = card + "5 --unit-wavefronts 24 --unit-registers 65536 --unit-shared 32K ";
  EXPECT_THAT(run(limited + "--shared 16K").out,
              AllOf(HasSubstr("33%: 2 blocks"), HasSubstr("by shared memory")));
  EXPECT_EQ(run(limited + "--shared 33K").status, 1);
}

TEST_F(CliProbe, PlansForACardByItsName) {
  EXPECT_THAT(
      run("plan --card 'HD 5870'").out,
      AllOf(HasSubstr("1,280 threads"), HasSubstr("1,600 stream processors"), HasSubstr("320 stream cores"),
            HasSubstr("20 compute units"), HasSubstr("OpenCL Programming Guide")));
  const json plan = run("plan --card h100sxm --block 128 --registers 33 --per-thread 1M --json").object();
  EXPECT_EQ(plan.at("card").at("name"), "NVIDIA H100 SXM");
  EXPECT_EQ(plan.at("occupancy").at("share"), 0.75);
  EXPECT_EQ(plan.at("items_per_chunk"), 72 * 1024);
  EXPECT_EQ(run("plan --card 5870 --units 10 --json").object().at("processing_elements"), 800);
  EXPECT_EQ(run("plan --card 1080 --shared 64K").status, 1);
  EXPECT_THAT(run("plan --list-cards").out, HasSubstr("Intel Arc B580"));
  expect_failure("plan --card 'Voodoo 2'", 2, "see --list-cards");
  expect_failure("plan --card 4090 --device cpu", 2, "not both");
}

TEST_F(CliProbe, CountsTheBlocksAndGranulesOfADescribedCard) {
  const auto share = [&](const std::string& kernel) {
    const std::string h100 =
        "plan --units 132 --simds 4 --simd-width 32 --wavefront 32 --unit-wavefronts 64 --unit-registers "
        "65536 --unit-shared 228K --json ";
    return run(h100 + kernel).object().at("occupancy").at("share");
  };
  EXPECT_EQ(share("--block 32 --registers 16"), 0.5);
  EXPECT_EQ(share("--block 128 --registers 33"), 0.75);
  EXPECT_EQ(share("--block 32 --registers 16 --unit-blocks 16"), 0.25);
  EXPECT_EQ(share("--block 128 --registers 33 --register-granule 1"), 0.9375);
  EXPECT_THAT(run("plan --units 60 --simds 4 --simd-width 16 --wavefront 64 --unit-wavefronts 40 "
                  "--unit-registers 65536 --registers 25")
                  .out,
              AllOf(HasSubstr("90%"), HasSubstr("as on GCN")));
}

TEST_F(CliProbe, DropsACeilingThatARunExceeds) {
  for (const std::string command : {"solve gallery:poisson2d:30", "multiply a.mtx -x b.txt -o y.txt",
                                    "match -e 6 b.txt", "queens solve 8"}) {
    const std::string file = store_cpu(1e-3, 1e-7);
    EXPECT_EQ(run(command + " --device cpu --json").object().at("traffic").at("ceiling"), nullptr) << command;
    EXPECT_FALSE(std::filesystem::exists(file)) << command;
  }
}

TEST_F(CliProbe, NamesBadArguments) {
  expect_failure("probe --device opencl:4096", 3, "opencl:4096");
  expect_failure("probe --device tpu", 2, "unknown device");
  expect_failure("probe --memory 1G", 2, "go with --measure");
  expect_failure("probe --measure --memory 1K", 2, "4 MiB");
  expect_failure("probe --measure --report nowhere/page.html", 2, "nowhere");
  expect_failure("plan --shared lots", 2, "--shared takes a size");
  expect_failure("plan --units 4", 2, "--simd-width and --wavefront");
  expect_failure("plan --block 3e9", 2, "under 2147483647");
  expect_failure("plan --memory 1G", 2, "--memory needs --per-thread");
  expect_failure("plan --items 5", 2, "needs --per-thread");
  expect_failure("plan --device cpu --per-thread 2M --memory 1M", 2, "one item needs");
  expect_failure("solve a.mtx --device opencl", 3, "no OpenCL back end");
}

TEST_F(CliProbe, SummariesAndPlansUseWhatWasMeasured) {
  const std::string solve = "solve gallery:poisson2d:30 --device cpu";
  EXPECT_THAT(run(solve).out, HasSubstr("probe --measure finds the device's ceiling"));
  const std::string file = store_cpu(5e12, 1e-7);
  EXPECT_THAT(run(solve).out, HasSubstr("% of the measured 5 TB/s"));
  EXPECT_THAT(run("multiply a.mtx -x b.txt -o y.txt --device cpu").out,
              HasSubstr("% of the measured 5 TB/s"));
  EXPECT_THAT(run("plan --device cpu").out,
              AllOf(HasSubstr("not hidden with 16"), HasSubstr("5 TB/s x 100 ns = 500 kB")));
  EXPECT_THAT(run("plan --device cpu --in-flight 1M").out, HasSubstr("latency    hidden by"));

  // Ranks on one host share its memory.
  const json report = run(solve + " --json", HEADRACE_WITH_MPI ? HEADRACE_MPIRUN " 2" : "").object();
  const double bytes = report.at("bytes_per_iteration").get<double>() * report.at("iterations").get<double>();
  EXPECT_DOUBLE_EQ(report.at("traffic").at("share_of_ceiling"),
                   bytes / report.at("seconds").at("solve").get<double>() / 5e12);

  std::ofstream(file) << "headrace-ceilings 1\nbandwidth 0\n";
  EXPECT_EQ(run(solve + " --json").object().at("traffic").at("ceiling"), nullptr);
}

TEST_F(CliProbe, ReportsASolve) {
  const auto sparsity = [&](const std::string& launcher) {
    EXPECT_EQ(run("solve gallery:poisson2d:60 --device cpu --precond amg --report amg.html", launcher).status,
              0);
    expect_page("amg.html", {"Convergence", "Sparsity", "Multigrid levels", "Where the time went"});
    const std::string page = text_of("amg.html");
    EXPECT_THAT(page, HasSubstr(">3,600 rows<"));
    const std::size_t start = page.find("<h3>Sparsity");
    return page.substr(start, page.find("</figure>", start) - start);
  };
  const std::string alone = sparsity("");
  EXPECT_THAT(alone, AllOf(HasSubstr("M127 127h1"), Not(HasSubstr("M127 0h1"))));
  if (HEADRACE_WITH_MPI) {
    EXPECT_EQ(sparsity(HEADRACE_MPIRUN " 3"), alone);
  }
}

TEST_F(CliProbe, ReportsASolveThatHasLittleToShow) {
  write("empty.mtx", "%%MatrixMarket matrix coordinate real general\n0 0 0\n");
  write("zero.txt", "0\n0\n");
  for (const std::string arguments :
       {"empty.mtx", "a.mtx -b zero.txt", "a.mtx --max-iter 0", "a.mtx --rtol 0"}) {
    SCOPED_TRACE(arguments);
    std::filesystem::remove(path_of("page.html"));
    EXPECT_LE(run("solve --report page.html " + arguments).status, 1);
    expect_page("page.html", {"Convergence", "Sparsity"});
  }
}

TEST_F(CliProbe, KeepsAFilesNameAsText) {
  write("<img src=x onerror=\"f()\">&.mtx", text_of("a.mtx"));
  EXPECT_EQ(run("solve '<img src=x onerror=\"f()\">&.mtx' --report page.html").status, 0);
  EXPECT_THAT(
      text_of("page.html"),
      AllOf(HasSubstr("&#60;img src=x onerror=&#34;f()&#34;&#62;&#38;.mtx</h1>"), Not(HasSubstr("<img"))));
}

TEST_F(CliProbe, LosesNoFileToAReport) {
  expect_failure("solve a.mtx -b b.txt --report ./b.txt", 2, "would overwrite");
  expect_failure("solve a.mtx -o x.txt --report ./x.txt", 2, "both name");
  expect_failure("solve a.mtx --report -", 2, "give --report a file");
  expect_failure("solve a.mtx --report /dev/stdout", 2, "give --report a file");
  std::filesystem::create_symlink("x.txt", path_of("link.html"));
  expect_failure("solve a.mtx -o x.txt --report link.html", 2, "both name");
  EXPECT_EQ(text_of("b.txt"), "6\n7\n");
}

TEST_F(CliProbe, PrintsItsResultsWhereThePageDoesNotFit) {
  for (const std::string command : {"solve a.mtx", "probe"}) {
    const Ran ran = run(command + " --device cpu --report /dev/full");
    EXPECT_EQ(ran.status, 3);
    EXPECT_THAT(ran.out, HasSubstr("device     cpu"));
    EXPECT_THAT(ran.err, HasSubstr("/dev/full"));
  }
}

}  // namespace
}  // namespace headrace::testing
