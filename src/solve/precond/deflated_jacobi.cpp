#include "solve/precond/deflated_jacobi.hpp"

#include <cmath>

#include "runtime/stream_columns.hpp"

namespace headrace {
namespace {

// Of the entries' sum over the diagonal's. Above these the iterations saved do not pay for the further
// passes, and below them the matrix is as good as singular.
constexpr double most_grounding = 1e-2;
constexpr double least_grounding = 1e-10;

// In units of a typical row's scale, so that none overflows, and as if the diagonal were positive.
struct RowSums {
  double entries = 0;
  // Those of the rows that have more than a diagonal.
  double coupled = 0;
  double magnitudes = 0;
  double diagonal = 0;

  HEADRACE_HD void operator+=(const RowSums& other) {
    entries += other.entries;
    coupled += other.coupled;
    magnitudes += other.magnitudes;
    diagonal += other.diagonal;
  }
};

struct AddUp {
  static constexpr int sums = 1;
  Product product;

  HEADRACE_HD bool begin(int /*column*/) const { return !product.is_skipped(); }
  HEADRACE_HD void operator()(Count /*row*/, Count at, double* sum) const { *sum += product.x[at]; }
};

struct DivideAndShift {
  static constexpr int sums = 1;
  Product product;
  const double* row_scales;
  const double* sum;
  double typical_scale;
  double energy;
  double shift = 0;

  HEADRACE_HD bool begin(int column) {
    shift = sum[column] / energy / typical_scale;
    return !product.is_skipped();
  }
  HEADRACE_HD void operator()(Count row, Count at, double* dot) const {
    *dot += product.finish(at, product.x[at] / row_scales[row] + shift);
  }
};

class DeflatedJacobi final : public ApproximateInverse {
 public:
  DeflatedJacobi(const System& system, double energy)
      : ApproximateInverse(system),
        matrix_(*system.entries),
        energy_(energy),
        sum_(Buffer<double>::zeros(system.device, max_vectors)) {}

  void apply(const Product& product) const override {
    const Extent extent = {matrix_.rows, product.width};
    stream_columns(matrix_.device(), extent, AddUp{product}, sum_.data());
    matrix_.communicator.sum(sum_.data(), product.width);
    stream_columns(
        matrix_.device(), extent,
        DivideAndShift{product, matrix_.row_scales.data(), sum_.data(), system_.typical_scale, energy_},
        product.dot);
  }

  std::size_t bytes() const override { return 4 * matrix_.row_scales.bytes(); }
  std::string detail() const override { return "with the mean solved for apart"; }

 private:
  const MatrixPart& matrix_;
  double energy_;
  Buffer<double> sum_;
};

std::unique_ptr<ApproximateInverse> deflate_where_it_pays(const System& system) {
  const MatrixPart& matrix = *system.entries;
  Device& device = matrix.device();
  const Buffer<double> ones_buffer(device, matrix.rows);
  const Buffer<double> sums_buffer(device, matrix.rows);
  double* ones = ones_buffer.data();
  const double* sums = sums_buffer.data();
  for_each(device, matrix.rows, [=] HEADRACE_HD(Count i) { ones[i] = 1; });
  matrix.product().apply({ones, sums_buffer.data()});

  const double* row_scales = matrix.row_scales.data();
  const double unit = 1 / matrix.diagonal.typical_scale();
  const double sign = matrix.diagonal.negative ? -1 : 1;
  const RowSums all = matrix.communicator.merge(
      reduce<RowSums>(device, matrix.rows, [=] HEADRACE_HD(Count i, RowSums & total) {
        const double sum = sign * sums[i];
        total +=
            {sum * unit, sum != row_scales[i] ? sum * unit : 0, std::fabs(sum) * unit, row_scales[i] * unit};
      }));
  // A singular graph has sums too: its entries' rounding, which mostly cancels, and those of lone nodes.
  const bool pays = all.coupled > all.magnitudes / 2 && all.entries > least_grounding * all.diagonal &&
                    all.entries < most_grounding * all.diagonal;
  return pays ? std::make_unique<DeflatedJacobi>(system, all.entries) : nullptr;
}

}  // namespace

std::unique_ptr<ApproximateInverse> make_deflated_jacobi(const System& system) {
  std::unique_ptr<ApproximateInverse> deflated;
  try {
    system.communicator.together([&] { deflated = deflate_where_it_pays(system); });
  } catch (const OutOfMemory&) {
    return nullptr;
  }
  return deflated;
}

}  // namespace headrace
