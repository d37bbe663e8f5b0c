#include "solve/krylov/vector_steps.hpp"

#include <algorithm>

#include "runtime/stream_columns.hpp"
#include "solve/precond/approximate_inverse.hpp"

namespace headrace {
namespace {

template <class Scalar>
constexpr int sums_in_set = Place<Scalar>::is_complex ? 4 : 3;

HEADRACE_HD void add_inner(double* totals, double value) { totals[0] += value; }
HEADRACE_HD void add_inner(double* totals, Complex value) {
  totals[0] += value.real;
  totals[3] += value.imaginary;
}

template <class Scalar, bool Measures>
struct Combine {
  static constexpr int sums = Measures ? sums_in_set<Scalar> : 0;
  static constexpr int count = VectorSteps<Scalar>::max_terms;
  typename VectorSteps<Scalar>::Term terms[count];
  double* y;
  const double* other;
  const double* row_scales;
  int width;
  const int* skip;
  ColumnValues own;
  Scalar factors[count] = {};
  NormWeights weights = {};

  HEADRACE_HD bool begin(int column) {
    for (int t = 0; t < count; ++t) {
      const Scalar* factor = terms[t].factor;
      factors[t] = factor != nullptr ? of_column(factor, own.factor_stride, column) : Scalar{1};
      if (terms[t].inner_product != nullptr)
        factors[t] = ColumnSums{terms[t].inner_product + column, width}.inner<Scalar>();
      factors[t] = factors[t] * terms[t].sign;
      // A vector that does not count may hold anything.
      if (factors[t] == 0) terms[t].vector = nullptr;
    }
    if (own.weights != nullptr) weights = of_column(own.weights, own.weight_stride, column);
    return skip == nullptr || skip[column] == 0;
  }

  HEADRACE_HD void operator()(Count row, Count at, double* totals) const {
    const Place<Scalar> place(row, at, width);
    Scalar value = 0;
    for (int t = 0; t < count; ++t)
      value = value + (terms[t].vector != nullptr ? factors[t] * place.read(terms[t].vector) : Scalar{0});
    if constexpr (Measures) {
      const double weight = weights.scaled / row_scales[place.row];
      if (other != nullptr) add_inner(totals, (value * weight) * conjugate(place.read(other) * weight));
      totals[1] += squared_magnitude(value * weights.plain);
      totals[2] += squared_magnitude(value * weight);
    }
    if (y != nullptr) place.write(y, value);
  }
};

template <class Scalar>
struct BilinearForm {
  static constexpr int sums = sums_in_set<Scalar>;
  const double* x;
  const double* y;
  int width;
  const int* skip;

  HEADRACE_HD bool begin(int column) const { return skip == nullptr || skip[column] == 0; }
  HEADRACE_HD void operator()(Count row, Count at, double* totals) const {
    const Place<Scalar> place(row, at, width);
    add_inner(totals, place.read(x) * place.read(y));
  }
};

}  // namespace

template <class Scalar>
void VectorSteps<Scalar>::combine(double* y, std::initializer_list<Term> terms, double* sums,
                                  const double* other) const {
  const auto run = [&](auto step) {
    step = {{}, y, other, system_.row_scales, width_, skip_, own_};
    std::copy(terms.begin(), terms.end(), step.terms);
    stream_columns(system_.device, extent(), step, sums);
  };
  if (sums == nullptr) return run(Combine<Scalar, false>{});
  run(Combine<Scalar, true>{});
  system_.communicator.sum(sums, sums_in_set<Scalar> * width_);
}

template <class Scalar>
void VectorSteps<Scalar>::bilinear_form(const double* x, const double* y, double* sums) const {
  stream_columns(system_.device, extent(), BilinearForm<Scalar>{x, y, width_, skip_}, sums);
  system_.communicator.sum(sums, sums_in_set<Scalar> * width_);
}

template <class Scalar>
void VectorSteps<Scalar>::apply(const LinearOperator& map, const double* x, double* y, double* dot) const {
  map.apply({x, y, dot, skip_, width_});
  if (dot != nullptr) system_.communicator.sum(dot, width_);
}

template <class Scalar>
void VectorSteps<Scalar>::precondition(const double* x, double* y, double* dot) const {
  apply(*system_.preconditioner, x, y, dot);
}

template class VectorSteps<double>;
template class VectorSteps<Complex>;

}  // namespace headrace
