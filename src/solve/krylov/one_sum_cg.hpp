// What the two forms of `pipelined_cg` share. Files that use it are PORTABLE.
#pragma once

#include "solve/krylov/one_sum_scalars.hpp"
#include "solve/krylov/stepwise.hpp"

namespace headrace {

class OneSumCg : public Stepwise<OneSumScalars> {
 public:
  KrylovStop stop() const override { return needs_fresh_start_ ? KrylovStop::reached : Stepwise::stop(); }

  void start(const StopTargets& targets) override {
    needs_fresh_start_ = false;
    for (const Buffer<double>* zero : {&p_, &ap_}) system_.device.fill_bytes(zero->data(), 0, zero->bytes());
    Stepwise::start(targets);
  }

  std::span<const IterationRecord> iterate(Count limit) override {
    const auto records = Stepwise::iterate(limit);
    needs_fresh_start_ = Stepwise::stop() == KrylovStop::indefinite && has_lost_curvature();
    return records;
  }

 protected:
  using Stepwise::Stepwise;

  Buffer<double> w_ = new_vector();
  Buffer<double> p_ = new_vector();
  Buffer<double> ap_ = new_vector();

 private:
  // Rounding can turn the recurrence's sign, so only p.Ap itself may call a matrix indefinite.
  bool has_lost_curvature() {
    steps_.unconditional().multiply(p_.data(), ap_.data(), &s_->curvature);
    const OneSumScalars now = read_value(system_.device, s_);
    return now.beta > 0 && now.state.step_length(now.curvature) != 0;
  }

  bool needs_fresh_start_ = false;
};

}  // namespace headrace
