// Runs `headrace match` beside a file of rules and one of text.
#pragma once

#include "cli/shell.hpp"

namespace headrace::testing {

class MatchCli : public Cli {
 protected:
  MatchCli() {
    write("rules.txt", "an\n\n^b\nzebra\n");
    write("text.txt", "apple\nbanana\r\n\nbean");
  }

  void expect_output(const std::string& arguments, const std::string& output, int status = 0) const {
    const Ran ran = run("match " + arguments);
    EXPECT_EQ(ran.out, output) << arguments;
    EXPECT_EQ(ran.status, status) << arguments << ran.err;
  }
};

}  // namespace headrace::testing
