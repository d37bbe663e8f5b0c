#include "solve/preconditioners.hpp"

#include <cmath>
#include <limits>

#include "base/stopwatch.hpp"
#include "solve/corrected_jacobi.hpp"
#include "solve/refusals.hpp"

namespace headrace {
namespace {

// What `auto` spends on a factorisation at most, and what Eigen's 32-bit indices allow.
constexpr Count most_automatic_rows = 2'000'000;
constexpr Count most_automatic_entries = 60'000'000;
constexpr double most_automatic_seconds = 60;
// Every part holds the whole matrix and its factors, so among several it allows this many times less.
constexpr Count spread_divisor = 8;
constexpr Count most_factor_entries = std::numeric_limits<Index>::max();

bool is_direct(Preconditioner precond) { return Attempt{Method::automatic, precond}.is_direct(); }

// Adds its lifetime to a total.
class Timed {
 public:
  explicit Timed(double& total) : total_(total) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { total_ += stopwatch_.lap(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

}  // namespace

const Preconditioning* Preconditioners::find(Preconditioner precond) const {
  if (precond == Preconditioner::jacobi) return corrected_jacobi_.get();
  if (precond == Preconditioner::amg) return multigrid_.get();
  return factors_ && factors_->kind() == precond && factors_->is_factored() ? factors_.get() : nullptr;
}

bool Preconditioners::can_factor(Preconditioner precond, double most_seconds) {
  const Count most_entries = most_automatic_entries / (matrix_->communicator.is_alone() ? 1 : spread_divisor);
  if (is_automatic_ &&
      (matrix_->whole.rows > most_automatic_rows || matrix_->whole.nonzeros > most_entries / 2))
    return false;
  const Timed timed(seconds_);
  // Out of their place meanwhile, so that no part keeps what another has failed to build.
  std::unique_ptr<direct::Factorisation> factors = std::move(factors_);
  bool fits = false;
  direct::on_host(matrix_->communicator, [&] {
    if (!factors || factors->kind() != precond)
      factors = std::make_unique<direct::Factorisation>(*matrix_, precond);
    fits = is_automatic_ ? factors->fits(most_entries, std::min(most_seconds, most_automatic_seconds))
                         : factors->fits(most_factor_entries, most_seconds);
  });
  factors_ = std::move(factors);
  return fits;
}

void Preconditioners::factor() {
  try {
    direct::on_host(matrix_->communicator, [&] { factors_->factor(); });
  } catch (const InputError&) {
    // A singular system may still have solutions.
    if (!is_automatic_ || factors_->kind() != Preconditioner::lu) throw;
    direct::on_host(matrix_->communicator, [&] { factors_->factor(direct::rounding_shift); });
  }
}

void Preconditioners::build(Preconditioner precond, bool is_symmetric) {
  if (find(precond) != nullptr) return;
  if (is_direct(precond) && !can_factor(precond, HUGE_VAL)) refuse_fill(precond);
  const Timed timed(seconds_);
  if (is_direct(precond)) {
    try {
      factor();
    } catch (const Error&) {
      factors_->forget_values();
      throw;
    }
  }
  if (precond != Preconditioner::amg) return;
  std::unique_ptr<amg::Multigrid> multigrid;
  matrix_->communicator.together([&] {
    multigrid = std::make_unique<amg::Multigrid>(*matrix_, nodes_, is_symmetric);
    matrix_->device().synchronize();
  });
  multigrid_ = std::move(multigrid);
}

void Preconditioners::correct_jacobi() {
  if (corrected_jacobi_) return;
  const Timed timed(seconds_);
  std::unique_ptr<Preconditioning> corrected;
  try {
    matrix_->communicator.together([&] { corrected = make_corrected_jacobi(*matrix_); });
  } catch (const OutOfMemory&) {
    return;
  }
  corrected_jacobi_ = std::move(corrected);
}

void Preconditioners::forget() {
  corrected_jacobi_.reset();
  multigrid_.reset();
  factors_.reset();
  is_from_older_values_ = false;
}

void Preconditioners::follow_values(Preconditioner kept, Reuse reuse) {
  const Timed timed(seconds_);
  corrected_jacobi_.reset();
  is_from_older_values_ = is_direct(kept) && reuse == Reuse::keep;
  // Factors keep their ordering whatever happens, since that depends on the pattern alone.
  if (factors_ && !is_from_older_values_) factors_->forget_values();

  std::unique_ptr<amg::Multigrid> multigrid = std::move(multigrid_);
  if (!multigrid || kept != Preconditioner::amg) return;
  try {
    matrix_->communicator.together([&] {
      if (reuse == Reuse::refresh || (reuse == Reuse::automatic && multigrid->has_drifted()))
        multigrid->refresh();
      matrix_->device().synchronize();
    });
  } catch (const OutOfMemory&) {
    // Building it anew takes less at once.
    return;
  }
  multigrid_ = std::move(multigrid);
  is_from_older_values_ = true;
}

}  // namespace headrace
