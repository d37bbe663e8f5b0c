// Division by the diagonal, and by a constant where there is no preconditioner.
#include "distributed/whole_rows.hpp"
#include "runtime/complex.hpp"
#include "runtime/stream_columns.hpp"
#include "solve/precond/deflated_jacobi.hpp"
#include "solve/precond/listed.hpp"
#include "sparse/multivector.hpp"

namespace headrace {
namespace {

struct DivideByScales {
  static constexpr int sums = 1;
  Product product;
  // Null for `uniform` in every row.
  const double* scales;
  double uniform;

  HEADRACE_HD bool begin(int /*column*/) const { return !product.is_skipped(); }
  HEADRACE_HD void operator()(Count row, Count at, double* dot) const {
    *dot += product.finish(at, product.x[at] / (scales != nullptr ? scales[row] : uniform));
  }
};

// By magnitudes, which keeps it positive definite.
class RealDiagonal final : public ApproximateInverse {
 public:
  RealDiagonal(const System& system, Fusion fusion) : ApproximateInverse(system), fusion_(fusion) {}

  void apply(const Product& product) const override {
    const double* scales = fusion_ == Fusion::row_scales ? system_.jacobi_scales : nullptr;
    stream_columns(system_.device, {system_.rows, product.width},
                   DivideByScales{product, scales, system_.typical_scale}, product.dot);
  }
  Fusion fusion() const override { return fusion_; }

 private:
  Fusion fusion_;
};

struct DivideByComplexDiagonal {
  static constexpr int sums = 0;
  Product product;
  const double* scales;
  const double* turns;

  HEADRACE_HD bool begin(int /*column*/) const { return !product.is_skipped(); }
  HEADRACE_HD void operator()(Count row, Count at, double* /*sums*/) const {
    const Place<Complex> place(row, at, product.width);
    const Complex turn = {turns[place.row], turns[place.row + 1]};
    place.write(product.y, place.read(product.x) * turn / scales[place.row]);
  }
};

// For each complex row, the number of magnitude 1 that turns its diagonal entry positive.
Buffer<double> find_turns(const MatrixPart& matrix) {
  Buffer<double> turn_buffer(matrix.device(), matrix.rows);
  double* turns = turn_buffer.data();
  for_each_row(matrix, [=] HEADRACE_HD(const WholeRows& rows, Count row, Team team) {
    if (row % 2 != 0) return;
    // The upper row of its block is its conjugate.
    Complex turn;
    rows.visit_own(row, team, [&](Index column, double value) {
      if (column == row) turn.real = value;
      if (column == row + 1) turn.imaginary = value;
    });
    turn = {team.sum(turn.real), team.sum(turn.imaginary)};
    if (team.leads())
      Place<Complex>(row / 2, row / 2, 1).write(turns, turn == 0 ? 1 : turn / magnitude_of(turn));
  });
  return turn_buffer;
}

class ComplexDiagonal final : public ApproximateInverse {
 public:
  explicit ComplexDiagonal(const System& system)
      : ApproximateInverse(system), turns_(find_turns(*system.entries)) {}

  void apply(const Product& product) const override {
    stream_columns(system_.device, {system_.rows / 2, product.width},
                   DivideByComplexDiagonal{product, system_.jacobi_scales, turns_.data()});
    add_dots(system_.device, system_.rows, product);
  }
  std::size_t bytes() const override { return turns_.bytes(); }

 private:
  Buffer<double> turns_;
};

}  // namespace

class NoPreconditioner final : public Factory {
  Traits traits() const override {
    return {.definiteness = Definiteness::always, .needs_entries = false, .is_diagonal = true};
  }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& /*plan*/) const override {
    return std::make_unique<RealDiagonal>(site.system, Fusion::uniform);
  }
};

class Jacobi final : public Factory {
  Traits traits() const override { return {.definiteness = Definiteness::always, .is_diagonal = true}; }
  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& plan) const override {
    if (site.system.is_complex() && !is_self_adjoint(site.kind))
      return std::make_unique<ComplexDiagonal>(site.system);
    if (auto deflated = plan.deflates ? make_deflated_jacobi(site.system) : nullptr) return deflated;
    return std::make_unique<RealDiagonal>(site.system, Fusion::row_scales);
  }
};

template const Factory& factory_for<NoPreconditioner>();
template const Factory& factory_for<Jacobi>();

}  // namespace headrace
