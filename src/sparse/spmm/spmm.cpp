#include "sparse/spmm/spmm.hpp"

#include "sparse/multivector.hpp"
#include "sparse/spmm/rows.hpp"

namespace headrace::spmm {
namespace {

template <class AnyRows, class Pass>
void run(Device& device, const AnyRows& rows, const Pass& pass) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::multiply_columns(device, rows, pass);
  }
  if (!pass.is_skipped()) cpu::multiply_columns(device, rows, pass);
}

void run_with_long_rows(Device& device, const ProductRows& rows, Count count, const LongRowsView& long_rows,
                        const Product& product) {
  if (long_rows.count == 0) return run(device, rows, product);
  const auto step = [&](const ProductRows& some, const double* x, double* y) {
    run(device, some, Product{x, y, nullptr, product.skip, product.width});
  };
  step(rows, product.x, product.y);
  step(PieceRows{{long_rows.indices, long_rows.values}, long_rows}, product.x, long_rows.piece_sums);
  step(PieceSumRows{long_rows}, long_rows.piece_sums, product.y);
  add_dots(device, count, product);
}

}  // namespace

void multiply(Device& device, const DiagonalsView& matrix, const Product& product) {
  run(device, ProductRows(DiagonalRows<double>{matrix, matrix.values}), product);
}

void multiply(Device& device, const EllrtView& matrix, const Product& product) {
  run(device, ProductRows(EllrtRows{matrix}), product);
}

void multiply(Device& device, const SlicesView& matrix, const Product& product) {
  run_with_long_rows(device, SliceRows<double>{matrix, matrix.values}, matrix.rows, matrix.long_rows,
                     product);
}

void multiply(Device& device, const TiledCsrView& matrix, const Product& product) {
  const CsrArrays& csr = matrix.csr;
  run_with_long_rows(device, CsrRows{{csr.indices, csr.values}, csr}, csr.rows, matrix.long_rows, product);
}

void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep) {
  run(device, SweepRows(DiagonalRows<float>{matrix, values}), sweep);
}

void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep) {
  run(device, SweepRows(SliceRows<float>{matrix, values}), sweep);
}

void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep) {
  const int columns = matrix.block_columns;
  run(device,
      columns == 1   ? SweepRows(UnknownRows<1>{matrix})
      : columns == 3 ? SweepRows(UnknownRows<3>{matrix})
      : columns == 6 ? SweepRows(UnknownRows<6>{matrix})
                     : SweepRows(UnknownRows<0>{matrix}),
      sweep);
}

}  // namespace headrace::spmm
