#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "../report/plots.hpp"
#include "findings.hpp"

namespace headrace::cli {
namespace {

// Those of one topic.
using Rows = std::span<const Measurement>;

Picture curves_of(Rows rows, const std::string& x_label) {
  const ProbeTopic topic = rows.front().topic;
  const Quantity quantity = rows.front().quantity;
  std::vector<Curve> curves;
  Curve theoretical = {.name = "theoretical", .is_guide = true};
  for (const Measurement& row : rows) {
    if (curves.empty() || curves.back().name != row.series) curves.push_back({row.series});
    curves.back().points.push_back({row.x.value_or(0), row.best, row.worst});
    if (row.theoretical) theoretical.points.push_back({row.x.value_or(0), *row.theoretical});
  }
  curves.push_back(std::move(theoretical));
  return plot_curves(std::move(curves),
                     {Scale::powers_of_two, [=](double x) { return format_x(topic, x); }, x_label},
                     {topic == ProbeTopic::wavefronts ? Scale::linear : Scale::powers_of_ten,
                      [=](double y) { return format_figure(y, quantity); }});
}

Picture bars_of(Rows rows) {
  std::vector<Bar> bars;
  for (const Measurement& row : rows) {
    const auto& cpu = row.cpu_seconds_per_gigabyte;
    bars.push_back(
        {row.series, row.best,
         format_figure(row.best, row.quantity) + (cpu ? ", CPU " + format_quantity(*cpu, "s/GB") : "")});
  }
  if (const auto& peak = rows.front().theoretical)
    bars.push_back({"theoretical", *peak, format_figure(*peak, rows.front().quantity)});
  return plot_bars(bars);
}

// The methods of its series, each once.
std::string caption_of(Rows rows) {
  std::string caption;
  for (const Measurement& row : rows) {
    if (caption.find(row.method) != std::string::npos) continue;
    const std::string name = row.series.substr(row.series.rfind(',') + 1);
    caption +=
        rows.front().series == rows.back().series ? row.method : fmt::format(" {}: {}", name, row.method);
  }
  return caption;
}

void add_measurements(Page& page, const Measurements& measurements) {
  std::vector<Figure> curves;
  std::vector<Figure> bars;
  std::vector<TableRow> table;
  for (Rows rest = measurements.rows; !rest.empty();) {
    const Rows rows = rest.first(std::ranges::count(rest, rest.front().topic, &Measurement::topic));
    rest = rest.subspan(rows.size());
    const auto [title, x_label] = words_for(rows.front().topic, measurements.device);
    if (x_label.empty()) {
      bars.push_back({title, caption_of(rows), bars_of(rows)});
    } else {
      curves.push_back({title, caption_of(rows), curves_of(rows, x_label)});
    }
    for (const Measurement& row : rows) {
      TableRow& cells = table.emplace_back(figures_of(row));
      cells.insert(cells.begin(), {std::string(to_string(row.topic)), row.series});
      cells.push_back(row.meaning);
    }
  }
  page.figures(bars);
  page.figures(curves);
  page.paragraph("A point is the best sample, and its whisker reaches to the worst.");
  page.paragraph(fmt::format("{}", fmt::join(measurements.notes, " ")));
  page.table("All figures", {"topic", "series", "at", "best", "spread", "of peak", "meaning"}, table);
}

}  // namespace

Page findings_page(const Findings& findings) {
  Page page("Devices of this machine");
  for (const std::string& line : findings.advice) page.paragraph(line);
  for (const DeviceFindings& device : findings.devices) {
    page.heading(device_title(device.info));
    page.facts(device_facts(device));
    if (device.measurements) add_measurements(page, *device.measurements);
  }
  return page;
}

}  // namespace headrace::cli
