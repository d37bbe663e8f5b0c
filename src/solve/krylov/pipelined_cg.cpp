// Pipelined conjugate gradients (Ghysels and Vanroose), for a diagonal M. Recurrences stand in for the
// products that the sums would wait for, so an iteration's one reduction travels during its product:
//
//   w = A M^-1 r    m = M^-1 w    n = A m    z = A M^-1 A p
//
// The recurrences drift from those definitions, so now and then the vectors are recomputed. r is recomputed
// from what x has gained since the last time (van der Vorst and Ye), which disturbs it only relative to its
// own recent size.
#include "runtime/stream.hpp"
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
  PipelinedCg(const System& system, NormWeights weights)
      : OneSumCg(system, weights),
        diagonal_{system.is_jacobi, system.typical_scale, 1 / system.typical_scale, weights} {}

  Buffer<double>& solution() override {
    if (std::exchange(has_earlier_x_, false))
      steps_.unconditional().combine(x_.data(), {{x_.data()}, {earlier_x_.data()}});
    return x_;
  }

  std::span<const IterationRecord> iterate(Count limit) override {
    const auto records = OneSumCg::iterate(limit);
    for (const IterationRecord& record : records) {
      largest_square_ = std::max(largest_square_, record.squares.scaled);
      is_due_ = record.squares.scaled < replacement_drop * replacement_drop * largest_square_;
    }
    return records;
  }

 private:
  void queue_start() override {
    for (const Buffer<double>* zero : {&earlier_x_, &z_})
      system_.device.fill_bytes(zero->data(), 0, zero->bytes());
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
    system_.communicator.start_sum(&s_->sums.rho, OneSumScalars::sum_count);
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
    largest_square_ = 0;
    is_due_ = false;
  }

  template <bool Moves>
  void step() const {
    const PipelinedStep<Moves> pass = {{s_},      x_.data(),          r_.data(), w_.data(),
                                       m_.data(), n_.data(),          p_.data(), ap_.data(),
                                       z_.data(), system_.row_scales, diagonal_};
    if constexpr (Moves) {
      if (!system_.device.is_gpu())
        return cpu::stream_pipelined(system_.device, system_.rows, pass, &s_->sums.rho);
    }
    stream(system_.device, system_.rows, pass, &s_->sums.rho);
  }

  DiagonalPreconditioner diagonal_;
  Buffer<double> m_ = new_vector();
  Buffer<double> n_ = new_vector();
  Buffer<double> z_ = new_vector();

  // At the last replacement. x holds only what was gained since.
  Buffer<double> earlier_x_ = new_vector();
  Buffer<double> earlier_r_ = new_vector();
  bool has_earlier_x_ = false;
  Count since_replacement_ = 0;
  double largest_square_ = 0;
  bool is_due_ = false;
};

}  // namespace

std::unique_ptr<Krylov> make_pipelined_cg(const System& system, NormWeights weights) {
  return std::make_unique<PipelinedCg>(system, weights);
}

}  // namespace headrace
