// libFuzzer's way in. The last argument is the corpus, a folder named after its parser.
#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>

#include "fuzz/parsers.hpp"

namespace {

const headrace::testing::Parser* parser = nullptr;

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-non-const-parameter): libFuzzer's declarations
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  using namespace headrace::testing;
  const std::filesystem::path last = (*argv)[*argc - 1];
  // One input in that folder is run alone.
  const std::filesystem::path corpus = is_directory(last) ? last : last.parent_path();
  const auto found = std::ranges::find(parsers(), corpus.filename().string(), &Parser::name);
  if (found == parsers().end()) throw std::invalid_argument("no parser has the name of " + corpus.string());
  parser = &*found;
  for (int number = 0; const std::string& sample : parser->samples())
    std::ofstream(corpus / ("sample-" + std::to_string(++number))) << sample;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parser->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
// NOLINTEND(readability-identifier-naming,readability-non-const-parameter)
