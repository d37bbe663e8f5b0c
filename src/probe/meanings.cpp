// Puts each row into words: how it is measured, and what it says beside the others.
#include <algorithm>

#include <fmt/format.h>

#include "base/format.hpp"
#include "probe/survey.hpp"

namespace headrace::probe {
namespace {

struct Method {
  ProbeTopic topic;
  // A word of the series' name.
  std::string_view series;
  std::string_view text;
};

constexpr std::array methods = std::to_array<Method>({
    {ProbeTopic::streaming, "read", "All threads add up the array in order."},
    {ProbeTopic::streaming, "write", "All threads fill it with hashes."},
    {ProbeTopic::streaming, "copy", "Half of it goes to the other half; bytes read and written both count."},
    {ProbeTopic::lookups, "plain",
     "Every thread follows its own chain of 4-byte lookups, each of which names the next."},
    {ProbeTopic::lookups, "texture", "The same chains, read through the texture units."},
    {ProbeTopic::lookups, "broadcast", "All threads of a wavefront follow one chain, and each counts."},
    {ProbeTopic::lookups, "prefetched",
     "Every thread follows 8 chains, and fetches for the others while it waits for one."},
    {ProbeTopic::latency, "plain", "One thread follows one chain on an idle device."},
    {ProbeTopic::latency, "texture", "The same chain, read through the texture units."},
    {ProbeTopic::wavefronts, "read",
     "The array is read by more and more threads, up to all that the device holds."},
    {ProbeTopic::working_set, "private",
     "Every thread updates an array of its own at dependent random places."},
    {ProbeTopic::working_set, "shared",
     "The arrays lie in shared memory, which holds fewer threads as they grow."},
    {ProbeTopic::working_set, "global", "The arrays lie in one buffer."},
    {ProbeTopic::roofline, "",
     "Each word that is read goes through more and more single-precision multiply-adds."},
    {ProbeTopic::launch, "waited", "An empty kernel is started and waited for."},
    {ProbeTopic::launch, "queued", "Empty kernels follow each other with no wait."},
    {ProbeTopic::transfers, "pageable", "The driver copies ordinary memory."},
    {ProbeTopic::transfers, "pinned", "DMA moves pinned memory."},
    {ProbeTopic::transfers, "kernel", "A kernel reads or writes pinned memory itself."},
    {ProbeTopic::transfers, "staged", "Headrace's threads pass ordinary memory through a pinned ring."},
    {ProbeTopic::peer, "through",
     "The cards cannot reach each other, so the driver goes through host memory."},
    {ProbeTopic::peer, "", "DMA moves memory from card to card."},
});

// A row with this share of the best is as good as the best.
constexpr double nearly_all = 0.9;

std::string duration(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.3g} us", seconds * 1e6)
         : seconds < 1  ? fmt::format("{:.3g} ms", seconds * 1e3)
                        : fmt::format("{:.3g} s", seconds);
}

std::string times(double factor) { return fmt::format("{:.{}f} times", factor, factor < 9.95 ? 1 : 0); }

class Comparisons {
 public:
  explicit Comparisons(const std::vector<Measurement>& rows) : rows_(rows) {}

  std::string meaning_of(const Measurement& row) const {
    const double bandwidth = first_of(ProbeTopic::streaming, "read").best;
    switch (row.topic) {
      case ProbeTopic::streaming:
        return fmt::format("1 GB takes {}.", duration(1e9 / row.best));
      case ProbeTopic::lookups:
        if (row.series == "plain") return against_smallest(row, "table");
        return fmt::format("That is {} the plain rate.",
                           times(row.best / first_of(row.topic, "plain", row.x).best));
      case ProbeTopic::latency:
        return fmt::format("A stream would have read {} meanwhile.", format_bytes(bandwidth * row.best));
      case ProbeTopic::wavefronts:
        return against_other_counts(row);
      case ProbeTopic::working_set:
        return against_smallest(row, "set");
      case ProbeTopic::roofline: {
        const auto bytes = [](const Measurement& one) { return one.best / one.x.value_or(1); };
        const double flops = most_of(row.topic, [](const Measurement& one) { return one.best; });
        return bytes(row) / most_of(row.topic, bytes) > row.best / flops ? "Memory sets the pace."
                                                                         : "Arithmetic sets the pace.";
      }
      case ProbeTopic::launch:
        return fmt::format("That costs as much as reading {}.", format_bytes(bandwidth * row.best));
      default:
        return fmt::format("1 GB takes {}, and {} of CPU time.", duration(1e9 / row.best),
                           duration(row.cpu_seconds_per_gigabyte.value_or(0)));
    }
  }

 private:
  // There always is one.
  const Measurement& first_of(ProbeTopic topic, std::string_view series, std::optional<double> x = {}) const {
    return *std::ranges::find_if(rows_, [&](const Measurement& row) {
      return row.topic == topic && row.series == series && (!x || row.x == x);
    });
  }

  template <class Figure>
  double most_of(ProbeTopic topic, const Figure& figure) const {
    double most = 0;
    for (const Measurement& row : rows_) most = std::max(most, row.topic == topic ? figure(row) : 0);
    return most;
  }

  std::string against_smallest(const Measurement& row, std::string_view what) const {
    const Measurement& smallest = first_of(row.topic, row.series);
    if (&smallest == &row) return fmt::format("The larger {}s are compared with this.", what);
    if (row.best >= nearly_all * smallest.best) return "This size costs next to nothing.";
    return fmt::format("This size is {} as slow as the smallest.", times(smallest.best / row.best));
  }

  std::string against_other_counts(const Measurement& row) const {
    const double share = row.best / most_of(row.topic, [](const Measurement& one) { return one.best; });
    if (share < nearly_all) return fmt::format("These reach {:.0f}% of the best.", 100 * share);
    const bool is_last =
        row.x == most_of(row.topic, [](const Measurement& one) { return one.x.value_or(0); });
    const double of_fewer =
        most_of(row.topic, [&](const Measurement& one) { return one.x < row.x ? one.best : 0; });
    return is_last && of_fewer < nearly_all * row.best
               ? "It takes all of these, and memory may have more to give."
               : "These are enough to keep memory busy.";
  }

  const std::vector<Measurement>& rows_;
};

}  // namespace

void explain(Measurements& measurements) {
  const Comparisons comparisons(measurements.rows);
  for (Measurement& row : measurements.rows) {
    row.meaning = comparisons.meaning_of(row);
    for (const Method& method : methods) {
      if (row.method.empty() && method.topic == row.topic &&
          row.series.find(method.series) != std::string::npos)
        row.method = method.text;
    }
  }
}

}  // namespace headrace::probe
