#include "account.hpp"

#include <fmt/format.h>

#include "start.hpp"
#include "system_mesh.hpp"

namespace headrace::cli {
namespace {

std::string table_text(const std::vector<TableRow>& table) {
  std::vector<std::size_t> widths(table.empty() ? 0 : table.front().size());
  for (const TableRow& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const TableRow& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:>{}}", row[i], widths[i] + (i > 0 ? 3 : 0));
    text += '\n';
  }
  return table.empty() ? "" : text + '\n';
}

bool write_page(const Account& account, const std::string& path) {
  Page page(account.title);
  Facts facts = account.facts;
  if (!account.message.empty()) facts.push_back({"message", account.message});
  for (const std::string& warning : account.warnings) facts.push_back({"warning", warning});
  page.facts(facts);
  page.figures(account.figures);
  if (!account.table.empty())
    page.table("As a table", account.table.front(), {account.table.begin() + 1, account.table.end()});
  return page.try_to_write(path);
}

}  // namespace

void check_targets(const Job& job, const Targets& targets, const Inputs& inputs, const MeshArguments& mesh) {
  if (targets.output) check_answer_path(job, *targets.output, mesh, inputs);
  if (targets.report) check_page_target(*targets.report, targets.output, inputs);
}

Figure convergence_figure(std::string caption, std::vector<Point> points, std::optional<double> rtol) {
  constexpr std::size_t most_points = 600;
  const double last = points.empty() ? 1 : std::max(1.0, points.back().x);
  const std::size_t step = 1 + points.size() / most_points;
  std::size_t left = points.size();
  std::erase_if(points, [&](const Point& /*point*/) { return --left % step != 0; });
  std::vector<Curve> curves = {{"residual", std::move(points)}};
  if (rtol) curves.push_back({"rtol", {{0, *rtol}, {last, *rtol}}, true});
  return {"Convergence", std::move(caption), plot_convergence(std::move(curves))};
}

ExitStatus show(Account account, Job& job, double upload_seconds, const CommonArguments& common,
                const Targets& targets) {
  const Context& context = job.context(0);
  account.facts.push_back({"device", describe_device(context)});
  account.facts.push_back(
      {"time", fmt::format("read {}, upload {}, solve {}", format_seconds(job.read_seconds()),
                           format_seconds(upload_seconds), format_seconds(account.seconds))});
  const bool lacks_page = targets.report && !write_page(account, *targets.report);
  const bool is_output_taken = targets.output == "-";
  if (common.json) {
    Json json = {
        {"status", to_string(account.status)}, {"message", account.message}, {"warnings", account.warnings}};
    json.update(account.json);
    json.update({{"device", context.device_id()},
                 {"device_name", context.device_name()},
                 {"peak_device_bytes", context.memory_usage().peak_bytes},
                 {"seconds",
                  {{"read", job.read_seconds()}, {"upload", upload_seconds}, {"solve", account.seconds}}}});
    print_json(with_start(std::move(json)));
  } else {
    if (!(is_output_taken && common.quiet))
      print_summary(table_text(account.table) + to_text(account.facts), is_output_taken);
    if (!account.message.empty()) print_message(account.message);
    for (const std::string& warning : account.warnings) {
      if (!common.quiet) print_message("warning: " + warning);
    }
  }
  return lacks_page ? machine_failed : account.status == Status::converged ? success : answer_is_no;
}

}  // namespace headrace::cli
