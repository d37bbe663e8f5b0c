#include "solve/krylov/fast_cg/steps.hpp"

#include "runtime/cpu/threads.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::cpu {
namespace {

constexpr Count piece_rows = 1024;

template <bool IsJacobi>
ResidualSums update_rows(const CgVectors& vectors, Range rows, double alpha) {
  // A constant here takes the branch out of the loop.
  DiagonalPreconditioner diagonal = vectors.diagonal;
  diagonal.is_jacobi = IsJacobi;
  double* __restrict u = vectors.u;
  const double* __restrict q = vectors.q;
  const double* __restrict row_scales = vectors.row_scales;

  // One total for each vector lane: the compiler may not reorder a single one.
  constexpr int lanes = 8;
  double rho[lanes] = {};
  double plain[lanes] = {};
  double scaled[lanes] = {};
  const auto update = [&](Count row, int lane) {
    ResidualSums sums = {rho[lane], {plain[lane], scaled[lane]}};
    u[row] = diagonal.update_row(u[row], q[row], row_scales[row], alpha, sums);
    rho[lane] = sums.rho;
    plain[lane] = sums.squares.plain;
    scaled[lane] = sums.squares.scaled;
  };
  Count row = rows.first;
  for (; row + lanes <= rows.last; row += lanes) {
#pragma GCC unroll 1
    for (int lane = 0; lane < lanes; ++lane) update(row + lane, lane);
  }
  for (; row < rows.last; ++row) update(row, 0);

  ResidualSums sums;
  for (int lane = 0; lane < lanes; ++lane) sums += {rho[lane], {plain[lane], scaled[lane]}};
  return sums;
}

HEADRACE_VECTORIZED ResidualSums update_residual_rows(const CgVectors& vectors, Range rows, double alpha) {
  return vectors.diagonal.is_jacobi ? update_rows<true>(vectors, rows, alpha)
                                    : update_rows<false>(vectors, rows, alpha);
}

HEADRACE_VECTORIZED void update_direction_rows(double* __restrict x, double* __restrict p,
                                               const double* __restrict z, Range rows, double alpha,
                                               double beta) {
  for (Count row = rows.first; row < rows.last; ++row) {
    x[row] += alpha * p[row];
    p[row] = z[row] + beta * p[row];
  }
}

class Steps final : public CgSteps {
 public:
  explicit Steps(Device& device) : device_(device) {}

  void update_residual(const CgVectors& vectors, const CgScalars& scalars) const override {
    if (!scalars.state->is_running()) return;
    const double alpha = scalars.state->step_length(scalars.sums->curvature);
    scalars.sums->residual =
        sum_rows(vectors.rows, [&](Range rows) { return update_residual_rows(vectors, rows, alpha); });
  }

  void update_solution_and_direction(const CgVectors& vectors, const double* z,
                                     const CgScalars& scalars) const override {
    CgState& state = *scalars.next_state = *scalars.state;
    const CgSums& sums = *scalars.sums;
    IterationRecord& record = *scalars.record;
    if (!state.is_running()) return;
    if (!state.advance(sums.curvature, state.step_length(sums.curvature), sums.residual, record)) return;
    for_pieces(device_, divide_up(vectors.rows, piece_rows), 4 * vectors.rows, [&](Count piece) {
      update_direction_rows(vectors.x, vectors.p, z, Range::of_piece(piece, piece_rows, vectors.rows),
                            record.alpha, record.beta);
    });
  }

 private:
  template <class Body>
  std::invoke_result_t<Body, Range> sum_rows(Count rows, const Body& body) const {
    return sum_pieces(device_, divide_up(rows, piece_rows), 4 * rows,
                      [&](Count piece) { return body(Range::of_piece(piece, piece_rows, rows)); });
  }

  Device& device_;
};

}  // namespace

std::unique_ptr<CgSteps> make_cg_steps(Device& device) { return std::make_unique<Steps>(device); }

}  // namespace headrace::cpu
