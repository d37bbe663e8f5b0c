#include "solve_page.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "plots.hpp"

namespace headrace::cli {
namespace {

constexpr Count most_cells_a_side = 128;
constexpr std::size_t most_curves = 6;
// More than the picture has pixels.
constexpr Count most_stretches = 600;

// Keeps the highest and the lowest of each stretch, so that no spike is lost.
std::vector<Point> thinned(const std::vector<double>& history) {
  const Count count = std::ssize(history);
  const Count length = divide_up(count, most_stretches);
  std::set<Count> kept;
  for (Count first = 0; first < count; first += length) {
    const auto [low, high] =
        std::minmax_element(&history[first], history.data() + std::min(count, first + length));
    kept.insert({0, low - history.data(), high - history.data(), count - 1});
  }
  std::vector<Point> points;
  points.reserve(kept.size());
  for (const Count iteration : kept) points.push_back({static_cast<double>(iteration), history[iteration]});
  return points;
}

Figure convergence(const SolveReport& report, double rtol) {
  const std::vector<Result>& results = report.results;
  std::vector<Curve> curves;
  double last = 1;
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (i + 1 >= most_curves && results.size() > most_curves && &results[i] != &report.worst()) continue;
    curves.push_back(
        {results.size() > 1 ? fmt::format("column {}", i + 1) : "residual", thinned(results[i].history)});
    last = std::max(last, static_cast<double>(results[i].history.size()) - 1);
  }
  curves.push_back({"rtol", {{0, rtol}, {last, rtol}}, true});
  return {"Convergence",
          fmt::format("The method's running |b - A x| / |b|{}.",
                      results.size() > most_curves ? ", for the first columns and the worst" : ""),
          plot_convergence(std::move(curves))};
}

Figure levels(const Result& result) {
  std::vector<Bar> bars;
  double entries = 0;
  for (const MultigridLevel& level : result.levels) {
    const auto own = static_cast<double>(level.entries);
    entries += own;
    bars.push_back(
        {format_count(level.rows) + " rows", std::log1p(own), format_count(level.entries) + " entries"});
  }
  return {"Multigrid levels",
          fmt::format("Stored entries, on a logarithmic scale. Together they are {:.2f} times the finest's.",
                      entries / std::max<double>(1, result.levels.front().entries)),
          plot_bars(bars)};
}

Figure time_spent(const SolveReport& report) {
  const RunTimes& times = report.times;
  std::vector<Bar> bars = {{"read", report.read_seconds},
                           {"upload", times.seconds.upload},
                           {"set-up", times.seconds.setup},
                           {"solve", times.compute_seconds()}};
  if (report.worst().communication)
    bars.insert(bars.end(),
                {{"waits for halos", times.halo_seconds}, {"waits for sums", times.reduction_seconds}});
  bars.push_back({"download", times.seconds.download});
  double total = 0;
  for (const Bar& bar : bars) total += bar.length;
  for (Bar& bar : bars)
    bar.text = fmt::format("{}, {:.0f}%", format_quantity(bar.length, "s"),
                           total > 0 ? 100 * bar.length / total : 0);
  return {"Where the time went", format_quantity(total, "s") + " in all.", plot_bars(bars)};
}

}  // namespace

Sparsity sparsity_of(const SolveInputs& inputs, Communicator& ranks) {
  const HostCsr& a = inputs.a;
  const Count rows = inputs.shares.all();
  const Count side = std::min({most_cells_a_side, rows, a.columns});
  if (side == 0) return {};
  std::vector<Count> cells(side * side);
  for (Count row = 0; row < a.rows; ++row) {
    Count* band = &cells[(inputs.shares.first() + row) * side / rows * side];
    for (Count entry = a.row_offsets[row]; entry < a.row_offsets[row + 1]; ++entry)
      ++band[a.column_indices[entry] * side / a.columns];
  }
  const HostArray<Count> of_all_ranks =
      ranks.concatenate(HostArray<Count>(cells.begin(), cells.end()), false);
  Sparsity sparsity = {static_cast<int>(side), std::vector<float>(cells.size())};
  for (std::size_t i = 0; i < of_all_ranks.size(); ++i)
    sparsity.counts[i % cells.size()] += static_cast<float>(of_all_ranks[i]);
  return sparsity;
}

Page solve_page(const SolveReport& report, const Sparsity& sparsity, const SolveArguments& arguments,
                const std::vector<Figure>& pictures) {
  const Result& worst = report.worst();
  Facts facts = report_facts(report);
  if (!worst.message.empty()) facts.push_back({"message", worst.message});
  facts.push_back({"choice", worst.reason});
  for (const std::string& note : worst.notes) facts.push_back({"note", note});
  for (const std::string& warning : worst.warnings) facts.push_back({"warning", warning});

  std::vector<Figure> figures = {
      convergence(report, arguments.solve_options.rtol),
      {"Sparsity",
       fmt::format("In the order given, as {0} x {0} cells. Colour deepens with the non-zeros.",
                   sparsity.side),
       plot_density(sparsity.counts, sparsity.side)},
      time_spent(report)};
  if (!worst.levels.empty()) figures.push_back(levels(worst));
  figures.insert(figures.begin(), pictures.begin(), pictures.end());

  Page page("Solve of " + name_of(arguments.matrix));
  page.facts(facts);
  page.figures(figures);
  return page;
}

}  // namespace headrace::cli
