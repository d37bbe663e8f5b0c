// Pipelined conjugate gradients (Ghysels and Vanroose), for a diagonal M. Recurrences stand in for the
// products that the sums would wait for, so an iteration's one reduction travels during its product:
//
//   w = A M^-1 r    m = M^-1 w    n = A m    z = A M^-1 A p
//
// The recurrences drift from those definitions, so now and then the vectors are recomputed. r is recomputed
// from what x has gained since the last time (van der Vorst and Ye), which disturbs it only relative to its
// own recent size.
#include "solve/krylov/one_sum_cg.hpp"
#include "solve/krylov/pipelined_step.hpp"

namespace headrace {
namespace {

// A replacement costs four products. It is due after this many iterations, or once the residual has fallen
// this far, since the drift is relative to its size at the last one.
constexpr Count replacement_period = 100;
constexpr double replacement_drop = 1e-4;

class PipelinedCg final : public OneSumCg {
 public:
  PipelinedCg(const System& system, int width)
      : OneSumCg(system, width), diagonal_(DiagonalPreconditioner::of(system)) {}

  Multivector& solution() override {
    if (std::exchange(has_earlier_x_, false))
      steps_.unconditional().combine(x_.data(), {{x_.data()}, {earlier_x_.data()}});
    return x_;
  }

  int iterate(Count limit) override {
    const int count = OneSumCg::iterate(limit);
    for (int c = 0; c < width(); ++c) {
      if (records(c).empty()) continue;
      double& largest = largest_squares_[c];
      for (const IterationRecord& record : records(c)) largest = std::max(largest, record.squares.scaled);
      is_due_ |= records(c).back().squares.scaled < replacement_drop * replacement_drop * largest;
    }
    return count;
  }

 private:
  void queue_start() override {
    for (const Multivector* zero : {&earlier_x_, &z_}) zero->set_zero();
    steps_.combine(earlier_r_.data(), {{r_.data()}});
    has_earlier_x_ = false;
    recompute_w();
    reduce_behind_product();
    advance<&OneSumScalars::take_first_step>();
  }

  void queue_iteration() override {
    step<true>();
    if (++since_replacement_ == replacement_period || is_due_) replace();
    reduce_behind_product();
    advance<&OneSumScalars::take_next_step>();
  }

  void reduce_behind_product() {
    system_.communicator.start_sum(sums(), OneSumScalars::sum_count * width());
    steps_.multiply(m_.data(), n_.data());
    system_.communicator.finish_sum();
  }

  void replace() {
    has_earlier_x_ = true;
    steps_.multiply(x_.data(), n_.data());
    steps_.combine(earlier_r_.data(), {{earlier_r_.data()}, {n_.data(), nullptr, -1}});
    steps_.combine(r_.data(), {{earlier_r_.data()}});
    steps_.combine(earlier_x_.data(), {{earlier_x_.data()}, {x_.data()}});
    steps_.combine(x_.data(), {});

    steps_.multiply(p_.data(), ap_.data());
    steps_.precondition(ap_.data(), m_.data());
    steps_.multiply(m_.data(), z_.data());
    recompute_w();
  }

  void recompute_w() {
    steps_.precondition(r_.data(), m_.data());
    steps_.multiply(m_.data(), w_.data());
    step<false>();
    since_replacement_ = 0;
    largest_squares_ = {};
    is_due_ = false;
  }

  template <bool Moves>
  void step() const {
    const PipelinedStep<Moves> pass = {one_sum_step(), x_.data(),          r_.data(), w_.data(),
                                       m_.data(),      n_.data(),          p_.data(), ap_.data(),
                                       z_.data(),      system_.row_scales, diagonal_};
    if constexpr (Moves) {
      if (!system_.device.is_gpu() && width() == 1)
        return cpu::stream_pipelined(system_.device, system_.rows, pass, sums());
    }
    stream_columns(system_.device, extent(), pass, sums());
  }

  DiagonalPreconditioner diagonal_;
  Multivector m_ = new_vector();
  Multivector n_ = new_vector();
  Multivector z_ = new_vector();

  // At the last replacement. x holds only what was gained since.
  Multivector earlier_x_ = new_vector();
  Multivector earlier_r_ = new_vector();
  bool has_earlier_x_ = false;
  Count since_replacement_ = 0;
  std::array<double, max_vectors> largest_squares_ = {};
  bool is_due_ = false;
};

}  // namespace

std::unique_ptr<Krylov> make_pipelined_cg(const System& system, int width) {
  return std::make_unique<PipelinedCg>(system, width);
}

}  // namespace headrace
