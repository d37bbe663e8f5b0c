#include <algorithm>
#include <optional>
#include <stdexcept>

#include <cublas_v2.h>
#include <cusparse.h>

#include "cusparse_peer.hpp"
#include "measure.hpp"
#include "runtime/cuda/cuda_device.hpp"

namespace headrace::bench {
namespace {

using gpu::Owned;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) throw std::runtime_error(cusparseGetErrorString(status));
}
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

template <class Handle, auto Destroy, class Create, class... Arguments>
Owned<Handle, Destroy> create(Create call, Arguments... arguments) {
  Handle handle = nullptr;
  check(call(&handle, arguments...));
  return Owned<Handle, Destroy>(handle);
}

// One of cuSPARSE's layouts and algorithms.
class Spmv {
 public:
  static Spmv csr(cusparseHandle_t library, const DeviceProblem& on, cusparseSpMVAlg_t algorithm) {
    Spmv spmv(library, on, algorithm);
    spmv.matrix_ = create<cusparseSpMatDescr_t, cusparseDestroySpMat>(
        cusparseCreateCsr, on.rows, on.rows, on.indices.size(), on.offsets.data(), on.indices.data(),
        on.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, spmv.type_);
    spmv.prepare(on);
    return spmv;
  }

  // Nothing where the padding would more than double the matrix.
  static std::optional<Spmv> sliced(cusparseHandle_t library, const HostCsr& a, const DeviceProblem& on,
                                    int rows) {
    std::vector<int> starts = {0};
    for (Count first = 0; first < a.rows; first += rows) {
      Count width = 0;
      for (Count row = first; row < std::min(first + rows, a.rows); ++row) {
        width = std::max(width, a.row_offsets[row + 1] - a.row_offsets[row]);
      }
      if (starts.back() + width * rows > std::min<Count>(2 * a.nonzeros() + 4096, INT32_MAX))
        return std::nullopt;
      starts.push_back(static_cast<int>(starts.back() + width * rows));
    }
    HostArray<int> indices(starts.back());
    const Count parts = a.is_complex ? 2 : 1;
    HostArray<double> values(starts.back() * parts);
#pragma omp parallel for
    for (Count row = 0; row < (std::ssize(starts) - 1) * rows; ++row) {
      Count entry = a.row_offsets[std::min(row, a.rows)];
      const Count last = a.row_offsets[std::min(row + 1, a.rows)];
      for (Count place = starts[row / rows] + row % rows; place < starts[row / rows + 1];
           place += rows, ++entry) {
        indices[place] = entry < last ? a.column_indices[entry] : -1;
        for (Count part = 0; part < parts; ++part)
          values[place * parts + part] = entry < last ? a.values[entry * parts + part] : 0;
      }
    }

    Spmv spmv(library, on, CUSPARSE_SPMV_SELL_ALG1);
    spmv.starts_ = upload(on.device, starts);
    spmv.indices_ = upload(on.device, indices);
    spmv.values_ = upload(on.device, values);
    spmv.matrix_ = create<cusparseSpMatDescr_t, cusparseDestroySpMat>(
        cusparseCreateSlicedEll, a.rows, a.columns, a.nonzeros(), starts.back(), rows, spmv.starts_.data(),
        spmv.indices_.data(), spmv.values_.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_BASE_ZERO, spmv.type_);
    spmv.prepare(on);
    return spmv;
  }

  void multiply(double* x, double* y) const {
    check(cusparseDnVecSetValues(x_.get(), x));
    check(cusparseDnVecSetValues(y_.get(), y));
    call(cusparseSpMV, scratch_.data());
  }

 private:
  Spmv(cusparseHandle_t library, const DeviceProblem& on, cusparseSpMVAlg_t algorithm)
      : library_(library), type_(is_complex(on.type) ? CUDA_C_64F : CUDA_R_64F), algorithm_(algorithm) {}

  template <class Function, class Last>
  void call(Function function, Last last) const {
    // A real product reads their first halves.
    const double2 one = {1, 0};
    const double2 zero = {0, 0};
    check(function(library_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), x_.get(), &zero, y_.get(),
                   type_, algorithm_, last));
  }

  void prepare(const DeviceProblem& on) {
    x_ = create<cusparseDnVecDescr_t, cusparseDestroyDnVec>(cusparseCreateDnVec, on.rows, on.b.data(), type_);
    y_ = create<cusparseDnVecDescr_t, cusparseDestroyDnVec>(cusparseCreateDnVec, on.rows, on.x.data(), type_);
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    scratch_ = {on.device, static_cast<Count>(bytes)};
    if (algorithm_ != CUSPARSE_SPMV_SELL_ALG1) call(cusparseSpMV_preprocess, scratch_.data());
  }

  cusparseHandle_t library_;
  cudaDataType type_;
  cusparseSpMVAlg_t algorithm_;
  Buffer<int> starts_;
  Buffer<int> indices_;
  Buffer<double> values_;
  Buffer<char> scratch_;
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix_;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> x_;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> y_;
};

struct Scalars {
  double rho;
  double next_rho;
  double curvature;
  double alpha;
  double minus_alpha;
  double beta;
  double norm;
};

// The zero tests keep a system that is solved exactly, between two looks, from turning into NaN.
__global__ void set_alpha(Scalars* s) {
  s->alpha = s->curvature != 0 ? s->rho / s->curvature : 0;
  s->minus_alpha = -s->alpha;
}

__global__ void set_beta(Scalars* s) {
  s->beta = s->rho != 0 ? s->next_rho / s->rho : 0;
  s->rho = s->next_rho;
}

std::vector<double> inverse_diagonal(const HostCsr& a) {
  std::vector<double> inverse(a.rows, 1);
#pragma omp parallel for
  for (Count row = 0; row < a.rows; ++row) {
    for (Count k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      if (a.column_indices[k] == row) inverse[row] = 1 / a.values[k];
    }
  }
  return inverse;
}

}  // namespace

struct CusparsePeer::Impl {
  const DeviceProblem& on;
  Buffer<double> inverse_diagonal;
  Owned<cusparseHandle_t, cusparseDestroy> sparse;
  Owned<cublasHandle_t, cublasDestroy> dense;
  std::vector<PeerProduct> products;
  std::unique_ptr<Spmv> fastest;
};

CusparsePeer::CusparsePeer(const Context& context, const Problem& problem, const DeviceProblem& on)
    : impl_(new Impl{on, upload(on.device, inverse_diagonal(problem.matrix)),
                     create<cusparseHandle_t, cusparseDestroy>(cusparseCreate),
                     create<cublasHandle_t, cublasDestroy>(cublasCreate)}) {
  cusparseHandle_t sparse = impl_->sparse.get();
  check(cusparseSetStream(sparse, gpu::stream_of(on.device)));
  check(cublasSetStream(impl_->dense.get(), gpu::stream_of(on.device)));
  check(cublasSetPointerMode(impl_->dense.get(), CUBLAS_POINTER_MODE_DEVICE));

  const auto consider = [&](const std::string& name, bool is_sliced, std::optional<Spmv> spmv) {
    if (!spmv) return;
    const double seconds = median_seconds(context, 40, [&] { spmv->multiply(on.b.data(), on.x.data()); });
    check_product(problem, on.take_x(), name);
    if (impl_->products.empty() || seconds < impl_->products[0].seconds) {
      impl_->fastest = std::make_unique<Spmv>(std::move(*spmv));
    }
    impl_->products.push_back({name, seconds, is_sliced});
    std::ranges::sort(impl_->products, {}, &PeerProduct::seconds);
  };
  consider("CSR ALG1", false, Spmv::csr(sparse, on, CUSPARSE_SPMV_CSR_ALG1));
  consider("CSR ALG2", false, Spmv::csr(sparse, on, CUSPARSE_SPMV_CSR_ALG2));
  for (const int rows : {32, 128}) {
    consider("sliced ELL " + std::to_string(rows), true, Spmv::sliced(sparse, problem.matrix, on, rows));
  }
}

CusparsePeer::~CusparsePeer() = default;

const std::vector<PeerProduct>& CusparsePeer::products() const { return impl_->products; }

PeerSolve CusparsePeer::solve(double tolerance) {
  constexpr int iterations_between_looks = 10;
  constexpr int max_iterations = 100'000;
  const DeviceProblem& on = impl_->on;
  Device& device = on.device;
  cublasHandle_t blas = impl_->dense.get();
  cudaStream_t stream = gpu::stream_of(device);
  const int n = static_cast<int>(on.b.size());
  const Buffer<double> r(device, n);
  const Buffer<double> q(device, n);
  Buffer<double> z(device, n);
  Buffer<double> p(device, n);
  const Buffer<Scalars> scalars(device, 1);
  Scalars* s = scalars.data();

  const auto precondition = [&](double* to, double* rho) {
    check(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r.data(), n, impl_->inverse_diagonal.data(), 1, to, n));
    check(cublasDdot(blas, n, r.data(), 1, to, 1, rho));
  };
  const auto squared_residual = [&] {
    check(cublasDdot(blas, n, r.data(), 1, r.data(), 1, &s->norm));
    return read_value(device, &s->norm);
  };

  device.synchronize();
  Stopwatch stopwatch;
  device.fill_bytes(on.x.data(), 0, on.x.bytes());
  device.copy(r.data(), on.b.data(), r.bytes());
  precondition(p.data(), &s->rho);
  const double target = tolerance * tolerance * squared_residual();
  int iterations = 0;
  do {
    impl_->fastest->multiply(p.data(), q.data());
    check(cublasDdot(blas, n, p.data(), 1, q.data(), 1, &s->curvature));
    set_alpha<<<1, 1, 0, stream>>>(s);
    check(cublasDaxpy(blas, n, &s->alpha, p.data(), 1, on.x.data(), 1));
    check(cublasDaxpy(blas, n, &s->minus_alpha, q.data(), 1, r.data(), 1));
    precondition(z.data(), &s->next_rho);
    set_beta<<<1, 1, 0, stream>>>(s);
    // The new direction is built in z's place, which saves a pass.
    check(cublasDaxpy(blas, n, &s->beta, p.data(), 1, z.data(), 1));
    p.swap(z);
    ++iterations;
  } while (iterations % iterations_between_looks != 0 ||
           (squared_residual() > target && iterations < max_iterations));
  return {stopwatch.lap(), iterations};
}

}  // namespace headrace::bench
