// NVIDIA's cuDSS 1.0, where CMake was given its folder as CUDSS_ROOT.
#include "peer.hpp"

#ifdef HEADRACE_CUDSS_THREADS
#include <cudss.h>

#include "base/stopwatch.hpp"

namespace headrace::bench {
namespace {

void require(cudssStatus_t status) {
  if (status != CUDSS_STATUS_SUCCESS) throw std::runtime_error("cuDSS's status " + std::to_string(status));
}

struct Handles {
  Handles() = default;
  Handles(const Handles&) = delete;
  Handles& operator=(const Handles&) = delete;
  ~Handles() {
    for (cudssMatrix_t matrix : {a, b, x}) cudssMatrixDestroy(matrix);
    cudssDataDestroy(library, data);
    cudssConfigDestroy(config);
    cudssDestroy(library);
  }

  cudssHandle_t library = nullptr;
  cudssConfig_t config = nullptr;
  cudssData_t data = nullptr;
  cudssMatrix_t a = nullptr;
  cudssMatrix_t b = nullptr;
  cudssMatrix_t x = nullptr;
};

DirectRun run_cudss(const Context& context, const DirectProblem& given, int refinements, bool matches) {
  Device& device = *device_of(context);
  const DeviceProblem vectors(context, given.problem);
  const Buffer<int> offsets = upload(device, given.offsets);
  const Buffer<int> columns = upload(device, given.columns);
  const Buffer<double> values = upload(device, given.values);
  const bool is_complex = given.problem.matrix.is_complex;
  const cudaDataType_t scalar = is_complex ? CUDA_C_64F : CUDA_R_64F;
  const cudssMatrixType_t type = given.kind == DirectKind::general     ? CUDSS_MTYPE_GENERAL
                                 : given.kind == DirectKind::symmetric ? CUDSS_MTYPE_SYMMETRIC
                                 : is_complex                          ? CUDSS_MTYPE_HPD
                                                                       : CUDSS_MTYPE_SPD;
  const Count rows = vectors.rows;
  Handles own;
  require(cudssCreate(&own.library));
  require(cudssSetStream(own.library, static_cast<cudaStream_t>(context.stream())));
  require(cudssSetThreadingLayer(own.library, HEADRACE_CUDSS_THREADS));
  require(cudssConfigCreate(&own.config));
  require(cudssConfigSet(own.config, CUDSS_CONFIG_IR_N_STEPS, &refinements, sizeof refinements));
  const cudssMatchingAlg_t matching = matches ? CUDSS_MATCHING_ALG_AUTO : CUDSS_MATCHING_ALG_NONE;
  require(cudssConfigSet(own.config, CUDSS_CONFIG_MATCHING_ALG, &matching, sizeof matching));
  require(cudssDataCreate(own.library, &own.data));
  require(cudssMatrixCreateCsr(&own.a, rows, rows, columns.size(), offsets.data(), nullptr, columns.data(),
                               values.data(), CUDA_R_32I, CUDA_R_32I, scalar, type,
                               type == CUDSS_MTYPE_GENERAL ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_UPPER,
                               CUDSS_BASE_ZERO));
  require(cudssMatrixCreateDn(&own.b, rows, 1, rows, vectors.b.data(), scalar, CUDSS_LAYOUT_COL_MAJOR));
  require(cudssMatrixCreateDn(&own.x, rows, 1, rows, vectors.x.data(), scalar, CUDSS_LAYOUT_COL_MAJOR));

  const auto seconds_of = [&](int phase) {
    context.synchronize();
    Stopwatch stopwatch;
    require(cudssExecute(own.library, phase, own.config, own.data, own.a, own.x, own.b));
    context.synchronize();
    return stopwatch.lap();
  };
  DirectRun run = {seconds_of(CUDSS_PHASE_ANALYSIS), seconds_of(CUDSS_PHASE_FACTORIZATION),
                   seconds_of(CUDSS_PHASE_SOLVE)};
  std::int64_t entries = 0;
  std::size_t written = 0;
  require(cudssDataGet(own.library, own.data, CUDSS_DATA_LU_NNZ, &entries, sizeof entries, &written));
  run.entries = static_cast<double>(entries);
  run.x = vectors.take_x();
  return run;
}

}  // namespace

std::vector<DirectPeer> cudss_peers(const Context& context) {
  const auto with = [context](int refinements, bool matches) {
    return [=](const DirectProblem& given) { return run_cudss(context, given, refinements, matches); };
  };
  return {{"cuDSS", with(0, false)},
          {"cuDSS, 10 refinements", with(10, false)},
          {"cuDSS, matching, 2 refinements", with(2, true)}};
}

}  // namespace headrace::bench
#else
std::vector<headrace::bench::DirectPeer> headrace::bench::cudss_peers(const Context& /*context*/) {
  return {};
}
#endif
