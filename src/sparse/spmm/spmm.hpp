// The products and sweeps of each layout with several columns. They only queue their work. Unlike a single
// product, one of them may spread a value that is not finite to any row of its own column.
#pragma once

#include "sparse/layouts/views.hpp"
#include "sparse/operator.hpp"

namespace headrace {

struct PlainRowsView;
struct TiledCsrView;

namespace spmm {

void multiply(Device& device, const DiagonalsView& matrix, const Product& product);
void multiply(Device& device, const EllrtView& matrix, const Product& product);
void multiply(Device& device, const SlicesView& matrix, const Product& product);
void multiply(Device& device, const TiledCsrView& matrix, const Product& product);

void sweep(Device& device, const DiagonalsView& matrix, const float* values, const Sweep& sweep);
void sweep(Device& device, const SlicesView& matrix, const float* values, const Sweep& sweep);
void sweep(Device& device, const PlainRowsView& matrix, const Sweep& sweep);

}  // namespace spmm
}  // namespace headrace
