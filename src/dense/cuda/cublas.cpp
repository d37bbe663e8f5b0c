#include "dense/cublas.hpp"

#include <cublas_v2.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include "headrace/error.hpp"

namespace headrace::dense {
namespace {

struct Api {
  decltype(&cublasCreate_v2) create;
  decltype(&cublasDestroy_v2) destroy;
  decltype(&cublasSetStream_v2) set_stream;
  decltype(&cublasSgemm_v2) sgemm;
  decltype(&cublasDgemm_v2) dgemm;
  decltype(&cublasCgemm_v2) cgemm;
  decltype(&cublasZgemm_v2) zgemm;
};

// Null where it is not installed.
const Api* load_api() {
  static const std::optional<Api> api = []() -> std::optional<Api> {
    void* library = dlopen(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(), RTLD_NOW);
    if (library == nullptr) return std::nullopt;
    Api found = {};
    const auto find = [&]<class Function>(Function& function, const char* name) {
      function = reinterpret_cast<Function>(dlsym(library, name));
    };
    find(found.create, "cublasCreate_v2");
    find(found.destroy, "cublasDestroy_v2");
    find(found.set_stream, "cublasSetStream_v2");
    find(found.sgemm, "cublasSgemm_v2");
    find(found.dgemm, "cublasDgemm_v2");
    find(found.cgemm, "cublasCgemm_v2");
    find(found.zgemm, "cublasZgemm_v2");
    return found;
  }();
  return api ? &*api : nullptr;
}

void check_status(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory("out of device memory for cuBLAS");
  if (status != CUBLAS_STATUS_SUCCESS)
    throw DeviceError(fmt::format("cuBLAS failed with the status {}", static_cast<int>(status)));
}

template <class Own, class Gemm, class Scalar>
void call_gemm(Gemm gemm, void* handle, Own one, Own minus_one, Index rows, Index columns, Index depth,
               Strided<Scalar> left, Strided<Scalar> right, Strided<Scalar> target) {
  check_status(gemm(static_cast<cublasHandle_t>(handle), CUBLAS_OP_N, CUBLAS_OP_T, rows, columns, depth,
                    &minus_one, reinterpret_cast<const Own*>(left.data), left.stride,
                    reinterpret_cast<const Own*>(right.data), right.stride, &one,
                    reinterpret_cast<Own*>(target.data), target.stride));
}

}  // namespace

std::unique_ptr<Cublas> Cublas::open(Device& device) {
  const Api* api = load_api();
  if (api == nullptr) return nullptr;
  std::unique_ptr<Cublas> cublas(new Cublas(device));
  cublasHandle_t handle = nullptr;
  const cublasStatus_t status = api->create(&handle);
  // Room may be found later, and then it is not missing.
  if (status == CUBLAS_STATUS_ALLOC_FAILED) check_status(status);
  if (status != CUBLAS_STATUS_SUCCESS) return nullptr;
  cublas->handle_ = handle;
  check_status(api->set_stream(handle, static_cast<cudaStream_t>(device.stream())));
  return cublas;
}

Cublas::~Cublas() {
  const DeviceScope scope(device_);
  if (handle_ != nullptr) load_api()->destroy(static_cast<cublasHandle_t>(handle_));
}

template <class Scalar>
void Cublas::subtract_product(Index rows, Index columns, Index depth, Strided<Scalar> left,
                              Strided<Scalar> right, Strided<Scalar> target) const {
  const Api& api = *load_api();
  const auto call = [&](auto gemm, auto one, auto minus_one) {
    call_gemm(gemm, handle_, one, minus_one, rows, columns, depth, left, right, target);
  };
  if constexpr (std::is_same_v<Scalar, float>) call(api.sgemm, 1.0F, -1.0F);
  if constexpr (std::is_same_v<Scalar, double>) call(api.dgemm, 1.0, -1.0);
  if constexpr (std::is_same_v<Scalar, ComplexOf<float>>) call(api.cgemm, cuComplex{1, 0}, cuComplex{-1, 0});
  if constexpr (std::is_same_v<Scalar, Complex>)
    call(api.zgemm, cuDoubleComplex{1, 0}, cuDoubleComplex{-1, 0});
}

template void Cublas::subtract_product(Index, Index, Index, Strided<float>, Strided<float>,
                                       Strided<float>) const;
template void Cublas::subtract_product(Index, Index, Index, Strided<double>, Strided<double>,
                                       Strided<double>) const;
template void Cublas::subtract_product(Index, Index, Index, Strided<ComplexOf<float>>,
                                       Strided<ComplexOf<float>>, Strided<ComplexOf<float>>) const;
template void Cublas::subtract_product(Index, Index, Index, Strided<Complex>, Strided<Complex>,
                                       Strided<Complex>) const;

}  // namespace headrace::dense
