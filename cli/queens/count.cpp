// `headrace queens count`.
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "../overwriting.hpp"
#include "../report/facts.hpp"
#include "../start.hpp"
#include "arguments.hpp"
#include "io/output_file.hpp"
#include "io/streamed_input.hpp"

namespace headrace::cli {
namespace {

constexpr std::int64_t longest_checkpoint = 1 << 16;

void keep_checkpoint(const std::string& path, queens::CountOptions& options) {
  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(path, ignored);
  if (path == "-" || (exists(status) && !is_regular_file(status)))
    throw InputError(fmt::format("{}: a checkpoint must be a regular file", path));
  // A longer file is no checkpoint, which its start shows.
  if (exists(status)) options.resume = io::StreamedInput(path).read(longest_checkpoint);
  options.save = [path](std::string_view text) {
    io::OutputFile file(path);
    file.write(text);
    file.commit();
  };
}

std::string format_time_left(double seconds) {
  constexpr double minute = 60;
  constexpr double hour = 60 * minute;
  constexpr double day = 24 * hour;
  return seconds < 2 * minute ? fmt::format("about {:.0f} s left", seconds)
         : seconds < 2 * hour ? fmt::format("about {:.0f} minutes left", seconds / minute)
         : seconds < 2 * day  ? fmt::format("about {:.0f} hours left", seconds / hour)
                              : fmt::format("about {:.0f} days left", seconds / day);
}

queens::CountResult count(const CommonArguments& common, const QueensArguments& arguments,
                          const queens::Puzzle& puzzle) {
  ProgressBar bar("counting", common.quiet);
  queens::CountOptions options = {.device = common.device, .threads = common.threads};
  options.progress = [&](const queens::CountProgress& progress) {
    bar.update(progress.fraction, progress.seconds_left ? format_time_left(*progress.seconds_left) : "");
  };
  if (arguments.checkpoint) keep_checkpoint(*arguments.checkpoint, options);
  try {
    return queens::count(puzzle, options);
  } catch (const queens::BadCheckpoint& error) {
    throw InputError(fmt::format("{}: {}", arguments.checkpoint.value_or(""), error.what()));
  }
}

}  // namespace

ExitStatus run_queens_count(const CommonArguments& common, const QueensArguments& arguments) {
  refuse_overwriting("-", {arguments.given, arguments.checkpoint});
  if (arguments.checkpoint) refuse_overwriting(*arguments.checkpoint, {arguments.given});
  const queens::Puzzle puzzle = puzzle_for(arguments);
  const queens::CountResult result = count(common, arguments, puzzle);
  count_start(result.start_seconds);
  note_start(common, result.notes);
  std::vector<std::string> ids;
  Facts facts;
  for (const DeviceInfo& device : result.devices) {
    ids.push_back(device.id);
    facts.push_back({"device", fmt::format("{} ({})", device.id, device.name)});
  }
  if (common.json) {
    print_json(with_start({{"status", "counted"},
                           {"n", puzzle.size},
                           {"count", result.solutions},
                           {"resumed_count", result.resumed_solutions},
                           {"devices", ids},
                           {"seconds", {{"search", result.search_seconds}}}}));
  } else {
    print_result(fmt::format("{}\n", result.solutions));
  }
  const double rate =
      static_cast<double>(result.solutions - result.resumed_solutions) / result.search_seconds;
  facts.push_back({"time", fmt::format("{} to start, {} to count", format_seconds(result.start_seconds),
                                       format_seconds(result.search_seconds))});
  facts.push_back({"rate", format_quantity(rate, "solutions/s")});
  if (arguments.shows_summary) print_summary(to_text(facts), true);
  return success;
}

}  // namespace headrace::cli
