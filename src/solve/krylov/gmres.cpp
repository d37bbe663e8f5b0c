// Restarted GMRES in its flexible form (Saad), which keeps each z = M^-1 v, so that a preconditioner in
// single precision costs no accuracy. The basis is made orthogonal by modified Gram-Schmidt, and grows on
// demand.
#include <utility>

#include "solve/krylov/stepwise.hpp"

namespace headrace {
namespace {

constexpr int restart_length = 30;

// A set of sums has the new vector's inner product with one of the basis, and the last its norms.
template <class Scalar>
struct GmresScalars {
  int columns;
  // The Hessenberg matrix after its rotations, by column.
  Scalar triangle[restart_length][restart_length];
  Scalar cosines[restart_length];
  double sines[restart_length];
  // The rotated right-hand side, and in the end the factors of the z.
  Scalar g[restart_length + 1];
  Scalar normaliser;
  Scalar r[2];

  HEADRACE_HD void restart(RunLog& /*log*/, ColumnSums sums) {
    const double norm = std::sqrt(sums.squares().scaled);
    columns = 0;
    g[0] = norm;
    normaliser = 1 / norm;
  }

  HEADRACE_HD void add_column(RunLog& log, ColumnSums sums) {
    const int j = columns;
    Scalar* column = triangle[j];
    Scalar last = sums.inner<Scalar>();
    for (int i = 0; i < j; ++i) {
      const Scalar next = sums.inner<Scalar>(i + 1);
      column[i] = conjugate(cosines[i]) * last + next * sines[i];
      last = cosines[i] * next - last * sines[i];
    }
    const double below = std::sqrt(sums.squares(j + 1).scaled);
    const double pivot = std::hypot(magnitude_of(last), below);
    if (pivot == 0 || !std::isfinite(pivot)) {
      log.stop = pivot == 0 ? KrylovStop::stalled : KrylovStop::overflowed;
      return;
    }
    column[j] = pivot;
    cosines[j] = last / pivot;
    sines[j] = below / pivot;
    g[j + 1] = g[j] * -sines[j];
    g[j] = conjugate(cosines[j]) * g[j];
    normaliser = below > 0 ? 1 / below : 0;
    r[0] = sines[j] * sines[j];
    r[1] = conjugate(cosines[j]) * g[j + 1];
    ++columns;
  }

  HEADRACE_HD void test(RunLog& log, ColumnSums sums) { log.end_iteration(sums.squares()); }
};

// Leaves zeros for the z that a column has not come to, and nothing for a later call to add again.
template <class Scalar>
struct SolveTriangle {
  GmresScalars<Scalar>* all;

  HEADRACE_HD void operator()(Count column) const {
    GmresScalars<Scalar>& s = all[column];
    for (int j = s.columns - 1; j >= 0; --j) {
      s.g[j] = s.g[j] / s.triangle[j][j];
      for (int i = 0; i < j; ++i) s.g[i] = s.g[i] - s.triangle[j][i] * s.g[j];
    }
    for (int j = s.columns; j < restart_length; ++j) s.g[j] = 0;
    s.columns = 0;
  }
};

template <class Scalar>
class Gmres final : public Stepwise<GmresScalars<Scalar>, Scalar> {
  using Scalars = GmresScalars<Scalar>;
  using Base = Stepwise<Scalars, Scalar>;
  using Base::r_, Base::s_, Base::steps_, Base::sums, Base::x_;

 public:
  Gmres(const System& system, int width) : Base(system, width, restart_length + 1) {
    v_.push_back(this->new_vector());
  }

  Multivector& solution() override {
    update_solution();
    return x_;
  }

  int iterate(Count limit) override {
    if (queued_ == restart_length) {
      update_solution();
      queue_start();
    }
    return Base::iterate(std::min<Count>(limit, restart_length - queued_));
  }

 private:
  void queue_start() override {
    queued_ = 0;
    steps_.measure(r_.data(), sums());
    this->template advance<&Scalars::restart>();
    steps_.combine(v_[0].data(), {{r_.data(), &s_->normaliser}});
  }

  void queue_iteration() override {
    const int j = queued_++;
    if (std::ssize(z_) == j) {
      z_.push_back(this->new_vector());
      v_.push_back(this->new_vector());
    }
    double* const w = v_[j + 1].data();
    steps_.precondition(v_[j].data(), z_[j].data());
    steps_.multiply(z_[j].data(), w);
    steps_.measure(w, sums(), v_[0].data());
    for (int i = 0; i <= j; ++i) {
      steps_.combine(w, {{w}, {.vector = v_[i].data(), .sign = -1, .inner_product = sums(i)}}, sums(i + 1),
                     i < j ? v_[i + 1].data() : nullptr);
    }
    this->template advance<&Scalars::add_column>();
    steps_.combine(w, {{w, &s_->normaliser}});
    steps_.combine(r_.data(), {{r_.data(), s_->r}, {w, s_->r + 1}}, sums());
    this->template advance<&Scalars::test>();
  }

  void update_solution() {
    const int count = std::exchange(queued_, 0);
    if (count == 0) return;
    for_each(this->system_.device, this->width(), SolveTriangle<Scalar>{s_});
    for (int j = 0; j < count; j += 2) {
      const double* second = j + 1 < count ? z_[j + 1].data() : nullptr;
      steps_.unconditional().combine(x_.data(),
                                     {{x_.data()}, {z_[j].data(), s_->g + j}, {second, s_->g + j + 1}});
    }
  }

  std::vector<Multivector> v_;
  std::vector<Multivector> z_;
  // Since the last restart, those after a stop included.
  int queued_ = 0;
};

}  // namespace

std::unique_ptr<Krylov> make_gmres(const System& system, int width) {
  return make_real_or_complex<Gmres>(system, width);
}

}  // namespace headrace
