// Each layout's product with one vector, written twice: in sparse/cpu and in sparse/cuda.
#pragma once

#include "sparse/operator.hpp"
#include "sparse/spmm/spmm.hpp"

namespace headrace {

namespace cpu {

void multiply(Device& device, const DiagonalsView& matrix, const Product& product);
void multiply(Device& device, const EllrtView& matrix, const Product& product);
void multiply(Device& device, const SlicesView& matrix, const Product& product);
void multiply(Device& device, const TiledCsrView& matrix, const Product& product);

// With `values` in place of the view's own.
void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep);
void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep);

}  // namespace cpu

namespace gpu {

void multiply(Device& device, const DiagonalsView& matrix, const Product& product);
void multiply(Device& device, const EllrtView& matrix, const Product& product);
void multiply(Device& device, const SlicesView& matrix, const Product& product);
void multiply(Device& device, const TiledCsrView& matrix, const Product& product);

void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep);
void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep);

}  // namespace gpu

// The values times `scale`, in single precision.
Buffer<float> narrow_values(Device& device, const Buffer<double>& values, double scale);

template <class View>
void run_product(Device& device, const View& matrix, const Product& product) {
  if (product.width > 1) return spmm::multiply(device, matrix, product);
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::multiply(device, matrix, product);
  }
  if (!product.is_skipped()) cpu::multiply(device, matrix, product);
}

template <class View>
void run_sweep(Device& device, const View& matrix, const float* values, const Sweep& sweep) {
  if (sweep.width > 1) return spmm::sweep(device, matrix, values, sweep);
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::sweep(device, matrix, values, sweep);
  }
  if (!sweep.is_skipped()) cpu::sweep(device, matrix, values, sweep);
}

}  // namespace headrace
