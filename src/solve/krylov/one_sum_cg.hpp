// What the two forms of `pipelined_cg` share. Files that use it are PORTABLE.
#pragma once

#include "solve/krylov/one_sum_scalars.hpp"
#include "solve/krylov/stepwise.hpp"

namespace headrace {

class OneSumCg : public Stepwise<OneSumScalars> {
 public:
  KrylovStop stop(int column) const override { return verdicts_[column].value_or(Stepwise::stop(column)); }

  void start(std::span<const Start> columns) override {
    verdicts_ = {};
    for (const Multivector* zero : {&p_, &ap_}) zero->set_zero();
    Stepwise::start(columns);
  }

  int iterate(Count limit) override {
    const int count = Stepwise::iterate(limit);
    for (int c = 0; c < width(); ++c) {
      if (Stepwise::stop(c) == KrylovStop::indefinite && !verdicts_[c])
        verdicts_[c] = has_lost_curvature(c) ? KrylovStop::reached : KrylovStop::indefinite;
    }
    return count;
  }

 protected:
  OneSumCg(const System& system, int width) : Stepwise(system, width, 2) {}

  OneSumStep one_sum_step() const { return {s_, all_.logs}; }

  Multivector w_ = new_vector();
  Multivector p_ = new_vector();
  Multivector ap_ = new_vector();

 private:
  // Rounding can turn the recurrence's sign, so only p.Ap itself may call a matrix indefinite.
  bool has_lost_curvature(int column) {
    steps_.unconditional().multiply(p_.data(), ap_.data(), sums(1));
    const OneSumScalars now = read_value(system_.device, s_ + column);
    return now.beta > 0 && now.state.step_length(read_value(system_.device, sums(1) + column)) != 0;
  }

  std::array<std::optional<KrylovStop>, max_vectors> verdicts_;
};

}  // namespace headrace
