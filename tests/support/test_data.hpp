// Public test data, which is not part of the repository. See docs/development.md.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <gtest/gtest.h>

namespace headrace::testing {

// Empty where HEADRACE_TEST_DATA is not set.
inline std::filesystem::path test_data() {
  const char* folder = std::getenv("HEADRACE_TEST_DATA");
  return folder != nullptr ? folder : "";
}

#define SKIP_WITHOUT_TEST_DATA() \
  if (::headrace::testing::test_data().empty()) GTEST_SKIP() << "HEADRACE_TEST_DATA is not set"

using ManifestRow = std::map<std::string, std::string>;

// The rows of a folder's table, each by column name.
inline std::vector<ManifestRow> read_manifest(const std::filesystem::path& folder,
                                              const char* table = "MANIFEST.tsv") {
  std::ifstream file(folder / table);
  std::vector<std::string> names;
  std::vector<ManifestRow> rows;
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    if (names.empty()) {
      for (std::string name; std::getline(fields, name, '\t');) names.push_back(name);
      continue;
    }
    ManifestRow& row = rows.emplace_back();
    for (const std::string& name : names) std::getline(fields, row[name], '\t');
  }
  EXPECT_FALSE(rows.empty()) << "no manifest in " << folder;
  return rows;
}

}  // namespace headrace::testing
