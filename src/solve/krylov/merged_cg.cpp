// What `pipelined_cg` is under a preconditioner that is an operator: one reduction an iteration, which is
// waited for. Hiding it takes a recurrence for M^-1 r, which multigrid's single precision spoils within a few
// iterations. Recomputing that so often costs more exchanges than the one it would hide.
#include "solve/krylov/one_sum_cg.hpp"

namespace headrace {
namespace {

struct MergedStep : OneSumStep {
  // The first is left to the preconditioner.
  static constexpr int sums = 3;
  double *x, *r, *p, *ap;
  const double *u, *w, *row_scales;

  HEADRACE_HD void operator()(Count row, Count i, double* totals) const {
    const double own_p = u[i] + beta * p[i];
    const double own_ap = w[i] + beta * ap[i];
    const double own_r = r[i] - alpha * own_ap;
    const double plain = own_r * weights.plain;
    const double scaled = own_r / row_scales[row] * weights.scaled;
    x[i] += alpha * own_p;
    p[i] = own_p;
    ap[i] = own_ap;
    r[i] = own_r;
    totals[1] += plain * plain;
    totals[2] += scaled * scaled;
  }
};

class MergedCg final : public OneSumCg {
 public:
  MergedCg(const System& system, int width) : OneSumCg(system, width) {}

 private:
  void queue_start() override {
    apply_and_sum();
    advance<&OneSumScalars::take_first_step>();
  }

  void queue_iteration() override {
    stream_columns(system_.device, extent(),
                   MergedStep{one_sum_step(), x_.data(), r_.data(), p_.data(), ap_.data(), u_.data(),
                              w_.data(), system_.row_scales},
                   sums());
    apply_and_sum();
    advance<&OneSumScalars::take_next_step>();
  }

  void apply_and_sum() {
    system_.preconditioner->apply({r_.data(), u_.data(), sums(), all_.stops, width()});
    system_.matrix.apply({u_.data(), w_.data(), sums(0, OneSumScalars::delta_sum), all_.stops, width()});
    system_.communicator.sum(sums(), OneSumScalars::sum_count * width());
  }

  Multivector u_ = new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_merged_cg(const System& system, int width) {
  return std::make_unique<MergedCg>(system, width);
}

}  // namespace headrace
