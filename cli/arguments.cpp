// The one file that includes CLI11, which is slow to compile.
#include "arguments.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "console.hpp"
#include "headrace/error.hpp"
#include "headrace/gallery.hpp"
#include "headrace/version.hpp"

namespace headrace::cli {
namespace {

// An option whose value is one of an enumeration's names. The first is the default.
template <class Choice>
void add_choice(CLI::App& command, const std::string& flag, Choice& target,
                const std::vector<Choice>& choices, const std::string& help) {
  std::vector<std::string> names(choices.size());
  std::ranges::transform(choices, names.begin(),
                         [](Choice choice) { return std::string(to_string(choice)); });
  const auto assign = [=, &target](const std::string& text) {
    const auto name = std::ranges::find(names, CLI::detail::to_lower(text));
    if (name == names.end()) {
      throw InputError(fmt::format("{} takes one of {}; got '{}'", flag, fmt::join(names, ", "), text));
    }
    target = choices[name - names.begin()];
  };
  command.add_option_function<std::string>(flag, assign, fmt::format("{} (default: {})", help, names[0]))
      ->type_name(fmt::format("{}", fmt::join(names, "|")));
}

// An option whose value is a decimal number from `least` up. CLI11 would read 010 as eight and '' as zero.
template <class Number, class Target>
void add_number(CLI::App& command, const std::string& flag, Target& target, Number least,
                const std::string& help) {
  const auto assign = [=, &target](const std::string& text) {
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    const bool is_valid = error == std::errc() && end == text.data() + text.size() && value >= least &&
                          value < static_cast<double>(std::numeric_limits<Number>::max());
    if (!is_valid || static_cast<Number>(value) != value) {
      throw InputError(fmt::format("{} takes a {}number, {} or more; got '{}'", flag,
                                   std::is_integral_v<Number> ? "whole " : "", least, text));
    }
    target = static_cast<Number>(value);
  };
  command.add_option_function<std::string>(flag, assign, help)
      ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

void add_file(CLI::App& command, const std::string& flag, std::optional<std::string>& target,
              const std::string& help) {
  command.add_option_function<std::string>(
             flag, [&target](const std::string& path) { target = path; }, help)
      ->type_name("FILE");
}

void add_common(CLI::App& command, CommonArguments& common) {
  command.add_option("--device", common.device, "Where to run (default: auto, the faster for the job)")
      ->type_name("auto|cpu|cuda[:N,...]");
  add_number(command, "--threads", common.threads, 0, "CPU threads (default: all)");
  command.add_flag_callback(
      "--json", [&common] { common.json = true; }, "Print one JSON object and nothing else");
  command.add_flag_callback("--quiet", [&common] { common.quiet = true; }, "No progress bar and no warnings");
  command.set_version_flag("--version", fmt::format("headrace {}", version()), "Print the version and exit");
}

CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& purpose, std::string& matrix,
                      const std::string& examples, const std::string& matrix_name = "MATRIX") {
  CLI::App& command = *app.add_subcommand(name, purpose);
  command.add_option(matrix_name, matrix, "A matrix file, compressed or not; - ; or gallery:NAME:SIDE")
      ->required()
      ->type_name("");
  command.footer(fmt::format(
      "A matrix file is Matrix Market, Harwell-Boeing, Rutherford-Boeing, PETSc binary, .npz, .npy,\n"
      "or a .tar.gz of the SuiteSparse collection.\n\nThe gallery has {}.\n\nExamples:\n{}",
      fmt::join(gallery_names(), ", "), examples));
  return command;
}

void add_layout(CLI::App& command, MatrixOptions& options) {
  add_choice(command, "--layout", options.layout,
             {Layout::automatic, Layout::csr, Layout::ellr_t, Layout::packed}, "How the matrix is stored");
}

std::function<ExitStatus()> printing(const std::string& text) {
  return [text] {
    print_result(text);
    return success;
  };
}

CLI::App& add_solve(CLI::App& app, SolveArguments& arguments, CommonArguments& common) {
  CLI::App& command = add_command(app, "solve", "Solve A x = b", arguments.matrix,
                                  "  headrace solve matrix.mtx.gz -b rhs.mtx -o x.mtx\n"
                                  "  headrace solve stiffness.npz -b loads.npy --coords nodes.csv\n"
                                  "  headrace solve system.rua -b system.rua\n"
                                  "  headrace solve gallery:poisson3d:100 --rtol 1e-10 --json\n"
                                  "  headrace solve gallery:poisson3d:400 --device cuda:0,1,2,3\n"
                                  "  mpirun -n 8 headrace solve mesh.mtx --partition metis -o x.npy");
  SolveOptions& options = arguments.solve_options;
  add_file(command, "-b", arguments.b,
           "Right-hand sides, one a column (default: A times a fixed random vector)");
  add_file(command, "-o,--output", arguments.output, "Where to write x: .mtx, .npy, .csv, plain text, or -");
  add_file(command, "--x0", arguments.guess, "Where to start (default: zero)");
  add_number(command, "--rtol", options.rtol, 0.0, "Tolerance on |b - A x| / |b| (default: 1e-8)");
  add_number(command, "--atol", options.atol, 0.0, "Tolerance on |b - A x| (default: 0)");
  add_number(command, "--max-iter", options.max_iterations, std::int64_t{0},
             "Iteration limit (default: 200000)");
  add_choice(
      command, "--method", arguments.solver_options.method,
      {Method::automatic, Method::cg, Method::pipelined_cg, Method::minres, Method::gmres, Method::bicgstab},
      "The iteration");
  add_choice(command, "--precond", arguments.solver_options.precond,
             {Preconditioner::automatic, Preconditioner::none, Preconditioner::jacobi, Preconditioner::amg,
              Preconditioner::cholesky, Preconditioner::lu},
             "The preconditioner");
  add_number(command, "--block-size", arguments.solver_options.block_size, 1,
             "Unknowns of a mesh node (default: detected)");
  add_file(command, "--coords", arguments.coordinates,
           "A point for each node, one a row, for elasticity's rigid-body modes");
  add_layout(command, arguments.matrix_options);
  add_choice(command, "--partition", arguments.matrix_options.partition, {Partition::rows, Partition::metis},
             "Which rows each device or rank works on");
  add_choice(command, "--transport", common.transport,
             {Transport::automatic, Transport::peer, Transport::nccl, Transport::mpi, Transport::staged},
             "How their halos and sums travel");
  add_choice(command, "--stop", options.stop, {StopRule::both, StopRule::residual},
             "Whether rtol must also hold with each row divided by its diagonal");
  add_number(command, "--repeat", arguments.repeat, 1,
             "Upload, set up and solve N times, and report the fastest");
  return command;
}

CLI::App& add_multiply(CLI::App& app, MultiplyArguments& arguments) {
  CLI::App& command = add_command(app, "multiply", "Compute y = A x", arguments.matrix,
                                  "  headrace multiply matrix.npz -x x.npy -o y.npy\n"
                                  "  seq 100 | headrace multiply gallery:poisson2d:10 -x -");
  command.add_option("-x", arguments.x, "The vectors, one a column")->required()->type_name("FILE");
  command.add_option("-o,--output", arguments.output, "Where to write y (default: -, standard output)")
      ->type_name("FILE");
  add_layout(command, arguments.matrix_options);
  return command;
}

CLI::App& add_convert(CLI::App& app, ConvertArguments& arguments) {
  CLI::App& command = add_command(app, "convert", "Write a matrix as Matrix Market or .npz", arguments.input,
                                  "  headrace convert bcsstk17.tar.gz bcsstk17.npz\n"
                                  "  headrace convert gallery:poisson3d:50 poisson.mtx.gz\n"
                                  "  headrace convert system.rua b.mtx --vectors",
                                  "IN");
  command
      .add_option("OUT", arguments.output,
                  "A .mtx or .npz file, or -; a further .gz, .xz, .bz2 or .zst compresses")
      ->required()
      ->type_name("");
  command.add_flag_callback(
      "--vectors", [&arguments] { arguments.vectors = true; },
      "Convert vectors instead, as solve's -b reads and -o writes them");
  return command;
}

}  // namespace

std::function<ExitStatus()> parse_command(const Launch& launch, int argc, const char* const* argv) {
  CLI::App app("Solves large sparse linear systems, on a GPU or the CPU.", "headrace");
  app.footer(
      "Examples:\n"
      "  headrace solve matrix.mtx.gz -b rhs.mtx -o x.mtx\n"
      "  headrace info gallery:elasticity3d:20\n"
      "  headrace solve --help\n\n"
      "Exit status: 0 success, 1 not converged, 2 bad arguments or input, 3 no such device, memory or disk.");
  app.require_subcommand(0, 1);
  CommonArguments common;
  SolveArguments solve_arguments;
  MultiplyArguments multiply_arguments;
  InfoArguments info_arguments;
  ConvertArguments convert_arguments;
  CLI::App& solve = add_solve(app, solve_arguments, common);
  CLI::App& multiply = add_multiply(app, multiply_arguments);
  CLI::App& info =
      add_command(app, "info", "Describe a matrix", info_arguments.matrix, "  headrace info matrix.mtx.gz");
  CLI::App& convert = add_convert(app, convert_arguments);
  for (CLI::App* command : {&app, &solve, &multiply, &info, &convert}) add_common(*command, common);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::CallForVersion& version_line) {
    return printing(std::string(version_line.what()) + '\n');
  } catch (const CLI::ParseError& error) {
    throw InputError(fmt::format("{}; see --help", error.what()));
  }
  if (solve) return [=, &launch] { return run_solve(launch, common, solve_arguments); };
  // The other commands leave nothing for further ranks to do.
  if ((multiply || info || convert) && !launch.is_first()) return printing("");
  if (multiply) return [=] { return run_multiply(common, multiply_arguments); };
  if (info) return [=] { return run_info(common, info_arguments); };
  if (convert) return [=] { return run_convert(common, convert_arguments); };
  throw InputError("name a command: solve, multiply, info or convert; see --help");
}

}  // namespace headrace::cli
