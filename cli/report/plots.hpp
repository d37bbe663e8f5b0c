// Plots as inline SVG.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "page.hpp"

namespace headrace::cli {

using FormatFigure = std::function<std::string(double)>;

// A linear axis starts at zero. The others are logarithmic, with ticks at those powers.
enum class Scale { linear, powers_of_two, powers_of_ten };

struct Axis {
  Scale scale = Scale::linear;
  FormatFigure format;
  std::string label;
};

struct Point {
  double x = 0;
  double y = 0;
  // A whisker reaches from y to here.
  std::optional<double> other_y;
};

struct Curve {
  std::string name;
  // Those that an axis cannot show are left out.
  std::vector<Point> points;
  // Such as a limit: dashed and grey.
  bool is_guide = false;
};

Picture plot_curves(std::vector<Curve> curves, const Axis& x, const Axis& y);
// Residuals against iterations.
Picture plot_convergence(std::vector<Curve> curves);

struct Bar {
  std::string name;
  double length = 0;
  std::string text;
};

Picture plot_bars(const std::vector<Bar>& bars);

// A square of side × side counts, by rows, each the darker the larger it is.
Picture plot_density(std::span<const float> counts, int side);

}  // namespace headrace::cli
