#include "io/output.hpp"

#include <algorithm>
#include <filesystem>
#include <new>
#include <vector>

#include "base/tasks.hpp"
#include "io/compressor.hpp"
#include "io/numbers.hpp"
#include "io/output_file.hpp"

namespace headrace::io {

std::string format_extension(const std::string& path) {
  const std::filesystem::path name = lower_case(path);
  return (Compressor::knows(name.extension().native()) ? name.stem() : name).extension();
}

void write_file(const std::string& path, const std::function<void(const Write&)>& produce) try {
  const std::string extension = std::filesystem::path(lower_case(path)).extension();
  OutputFile file(path);
  if (Compressor::knows(extension)) {
    Compressor compressor(file, extension);
    produce([&](std::string_view bytes) { compressor.write(bytes); });
    compressor.finish();
  } else {
    produce([&](std::string_view bytes) { file.write(bytes); });
  }
  file.commit();
} catch (const std::bad_alloc&) {
  throw OutOfMemory(fmt::format("{}: out of host memory", path));
}

// In rounds, so that only a few megabytes of text exist at a time.
void write_text(std::int64_t count, int threads, const Write& write,
                const std::function<void(std::int64_t, std::int64_t, HostArray<char>&)>& format) {
  const Blocks blocks{.size = count, .length = 1 << 14};
  std::vector<HostArray<char>> texts(4 * threads);
  for (std::int64_t first = 0; first < blocks.count(); first += std::ssize(texts)) {
    const std::int64_t round = std::min(std::ssize(texts), blocks.count() - first);
    run_tasks(round, threads, [&](std::int64_t i, int /*worker*/) {
      format(blocks.begin(first + i), blocks.end(first + i), texts[i]);
    });
    for (std::int64_t i = 0; i < round; ++i) write({texts[i].data(), texts[i].size()});
  }
}

}  // namespace headrace::io
