// Each layout's product, written twice: in sparse/cpu and in sparse/cuda.
#pragma once

#include "sparse/operator.hpp"

namespace headrace {

struct DiagonalsView;
struct EllrtView;
struct SlicesView;
struct TiledCsrView;

namespace cpu {

void multiply(Device& device, const DiagonalsView& matrix, const Product& product);
void multiply(Device& device, const EllrtView& matrix, const Product& product);
void multiply(Device& device, const SlicesView& matrix, const Product& product);
void multiply(Device& device, const TiledCsrView& matrix, const Product& product);

}  // namespace cpu

namespace gpu {

void multiply(Device& device, const DiagonalsView& matrix, const Product& product);
void multiply(Device& device, const EllrtView& matrix, const Product& product);
void multiply(Device& device, const SlicesView& matrix, const Product& product);
void multiply(Device& device, const TiledCsrView& matrix, const Product& product);

}  // namespace gpu

template <class View>
void run_product(Device& device, const View& matrix, const Product& product) {
  if constexpr (with_cuda) {
    if (device.is_gpu()) return gpu::multiply(device, matrix, product);
  }
  if (!product.is_skipped()) cpu::multiply(device, matrix, product);
}

}  // namespace headrace
