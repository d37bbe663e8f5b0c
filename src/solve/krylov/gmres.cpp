// Restarted GMRES in its flexible form (Saad), which keeps each z = M^-1 v, so that a preconditioner in
// single precision costs no accuracy. The basis is made orthogonal by modified Gram-Schmidt, and grows on
// demand.
#include <vector>

#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

constexpr int restart_length = 30;

struct GmresScalars {
  Course course;
  // The new vector's inner product with each of the basis, and then its norms.
  VectorSums sums[restart_length + 1];
  int columns = 0;
  // The Hessenberg matrix after its rotations, by column.
  double triangle[restart_length][restart_length] = {};
  double cosines[restart_length] = {};
  double sines[restart_length] = {};
  // The rotated right-hand side, and in the end the factors of the z.
  double g[restart_length + 1] = {};
  double normaliser = 0;
  double r[2] = {};

  HEADRACE_HD void restart() {
    columns = 0;
    g[0] = std::sqrt(sums[0].squares.scaled);
    normaliser = 1 / g[0];
  }

  HEADRACE_HD void add_column() {
    const int j = columns;
    double* column = triangle[j];
    double last = sums[0].inner;
    for (int i = 0; i < j; ++i) {
      column[i] = cosines[i] * last + sines[i] * sums[i + 1].inner;
      last = cosines[i] * sums[i + 1].inner - sines[i] * last;
    }
    const double below = std::sqrt(sums[j + 1].squares.scaled);
    column[j] = std::hypot(last, below);
    if (column[j] == 0 || !std::isfinite(column[j])) {
      course.stop = column[j] == 0 ? KrylovStop::stalled : KrylovStop::overflowed;
      return;
    }
    cosines[j] = last / column[j];
    sines[j] = below / column[j];
    g[j + 1] = -sines[j] * g[j];
    g[j] *= cosines[j];
    normaliser = below > 0 ? 1 / below : 0;
    r[0] = sines[j] * sines[j];
    r[1] = cosines[j] * g[j + 1];
    ++columns;
  }

  HEADRACE_HD void test() { course.end_iteration(sums[0].squares); }
};

struct SolveTriangle {
  GmresScalars* s;

  HEADRACE_HD void operator()(Count /*i*/) const {
    for (int j = s->columns - 1; j >= 0; --j) {
      s->g[j] /= s->triangle[j][j];
      for (int i = 0; i < j; ++i) s->g[i] -= s->triangle[j][i] * s->g[j];
    }
  }
};

class Gmres final : public Stepwise<GmresScalars> {
 public:
  Gmres(const System& system, NormWeights weights) : Stepwise(system, weights) { v_.push_back(new_vector()); }

  Buffer<double>& solution() override {
    update_solution();
    return x_;
  }

  std::span<const IterationRecord> iterate(Count limit) override {
    if (queued_ == restart_length) {
      update_solution();
      queue_start();
    }
    return Stepwise::iterate(std::min<Count>(limit, restart_length - queued_));
  }

 private:
  void queue_start() override {
    queued_ = 0;
    steps_.measure(r_.data(), s_->sums);
    advance<&GmresScalars::restart>();
    steps_.combine(v_[0].data(), {{r_.data(), &s_->normaliser}});
  }

  void queue_iteration() override {
    const int j = queued_++;
    if (std::ssize(z_) == j) {
      z_.push_back(new_vector());
      v_.push_back(new_vector());
    }
    double* const w = v_[j + 1].data();
    steps_.precondition(v_[j].data(), z_[j].data());
    steps_.multiply(z_[j].data(), w);
    steps_.measure(w, s_->sums, v_[0].data());
    for (int i = 0; i <= j; ++i) {
      steps_.combine(w, {{w}, {v_[i].data(), &s_->sums[i].inner, -1}}, s_->sums + i + 1,
                     i < j ? v_[i + 1].data() : nullptr);
    }
    advance<&GmresScalars::add_column>();
    steps_.combine(w, {{w, &s_->normaliser}});
    steps_.combine(r_.data(), {{r_.data(), s_->r}, {w, s_->r + 1}}, s_->sums);
    advance<&GmresScalars::test>();
  }

  void update_solution() {
    if (std::exchange(queued_, 0) == 0) return;
    for_each(system_.device, 1, SolveTriangle{s_});
    const int columns = read_value(system_.device, &s_->columns);
    for (int j = 0; j < columns; ++j)
      steps_.unconditional().combine(x_.data(), {{x_.data()}, {z_[j].data(), s_->g + j}});
  }

  std::vector<Buffer<double>> v_;
  std::vector<Buffer<double>> z_;
  // Since the last restart, those after a stop included.
  int queued_ = 0;
};

}  // namespace

std::unique_ptr<Krylov> make_gmres(const System& system, NormWeights weights) {
  return std::make_unique<Gmres>(system, weights);
}

}  // namespace headrace
