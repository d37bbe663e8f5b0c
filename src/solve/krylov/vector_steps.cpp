#include "solve/krylov/vector_steps.hpp"

#include "runtime/stream.hpp"

namespace headrace {
namespace {

template <int Sums>
struct Combine {
  static constexpr int sums = Sums;
  Term terms[VectorSteps::max_terms];
  double* y;
  const double* other;
  const double* row_scales;
  NormWeights weights;
  const int* skip;

  // Leaves each term's whole factor in its sign.
  HEADRACE_HD bool begin() {
    for (Term& term : terms) term.sign *= term.factor != nullptr ? *term.factor : 1;
    return skip == nullptr || *skip == 0;
  }

  HEADRACE_HD void operator()(Count i, double* totals) const {
    double value = 0;
    for (const Term& term : terms) value += term.vector != nullptr ? term.sign * term.vector[i] : 0;
    if constexpr (Sums > 0) {
      const double weight = weights.scaled / row_scales[i];
      totals[0] += other != nullptr ? (value * weight) * (other[i] * weight) : 0;
      totals[1] += (value * weights.plain) * (value * weights.plain);
      totals[2] += (value * weight) * (value * weight);
    }
    if (y != nullptr) y[i] = value;
  }
};

struct DivideByDiagonal {
  static constexpr int sums = 1;
  Product product;
  // Null for `uniform` in every row.
  const double* row_scales;
  double uniform;

  HEADRACE_HD bool begin() const { return !product.is_skipped(); }
  HEADRACE_HD void operator()(Count i, double* dot) const {
    *dot += product.finish(i, product.x[i] / (row_scales != nullptr ? row_scales[i] : uniform));
  }
};

}  // namespace

void VectorSteps::combine(double* y, std::initializer_list<Term> terms, VectorSums* sums,
                          const double* other) const {
  const auto run = [&](auto step) {
    step = {{}, y, other, system_.row_scales, weights_, skip_};
    std::copy(terms.begin(), terms.end(), step.terms);
    stream(system_.device, system_.rows, step, reinterpret_cast<double*>(sums));
  };
  if (sums == nullptr) return run(Combine<0>{});
  static_assert(sizeof *sums == 3 * sizeof(double));
  run(Combine<3>{});
  system_.communicator.sum(&sums->inner, 3);
}

void VectorSteps::multiply(const double* x, double* y, double* dot) const {
  system_.matrix.multiply({x, y, dot, skip_});
  if (dot != nullptr) system_.communicator.sum(dot, 1);
}

void VectorSteps::precondition(const double* x, double* y, double* dot) const {
  const Product product = {x, y, dot, skip_};
  if (system_.preconditioner != nullptr) {
    system_.preconditioner->multiply(product);
  } else {
    stream(
        system_.device, system_.rows,
        DivideByDiagonal{product, system_.is_jacobi ? system_.jacobi_scales : nullptr, system_.typical_scale},
        dot);
  }
  if (dot != nullptr) system_.communicator.sum(dot, 1);
}

}  // namespace headrace
