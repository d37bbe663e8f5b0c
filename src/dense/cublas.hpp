// Large products on a GPU. cuBLAS is loaded when first needed, since that takes longer than most solves.
#pragma once

#include <memory>

#include "runtime/complex.hpp"
#include "runtime/device.hpp"

namespace headrace::dense {

template <class Scalar>
struct Strided {
  Scalar* data;
  Index stride;
};

class Cublas {
 public:
  // Null where the library is not installed. The device is a GPU, and outlives the result.
  static std::unique_ptr<Cublas> open(Device& device);
  Cublas(const Cublas&) = delete;
  Cublas& operator=(const Cublas&) = delete;
  ~Cublas();

  // Queues target -= left right', with the plain transpose. For real and complex numbers in both precisions.
  template <class Scalar>
  void subtract_product(Index rows, Index columns, Index depth, Strided<Scalar> left, Strided<Scalar> right,
                        Strided<Scalar> target) const;

 private:
  explicit Cublas(Device& device) : device_(device) {}

  Device& device_;
  void* handle_ = nullptr;
};

}  // namespace headrace::dense
