// Tall matrices, as panels of eight interleaved columns that lie one after another in device memory. A panel
// is a multivector, so an operator can take it as it is.
#pragma once

#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/columns.hpp"

namespace headrace::dense {

inline constexpr int panel_width = max_vectors;

inline int panels_for(Count columns) { return static_cast<int>(divide_up(columns, panel_width)); }

struct PanelSpan {
  double* data = nullptr;
  Count rows = 0;
  int count = 0;

  HEADRACE_HD double* operator[](int panel) const { return data + rows * panel_width * panel; }
  HEADRACE_HD int columns() const { return count * panel_width; }
  Count size() const { return rows * columns(); }

  PanelSpan part(int first, int panels = 1) const { return {(*this)[first], rows, panels}; }
  PanelSpan first(int panels) const { return part(0, panels); }
  PanelSpan from(int panel) const { return part(panel, count - panel); }
};

// Uninitialised.
class Panels : public PanelSpan {
 public:
  Panels() = default;
  Panels(Device& device, Count length, int panels) : values_(device, length * panel_width * panels) {
    static_cast<PanelSpan&>(*this) = {values_.data(), length, panels};
  }
  Panels(Panels&& other) noexcept { *this = std::move(other); }
  Panels& operator=(Panels&& other) noexcept {
    static_cast<PanelSpan&>(*this) = std::exchange(static_cast<PanelSpan&>(other), {});
    values_ = std::move(other.values_);
    return *this;
  }

 private:
  Buffer<double> values_;
};

inline void copy(Device& device, PanelSpan from, PanelSpan to) {
  if (from.size() > 0) device.copy(to.data, from.data, from.size() * sizeof(double));
}

// a' b, column by column on the host. It waits for the queued work.
std::vector<double> inner_products(Device& device, PanelSpan a, PanelSpan b);

enum class Into { overwrite, add };

// Queues y = x c, or y += x c, where c is on the host, column by column. If y is one panel, it may be one of
// x's.
void combine(Device& device, PanelSpan x, const double* c, PanelSpan y, Into into = Into::overwrite);

// The GPU's way to do each, which either device can run.
std::vector<double> inner_products_by_warps(Device& device, PanelSpan a, PanelSpan b);
void combine_by_warps(Device& device, PanelSpan x, const double* c, PanelSpan y, Into into);

}  // namespace headrace::dense
