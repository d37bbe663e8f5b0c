// The measurements that pass over the array in order: bandwidth, its growth with wavefronts, and the
// roofline.
#include <algorithm>

#include "probe/expected.hpp"
#include "probe/survey.hpp"

namespace headrace::probe {
namespace {

// Short tiles balance the units' load best and long ones start fewer blocks; which wins depends on the card.
constexpr std::array<Word, 3> tile_steps = {batch, 4 * batch, 16 * batch};
// 256 FLOPs a byte is past the ridge of any device.
constexpr Word most_multiply_adds = 512;

// What grows with the amount, until one launch covers the array. After that the launches do.
enum class Growing { blocks, steps };

// Each launch starts where the last one ended, so that nothing is met again before all the rest has been.
class Passes {
 public:
  Passes(Survey& survey, const Run& run, Growing growing, double per_byte)
      : survey_(survey),
        run_(run),
        growing_(growing),
        per_byte_(per_byte),
        quads_(survey.array_bytes() / Count{sizeof(Quad)} / (run.kernel == Kernel::copy ? 2 : 1)) {}

  double operator()(Count amount) {
    const Count unit =
        growing_ == Growing::blocks ? Count{run_.job.steps} * run_.block_threads : batch * run_.threads();
    const Count units = std::min(amount, quads_ / unit);
    if (growing_ == Growing::blocks) {
      run_.blocks = units;
    } else {
      run_.job.steps = static_cast<Word>(batch * units);
    }
    const Count launches = amount / units;
    for (Count launch = 0; launch < launches; ++launch) {
      if (next_ + units * unit > quads_) next_ = 0;
      run_.job.first = static_cast<Word>(next_);
      run_.job.target = static_cast<Word>(quads_ + next_);
      survey_.queue(run_);
      next_ += units * unit;
    }
    survey_.rig().finish();
    return per_byte_ * static_cast<double>(launches * units * unit * sizeof(Quad));
  }

  const Run& last_run() const { return run_; }

 private:
  Survey& survey_;
  Run run_;
  Growing growing_;
  double per_byte_;
  Count quads_;
  Count next_ = 0;
};

// The best of these shapes. A byte of the array counts `per_byte` in the row's unit.
void add_stream(Survey& survey, const Measurement& row, const std::vector<Run>& shapes, Growing growing,
                double per_byte = 1) {
  Measurement best;
  bool is_right = true;
  for (const Run& shape : shapes) {
    Passes passes(survey, shape, growing, per_byte);
    Measurement own = survey.sample(row, std::ref(passes));
    is_right = is_right && has_right_results(survey.rig(), passes.last_run());
    if (own.best > best.best) best = std::move(own);
    // A pass that writes leaves other words than the next one expects.
    if (shape.kernel == Kernel::write || shape.kernel == Kernel::copy) survey.fill(survey.array_bytes());
  }
  survey.add(std::move(best), is_right);
}

}  // namespace

void measure_streaming(Survey& survey) {
  const auto add = [&](const char* series, Kernel kernel, double per_byte) {
    std::vector<Run> shapes;
    for (const Word steps : tile_steps) {
      if (shapes.empty() || survey.device().is_gpu)
        shapes.push_back(survey.tiles(kernel, survey.array_bytes(), steps));
    }
    add_stream(
        survey,
        {.topic = ProbeTopic::streaming, .series = series, .theoretical = survey.device().peak_bandwidth},
        shapes, Growing::blocks, per_byte);
  };
  add("read", Kernel::read, 1);
  add("write", Kernel::write, 1);
  add("copy", Kernel::copy, 2);
}

void measure_wavefronts(Survey& survey) {
  const DeviceInfo& device = survey.device();
  const int wavefront = survey.abilities().wavefront;
  // A CPU's steps are single threads.
  const Count step_threads = device.is_gpu ? Count{std::max(device.hardware.units, 1)} * wavefront : 1;
  const Count most = survey.resident_threads() / step_threads;
  for (Count count = 1; count < 2 * most; count *= 2) {
    const Count wavefronts = std::min(count, most);
    // The largest block that leaves each unit a whole number of them.
    const Count block = wavefront * std::min<Count>(wavefronts & -wavefronts, most_block_threads);
    const Run run = survey.shape(Kernel::read, wavefronts * step_threads, static_cast<int>(block));
    if (run.threads() * batch * Count{sizeof(Quad)} > survey.array_bytes())
      return survey.note("More wavefronts need a larger array.");
    add_stream(survey,
               {.topic = ProbeTopic::wavefronts,
                .series = "read",
                .x = wavefronts,
                .theoretical = device.peak_bandwidth},
               {run}, Growing::steps);
  }
}

void measure_roofline(Survey& survey) {
  const DeviceInfo& device = survey.device();
  for (Word multiply_adds = 1; multiply_adds <= most_multiply_adds; multiply_adds *= 2) {
    const double flops_per_byte = 2.0 * multiply_adds / sizeof(Word);
    std::optional<double> roof = device.peak_flops;
    if (roof && device.peak_bandwidth) roof = std::min(*roof, flops_per_byte * *device.peak_bandwidth);
    Run run = survey.tiles(Kernel::compute, survey.array_bytes(), tile_steps[1]);
    run.job.multiply_adds = multiply_adds;
    add_stream(survey,
               {.topic = ProbeTopic::roofline,
                .series = "multiply-add",
                .x = flops_per_byte,
                .quantity = Quantity::flops,
                .theoretical = roof},
               {run}, Growing::blocks, flops_per_byte);
  }
}

}  // namespace headrace::probe
