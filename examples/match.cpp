// Sorts log messages by a few rules.
#include <cstdio>
#include <exception>
#include <string>
#include <vector>

#include <headrace/match.hpp>

int main() try {
  const std::vector<std::string> patterns = {"timed? ?out", R"(\b5\d\d\b)", "^GET /admin"};
  const headrace::RuleSet rules = headrace::RuleSet::compile(patterns, {.ignore_case = true});

  std::string bytes;
  std::vector<std::int64_t> offsets = {0};
  for (const char* message : {"GET /index 200", "GET /admin/users 504 Gateway Timeout"})
    offsets.push_back(std::ssize(bytes += message));

  const headrace::Matches matches = headrace::Matcher(headrace::Context(), rules).scan(bytes, offsets);
  for (std::size_t record = 0; record + 1 < offsets.size(); ++record) {
    std::printf("message %zu:", record);
    for (auto i = matches.offsets[record]; i < matches.offsets[record + 1]; ++i)
      std::printf(" %d", matches.rules[i]);
    std::printf("\n");
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
