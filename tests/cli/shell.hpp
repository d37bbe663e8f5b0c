// The fixture that runs the command as a user's shell does, in a folder of its own.
#pragma once

#include <fstream>
#include <iterator>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <sys/wait.h>

#include "headrace/io.hpp"
#include "support/scratch_folder.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {

using nlohmann::json;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

struct Ran {
  int status;
  std::string out;
  std::string err;

  json object() const { return json::parse(out); }
};

class Cli : public ::testing::Test {
 protected:
  Cli() {
    write("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n2 2 3\n1 1 4\n2 1 1\n2 2 3\n");
    write("b.txt", "6\n7\n");
  }

  std::filesystem::path path_of(const std::string& name) const { return folder_.path() / name; }

  void write(const std::string& name, const std::string& text) const { std::ofstream(path_of(name)) << text; }

  std::string text_of(const std::string& name) const {
    std::ifstream file(path_of(name));
    return {std::istreambuf_iterator<char>(file), {}};
  }

  // A complex value is two of `expected`.
  void expect_vectors(const std::string& name, const std::vector<double>& expected) const {
    EXPECT_THAT(read_vectors(path_of(name), {.allow_complex = true}).values,
                Pointwise(DoubleNear(1e-12), expected));
  }

  // Both are shell text, and may name $DATA.
  Ran run(const std::string& arguments, const std::string& launcher = "") const {
    setenv("FOLDER", folder_.path().c_str(), 1);
    setenv("HEADRACE_CACHE_DIR", path_of("cache").c_str(), 1);
    setenv("PROGRAM", HEADRACE_PROGRAM, 1);
    setenv("DATA", std::filesystem::absolute(test_data() / ".").c_str(), 1);
    const std::string command =
        R"(cd "$FOLDER" && )" + launcher + R"( "$PROGRAM" </dev/null >out 2>err )" + arguments;
    const int status =
        std::system(command.c_str());  // NOLINT(bugprone-command-processor): the tests' own text
    return {WEXITSTATUS(status), text_of("out"), text_of("err")};
  }

  void expect_failure(const std::string& arguments, int status, const std::string& cause) const {
    const Ran ran = run(arguments);
    EXPECT_EQ(ran.status, status) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(cause)) << arguments;
    EXPECT_EQ(ran.out, "") << arguments;
  }

 private:
  ScratchFolder folder_;
};

}  // namespace headrace::testing
