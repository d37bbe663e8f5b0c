// Every way through the matcher, and RE2 as their judge.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "headrace/match.hpp"
#include "match/rule_set_data.hpp"
#include "support/devices.hpp"

namespace headrace::testing {

using Strings = std::vector<std::string>;
// Each record's rules.
using Answers = std::vector<std::vector<int>>;

// For each record and each rule that matches it, the bounds of its spans.
using Places = std::map<std::pair<std::int64_t, int>, std::vector<std::int64_t>>;

struct Packed {
  explicit Packed(const Strings& records);
  std::string bytes;
  std::vector<std::int64_t> offsets = {0};
};

Answers answers_of(const Matches& matches);
Answers scan(Matcher& matcher, const Strings& records);
// Appends the batch's lines, and checks that it is consistent.
void collect(const LineBatch& batch, Answers& answers);

std::string read_file(const std::string& path);
Strings lines_of(std::string_view text);
std::string repeated(std::string_view text, int times);

// The parameter is a device, and then perhaps how its scanner is bent: "staged" is the GPU's pipeline on any
// device, and "cramped" is that with such small limits that ordinary records take the ways of huge ones.
class InEachWay : public ::testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { require_device(GetParam().substr(0, GetParam().find('_')), context_); }

  bool is_cramped() const { return GetParam().ends_with("cramped"); }
  Answers answers(match::RuleSetData rules, const Strings& records, const MatcherOptions& options = {}) const;
  Answers answers_for_lines(match::RuleSetData rules, std::string_view text) const;

  Places places(match::RuleSetData rules, const Strings& records,
                const MatcherOptions& options = {.locate = Locate::all}) const;

  // On which patterns are valid, on every pair, and on every match and group.
  void expect_as_re2(const Strings& patterns, const Strings& records, RuleOptions options = {}) const;

 private:
  std::unique_ptr<Context> context_;
};

#define RUN_IN_EACH_WAY(Suite)                                                                            \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                                       \
                           ::testing::Values("cpu", "cpu_staged", "cpu_cramped", "cuda", "cuda_cramped"), \
                           [](const auto& way) { return way.param; })

}  // namespace headrace::testing
