// `headrace queens solve`: boards or starts in, and each answer out as soon as it is known.
#include <csignal>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

#include "../overwriting.hpp"
#include "../report/facts.hpp"
#include "../report/traffic.hpp"
#include "../start.hpp"
#include "arguments.hpp"
#include "board_input.hpp"

namespace headrace::cli {
namespace {

using queens::Answer;

// Two columns a square fit a terminal's line, and more boards would scroll away.
constexpr std::int32_t largest_drawn_size = 40;
constexpr std::int64_t most_drawn_boards = 4;
// Of starts that are read at a time: enough to fill a GPU.
constexpr std::int64_t most_run_values = 1 << 23;

std::string drawing_of(std::span<const std::int32_t> board) {
  std::string text = "\n";
  for (const std::int32_t queen : board) {
    for (std::int32_t column = 0; column < std::ssize(board); ++column) text += column == queen ? " Q" : " .";
    text += '\n';
  }
  return text;
}

// Ends the writing of a file that would be empty, so that an earlier one stays.
struct NoBoard : std::exception {};

class SolveRun {
 public:
  SolveRun(const CommonArguments& common, const QueensArguments& arguments)
      : common_(common),
        arguments_(arguments),
        options_{.device = common.device,
                 .threads = common.threads,
                 .boards = arguments.boards.value_or(1),
                 .seed = arguments.seed,
                 .memory = arguments.memory},
        lists_in_json_(common.json && arguments.output == "-") {}

  ExitStatus run() {
    if (lists_in_json_) {
      search([&](const queens::Batch& batch) { add_to_json(batch); });
    } else {
      try {
        io::write_boards(arguments_.output, common_.threads, [&](const queens::Receive& write) {
          search(write);
          if (summary_.solved == 0 && !arguments_.starts) throw NoBoard();
        });
      } catch (const NoBoard&) {  // NOLINT(bugprone-empty-catch): the report says so
      }
    }
    report();
    return summary_.answer == Answer::solved ? success : answer_is_no;
  }

 private:
  void search(const queens::Receive& write) {
    const bool is_on_terminal = !common_.json && isatty(STDOUT_FILENO) != 0;
    ProgressBar bar("searching", common_.quiet);
    const auto receive = [&](const queens::Batch& batch) {
      if (is_on_terminal) bar.hide();
      write(batch);
      size_ = batch.size;
      queens_ += static_cast<double>(batch.columns.size());
      for (std::size_t i = 0; i < batch.answers.size() && boards_seen_++ < most_drawn_boards; ++i) {
        if (is_on_terminal && batch.size <= largest_drawn_size && batch.answers[i] == Answer::solved)
          drawings_ += drawing_of(batch.board(i));
      }
    };
    if (arguments_.starts) return complete(*arguments_.starts, receive, bar);
    const queens::Puzzle puzzle = puzzle_for(arguments_);
    size_ = puzzle.size;
    options_.progress = [&](double boards) { bar.update(boards / static_cast<double>(options_.boards)); };
    summary_ = queens::solve(puzzle, receive, options_);
  }

  void complete(const std::string& path, const queens::Receive& receive, ProgressBar& bar) {
    // A start takes the search six times its own bytes, and its text's array may be twice too large.
    const std::int64_t run_values = options_.memory == 0
                                        ? most_run_values
                                        : std::clamp<std::int64_t>(options_.memory / 64, 1, most_run_values);
    BoardInput reader(path, run_values, io::BoardKind::starts, common_, arguments_.counts_from_one);
    std::int64_t before_run = 0;
    std::int64_t read = 0;
    const auto next_run = [&] {
      const queens::Starts run = reader.next_run();
      if (run.columns.empty()) return run;
      if (arguments_.size.value_or(run.size) != run.size)
        throw InputError(
            fmt::format("{}: the start has {} rows, which is not the N given", reader.place_of(0), run.size));
      before_run = std::exchange(read, read + std::ssize(run.columns) / run.size);
      return run;
    };
    options_.progress = [&](double boards) {
      bar.update(reader.fraction_read() * boards / static_cast<double>(read),
                 format_count(static_cast<std::int64_t>(boards)) + " answered");
    };
    try {
      summary_ = (arguments_.repair ? queens::repair : queens::complete)(next_run, receive, options_);
    } catch (const queens::BadStart& error) {
      throw InputError(fmt::format("{}: {}; --repair mends such a board",
                                   reader.place_of(error.index() - before_run), error.cause()));
    }
    if (read == 0) throw InputError(io::input_name(path) + ": it holds no start");
  }

  void add_to_json(const queens::Batch& batch) {
    for (std::size_t i = 0; i < batch.answers.size(); ++i) {
      const std::span<const std::int32_t> board = batch.board(i);
      listed_.push_back(batch.answers[i] == Answer::solved ? Json(std::vector(board.begin(), board.end()))
                                                           : Json(queens::to_string(batch.answers[i])));
    }
  }

  std::string shortfall() const {
    if (summary_.answer == Answer::solved) return "";
    if (arguments_.starts)
      return fmt::format("{} solved, {} with no solution, {} not found", format_count(summary_.solved),
                         format_count(summary_.none), format_count(summary_.not_found));
    const std::string found = format_count(summary_.solved);
    const std::string wanted = format_count(options_.boards);
    if (summary_.answer == Answer::none) {
      return summary_.solved == 0 ? "no solution"
                                  : fmt::format("only {} of the {} different boards asked for exist{}", found,
                                                wanted, summary_.solved == 1 ? "s" : "");
    }
    return (summary_.solved == 0
                ? "not found"
                : fmt::format("{} of {} different boards found, and the rest not found", found, wanted)) +
           ": the search reached its limit, which proves nothing; another --seed may do better";
  }

  void report() {
    const std::string message = shortfall();
    // No GPU makes boards faster than its bus takes them.
    const Ceilings ceilings = ceilings_of(summary_.device);
    Traffic traffic = {sizeof(std::int32_t) * queens_, summary_.search_seconds,
                       summary_.device.is_gpu ? ceilings.download : ceilings.bandwidth};
    drop_exceeded_ceiling(traffic, static_cast<double>(summary_.memory_bytes), summary_.device);
    count_start(summary_.start_seconds);
    note_start(common_, summary_.notes);
    if (common_.json) {
      Json object = {{"status", queens::to_string(summary_.answer)},
                     {"message", message},
                     {"n", size_},
                     {"solved", summary_.solved},
                     {"none", summary_.none},
                     {"not_found", summary_.not_found},
                     {"seed", options_.seed},
                     {"device", summary_.device.id},
                     {"memory_bytes", summary_.memory_bytes},
                     {"seconds", {{"search", summary_.search_seconds}}},
                     {"traffic", traffic_json(traffic)}};
      if (lists_in_json_) object["boards"] = std::move(listed_);
      print_json(with_start(std::move(object)));
    } else {
      if (boards_seen_ <= most_drawn_boards) print_result(drawings_);
      if (!message.empty()) print_message(message);
    }
    if (!arguments_.shows_summary) return;
    print_summary(
        to_text({{"boards", fmt::format("{} in {}, after {} to start", format_count(summary_.solved),
                                        format_seconds(summary_.search_seconds),
                                        format_seconds(summary_.start_seconds))},
                 {"device", fmt::format("{} ({})", summary_.device.id, summary_.device.name)},
                 {"memory", format_binary(static_cast<double>(summary_.memory_bytes))},
                 {"rate", format_quantity(queens_ / summary_.search_seconds, "queens/s")},
                 {"traffic", traffic_text(traffic)}}),
        true);
  }

  const CommonArguments& common_;
  const QueensArguments& arguments_;
  queens::SolveOptions options_;
  bool lists_in_json_;
  queens::SolveSummary summary_;
  // Of the last board.
  std::int32_t size_ = 0;
  double queens_ = 0;
  std::int64_t boards_seen_ = 0;
  std::string drawings_;
  Json listed_ = Json::array();
};

}  // namespace

ExitStatus run_queens_solve(const CommonArguments& common, const QueensArguments& typed) {
  QueensArguments arguments = typed;
  if (typed.repair && typed.repair->empty()) {
    arguments.starts = typed.starts.value_or("-");
  } else if (typed.repair) {
    if (typed.starts) throw InputError("name the boards' file after --repair or after --starts, not both");
    arguments.starts = typed.repair;
  }
  if (arguments.starts && (arguments.given || arguments.boards)) {
    throw InputError(
        fmt::format("{} gives one answer for each start, so it goes with neither --given nor --boards",
                    arguments.repair ? "--repair" : "--starts"));
  }
  if (arguments.counts_from_one && !arguments.starts)
    throw InputError("--from-one says how to read --starts or --repair");
  // Nothing is left to clean up there, so a reader that has had enough ends it quietly.
  if (arguments.output == "-") std::signal(SIGPIPE, SIG_DFL);
  for (const std::string& output : {arguments.output, std::string("-")})
    refuse_overwriting(output, {arguments.given, arguments.starts});
  return SolveRun(common, arguments).run();
}

}  // namespace headrace::cli
