#include "plots.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

namespace headrace::cli {
namespace {

// In the picture's own units, which are about pixels.
constexpr double width = 520;
constexpr double height = 300;
constexpr double left = 84;
constexpr double right = width - 42;
constexpr double top = 10;
constexpr double bottom = height - 44;

constexpr int most_ticks = 6;
constexpr int colours = 6;
// A longer curve is only a line.
constexpr std::size_t most_marked_points = 40;

Picture svg(double tall, const std::string& content) {
  return {fmt::format("<svg viewBox=\"0 0 {} {}\" role=\"img\">\n{}</svg>\n", width, tall, content)};
}

std::string label_at(double x, double y, std::string_view anchor, std::string_view text) {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", x, y, anchor,
                     escaped(text));
}

std::string line(std::string_view style, double x1, double y1, double x2, double y2) {
  return fmt::format("<path class=\"{}\" d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\"/>\n", style, x1, y1, x2, y2);
}

bool can_show(const Axis& axis, double value) {
  return std::isfinite(value) && (axis.scale == Scale::linear ? value >= 0 : value > 0);
}

// Lays values out between two places.
class Ruler {
 public:
  Ruler(Scale scale, const std::vector<double>& values, double start, double end)
      : base_(scale == Scale::linear          ? 0
              : scale == Scale::powers_of_two ? 2
                                              : 10),
        start_(start),
        end_(end) {
    const auto [least, most] = std::ranges::minmax(values);
    if (base_ > 0) {
      // The slack keeps a power itself from starting another step.
      low_ = std::floor(position(least) + 1e-9);
      high_ = std::max(low_ + 1, std::ceil(position(most) - 1e-9));
      step_ = std::ceil((high_ - low_) / most_ticks);
    } else if (most > 0) {
      const double power = std::pow(10, std::floor(std::log10(most / most_ticks)));
      const double needed = most / most_ticks / power;
      // Linear axes count, or show rates.
      step_ = std::max(1.0, power * (needed <= 1 ? 1 : needed <= 2 ? 2 : needed <= 5 ? 5 : 10));
      high_ = step_ * std::ceil(most / step_);
    }
  }

  double place(double value) const {
    return start_ + (end_ - start_) * (position(value) - low_) / (high_ - low_);
  }

  std::vector<double> ticks() const {
    std::vector<double> values;
    for (int tick = 0; high_ - tick * step_ >= low_; ++tick) {
      const double at = high_ - tick * step_;
      const double value = base_ > 0 ? std::pow(base_, at) : at;
      if (std::isfinite(position(value))) values.push_back(value);
    }
    return values;
  }

 private:
  double position(double value) const { return base_ > 0 ? std::log(value) / std::log(base_) : value; }

  double base_;
  double start_;
  double end_;
  double low_ = 0;
  double high_ = 1;
  double step_ = 1;
};

std::string draw_axes(const Axis& x, const Ruler& across, const Axis& y, const Ruler& up) {
  std::string markup = label_at((left + right) / 2, height - 6, "middle", x.label);
  for (const double tick : across.ticks()) {
    markup += line("rule", across.place(tick), top, across.place(tick), bottom);
    markup += label_at(across.place(tick), bottom + 17, "middle", x.format(tick));
  }
  for (const double tick : up.ticks()) {
    markup += line("rule", left, up.place(tick), right, up.place(tick));
    markup += label_at(left - 7, up.place(tick) + 4, "end", y.format(tick));
  }
  return markup;
}

std::string draw_curve(const Curve& curve, const Axis& x, const Ruler& across, const Axis& y,
                       const Ruler& up) {
  std::string path;
  std::string marks;
  for (const Point& point : curve.points) {
    const double at_x = across.place(point.x);
    const double at_y = up.place(point.y);
    path += fmt::format("{}{:.1f} {:.1f}", path.empty() ? 'M' : 'L', at_x, at_y);
    if (curve.is_guide || curve.points.size() > most_marked_points) continue;
    if (point.other_y && can_show(y, *point.other_y))
      marks += line("curve", at_x, at_y, at_x, std::clamp(up.place(*point.other_y), top, bottom));
    marks += fmt::format(
        "<circle class=\"mark\" cx=\"{:.1f}\" cy=\"{:.1f}\" r=\"3\"><title>{}</title></circle>\n", at_x, at_y,
        escaped(fmt::format("{}, {}: {}", curve.name, x.format(point.x), y.format(point.y))));
  }
  return fmt::format("<path class=\"curve{}\" d=\"{}\"/>\n{}", curve.is_guide ? " dashed" : "", path, marks);
}

}  // namespace

Picture plot_curves(std::vector<Curve> curves, const Axis& x, const Axis& y) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (Curve& curve : curves) {
    std::erase_if(curve.points,
                  [&](const Point& point) { return !can_show(x, point.x) || !can_show(y, point.y); });
    for (const Point& point : curve.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
    }
  }
  if (xs.empty()) return {"<p>There is nothing to plot.</p>"};
  const Ruler across(x.scale, xs, left, right);
  const Ruler up(y.scale, ys, bottom, top);

  std::string markup = draw_axes(x, across, y, up);
  std::string legend;
  int next_colour = 0;
  for (const Curve& curve : curves) {
    if (curve.points.empty()) continue;
    const std::string colour = curve.is_guide ? "guide" : fmt::format("c{}", next_colour++ % colours);
    markup += fmt::format("<g class=\"{}\">{}</g>\n", colour, draw_curve(curve, x, across, y, up));
    legend += fmt::format("<span><i class=\"{}{}\"></i>{}</span> ", colour, curve.is_guide ? " dashed" : "",
                          escaped(curve.name));
  }
  return {svg(height, markup).markup + "<div class=\"legend\">" + legend + "</div>"};
}

Picture plot_convergence(std::vector<Curve> curves) {
  const Axis iterations = {Scale::linear, [](double count) { return format_count(std::llround(count)); },
                           "iteration"};
  const Axis residuals = {Scale::powers_of_ten,
                          [](double residual) { return fmt::format("{:.0e}", residual); }};
  return plot_curves(std::move(curves), iterations, residuals);
}

Picture plot_bars(const std::vector<Bar>& bars) {
  constexpr double pitch = 26;
  constexpr double start = 150;
  constexpr double longest = 190;
  double most = 0;
  for (const Bar& bar : bars) most = std::max(most, bar.length);
  std::string markup;
  double y = 4;
  for (const Bar& bar : bars) {
    const double length = bar.length > 0 ? std::max(1.0, longest * bar.length / most) : 0;
    markup += label_at(start - 8, y + 13, "end", bar.name);
    markup += fmt::format("<rect class=\"mark c0\" x=\"{}\" y=\"{}\" width=\"{:.1f}\" height=\"18\"/>\n",
                          start, y, length);
    markup += label_at(start + length + 6, y + 13, "start", bar.text);
    y += pitch;
  }
  return svg(y, markup);
}

Picture plot_density(std::span<const float> counts, int side) {
  constexpr int shades = 6;
  constexpr double size = height - 2;
  if (side == 0) return {"<p>There is nothing to plot.</p>"};
  const double most = std::log1p(std::ranges::max(counts));
  std::vector<std::string> paths(shades);
  for (int cell = 0; cell < side * side; ++cell) {
    if (counts[cell] <= 0) continue;
    const int shade = std::min(shades - 1, static_cast<int>(shades * std::log1p(counts[cell]) / most));
    paths[shade] += fmt::format("M{} {}h1v1h-1z", cell % side, cell / side);
  }
  std::string markup = fmt::format(
      "<rect class=\"rule\" x=\"{0}\" y=\"1\" width=\"{1}\" height=\"{1}\"/>\n"
      "<g class=\"mark c0\" shape-rendering=\"crispEdges\" transform=\"translate({0} 1) scale({2})\">\n",
      (width - size) / 2, size, size / side);
  for (int shade = 0; shade < shades; ++shade)
    markup +=
        fmt::format("<path opacity=\"{:.2f}\" d=\"{}\"/>\n", (shade + 2.0) / (shades + 1), paths[shade]);
  return svg(height, markup + "</g>\n");
}

}  // namespace headrace::cli
