#include "dense/cpu/product.hpp"

#include <gtest/gtest.h>

#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

template <class Scalar>
std::vector<Scalar> random_scalars(Count size, int seed) {
  const Vector parts = random_vector(2 * size, seed);
  std::vector<Scalar> values(size);
  for (Count i = 0; i < size; ++i) {
    values[i] = static_cast<RealOf<Scalar>>(parts[2 * i]);
    if constexpr (is_complex_scalar<Scalar>)
      values[i].imaginary = static_cast<RealOf<Scalar>>(parts[2 * i + 1]);
  }
  return values;
}

template <class Scalar>
Scalar expected_entry(const dense::Update<Scalar>& update, Index i, Index j) {
  Scalar sum = update.overwrites ? 0 : update.target[j][i];
  const auto right = [&](Index p) { return conjugate_if(update.conjugates, update.right[p][j]); };
  for (Index p = 0; p < update.last_pivot; ++p) {
    sum -= update.left[p][i] * update.pivots[p][p] * right(p);
    if (update.couplings[p] == Scalar(0)) continue;
    sum -= update.left[p + 1][i] * update.couplings[p] * right(p);
    sum -= update.left[p][i] * conjugate_if(update.conjugates, update.couplings[p]) * right(p + 1);
  }
  return sum;
}

template <class Scalar>
void expect_updates(Index pivots, Index columns, Index below, bool is_flagged) {
  const Index rows = pivots + columns + below;
  std::vector<Scalar> left = random_scalars<Scalar>(dense::packed_size(rows, pivots), 1);
  std::vector<Scalar> right = random_scalars<Scalar>(std::ssize(left), 2);
  std::vector<Scalar> couplings = random_scalars<Scalar>(pivots, 3);
  for (Index p = 0; p < pivots; ++p) couplings[p] = p % 3 == 0 && p + 1 < pivots ? couplings[p] : 0;
  std::vector<Scalar> before = random_scalars<Scalar>(dense::packed_size(rows - pivots, columns), 4);
  const dense::Update<Scalar> reference = {{before.data(), rows, pivots},
                                           pivots,
                                           pivots + columns,
                                           {left.data(), rows},
                                           {right.data(), rows},
                                           0,
                                           pivots,
                                           {left.data(), rows},
                                           couplings.data(),
                                           is_flagged,
                                           is_flagged};

  const std::shared_ptr<Device> cpu = open_cpu_device({});
  std::vector<dense::Worker> workers;
  workers.reserve(3);
  for (int i = 0; i < 3; ++i) workers.emplace_back(*cpu);
  for (int vectors = 0; vectors <= static_cast<int>(dense::vectors_of_this_cpu()); ++vectors) {
    std::vector<Scalar> after = before;
    dense::Update<Scalar> update = reference;
    update.target.data = after.data();
    dense::subtract_product(update, dense::Workers(workers), static_cast<dense::Vectors>(vectors));
    double worst = 0;
    for (Index j = pivots; j < pivots + columns; j += 1 + columns / 40) {
      for (Index i = j; i < rows; ++i)
        worst =
            std::max<double>(worst, rough_magnitude(update.target[j][i] - expected_entry(reference, i, j)));
    }
    EXPECT_LE(worst, 30 * (pivots + 1) * std::numeric_limits<RealOf<Scalar>>::epsilon())
        << pivots << " " << columns << " " << vectors;
  }
}

template <class Scalar>
class DenseProduct : public ::testing::Test {};
using Scalars = ::testing::Types<double, float, ComplexOf<double>, ComplexOf<float>>;
TYPED_TEST_SUITE(DenseProduct, Scalars);

TYPED_TEST(DenseProduct, AgreesWithPlainSumsInEveryWidthOfVector) {
  for (const auto [pivots, columns, below] :
       {std::array{0, 5, 2}, {1, 1, 0}, {7, 13, 61}, {301, 9, 50}, {2, 790, 3}}) {
    for (const bool is_flagged : {false, true}) expect_updates<TypeParam>(pivots, columns, below, is_flagged);
  }
}

}  // namespace
}  // namespace headrace::testing
