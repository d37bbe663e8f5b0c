// `headrace queens check`.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "../console.hpp"
#include "../overwriting.hpp"
#include "arguments.hpp"
#include "base/tasks.hpp"
#include "base/threads.hpp"
#include "board_input.hpp"

namespace headrace::cli {
namespace {

constexpr std::int64_t values_per_check = 1 << 22;

ExitStatus report_clash(const CommonArguments& common, std::int64_t board, const std::string& place,
                        const queens::Clash& clash) {
  const std::string message = fmt::format("{}: {}", place, clash.message);
  if (common.json) {
    print_json({{"status", "clash"},
                {"board", board},
                {"row", clash.row},
                {"other_row", clash.other_row ? Json(*clash.other_row) : Json()},
                {"message", message}});
  } else {
    print_result(message + '\n');
  }
  return answer_is_no;
}

}  // namespace

ExitStatus run_queens_check(const CommonArguments& common, const QueensArguments& arguments) {
  // It runs on the CPU, but a device that is named and missing is an error here too.
  if (common.device != "auto") take_inventory({common.device});
  refuse_overwriting("-", {arguments.boards_to_check});
  BoardInput reader(arguments.boards_to_check, values_per_check, io::BoardKind::answers, common,
                    arguments.counts_from_one);
  ProgressBar progress("checking", common.quiet);
  std::int64_t boards = 0;
  for (queens::Starts run; !(run = reader.next_run()).columns.empty();
       progress.update(reader.fraction_read())) {
    const auto clash_of = [&](std::int64_t i) {
      return queens::check(run.columns.subspan(i * run.size, run.size));
    };
    std::vector<char> has_clash(run.columns.size() / run.size);
    run_tasks(std::ssize(has_clash), resolve_threads(common.threads),
              [&](std::int64_t i, int /*worker*/) { has_clash[i] = clash_of(i) ? 1 : 0; });
    for (std::int64_t i = 0; i < std::ssize(has_clash); ++i, ++boards) {
      if (const auto clash = has_clash[i] != 0 ? clash_of(i) : std::nullopt) {
        progress.hide();
        return report_clash(common, reader.number_of(i), reader.place_of(i), *clash);
      }
    }
  }
  progress.hide();

  const std::int64_t skipped = reader.skipped_answers();
  if (boards + skipped == 0)
    throw InputError(io::input_name(arguments.boards_to_check) + ": it holds no board");
  if (common.json) {
    print_json({{"status", "valid"}, {"valid", boards}, {"skipped", skipped}});
  } else {
    print_result(fmt::format(
        "{} valid board{}{}\n", format_count(boards), boards == 1 ? "" : "s",
        skipped == 0 ? "" : fmt::format(", and {} 'none' or 'not found'", format_count(skipped))));
  }
  return success;
}

}  // namespace headrace::cli
