// What `pipelined_cg` is under a preconditioner that is an operator: one reduction an iteration, which is
// waited for. Hiding it takes a recurrence for M^-1 r, which multigrid's single precision spoils within a few
// iterations. Recomputing that so often costs more exchanges than the one it would hide.
#include "runtime/stream.hpp"
#include "solve/krylov/one_sum_cg.hpp"

namespace headrace {
namespace {

struct MergedStep : OneSumStep {
  // The first is left to the preconditioner.
  static constexpr int sums = 3;
  double *x, *r, *p, *ap;
  const double *u, *w, *row_scales;
  NormWeights weights;

  HEADRACE_HD void operator()(Count i, double* totals) const {
    const double own_p = u[i] + beta * p[i];
    const double own_ap = w[i] + beta * ap[i];
    const double own_r = r[i] - alpha * own_ap;
    const double plain = own_r * weights.plain;
    const double scaled = own_r / row_scales[i] * weights.scaled;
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
  MergedCg(const System& system, NormWeights weights) : OneSumCg(system, weights), weights_(weights) {}

 private:
  void queue_start() override {
    apply_and_sum();
    advance<&OneSumScalars::take_first_step>();
  }

  void queue_iteration() override {
    stream(system_.device, system_.rows,
           MergedStep{{s_},
                      x_.data(),
                      r_.data(),
                      p_.data(),
                      ap_.data(),
                      u_.data(),
                      w_.data(),
                      system_.row_scales,
                      weights_},
           &s_->sums.rho);
    apply_and_sum();
    advance<&OneSumScalars::take_next_step>();
  }

  void apply_and_sum() {
    const auto* skip = reinterpret_cast<const int*>(&s_->course.stop);
    system_.preconditioner->multiply({r_.data(), u_.data(), &s_->sums.rho, skip});
    system_.matrix.multiply({u_.data(), w_.data(), &s_->delta, skip});
    system_.communicator.sum(&s_->sums.rho, OneSumScalars::sum_count);
  }

  NormWeights weights_;
  Buffer<double> u_ = new_vector();
};

}  // namespace

std::unique_ptr<Krylov> make_merged_cg(const System& system, NormWeights weights) {
  return std::make_unique<MergedCg>(system, weights);
}

}  // namespace headrace
