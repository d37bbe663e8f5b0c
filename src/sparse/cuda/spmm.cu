// A few threads share each row's columns, 16 or 32 bytes to each, so that one access of a warp takes whole
// rows of x. Where rows are long or few, several such groups share a row's entries.
#include <bit>

#include "runtime/cuda/column_sums.cuh"
#include "runtime/team.hpp"
#include "sparse/spmm/rows.hpp"

namespace headrace::gpu {
namespace {

constexpr int block_threads = 256;

// A thread's bytes of a row, the entries that it has in flight, and the blocks to a multiprocessor.
struct Tuning {
  int bytes;
  int batch;
  int resident_blocks;
};

// The best of a dozen on meshes. Diagonals read rows of x in order, and gain from fewer threads to each;
// where the rows are scattered, that costs the cache more lookups than it saves instructions.
template <class Rows, class Form, class Real>
constexpr Tuning tuning =
    std::is_same_v<Rows, spmm::DiagonalRows<Real>> ? (Form::side == 1 ? Tuning{32, 4, 4} : Tuning{32, 2, 2})
    : Form::side > 1                               ? Tuning{16, 2, 3}
    : Rows::has_forms                              ? Tuning{16, 8, 4}
                                                   : Tuning{16, 4, 5};
static_assert(DiagonalsView::max_diagonals % 4 == 0);

// Fewer spend more on adding up their sums than they gain.
constexpr int least_entries_per_group = 12;
// A row with more entries than this for each of its groups is taken by the whole warp.
constexpr int most_entries_per_group = 256;

template <class Real, int Count>
struct alignas(Count * sizeof(Real) < 16 ? Count * sizeof(Real) : 16) Pack {
  Real at[Count];
};

// The threads of a row, as powers of two: those of a group, and its groups.
struct Sharing {
  int group_bits;
  int team_bits;
};

// One thread's columns of x.
template <class Real, int N>
struct OwnColumns {
  const char* first;
  unsigned row_bytes;

  __device__ Pack<Real, N> operator[](unsigned row) const {
    return *reinterpret_cast<const Pack<Real, N>*>(first + std::size_t{row} * row_bytes);
  }
};

// All their loads are in flight before the first is needed.
template <class Form, class Real, int N, int Batch>
__device__ __forceinline__ void add_batch(const spmm::Entry<Real, Form> (&entries)[Batch],
                                          OwnColumns<Real, N> x, Real (&sums)[Form::side][N]) {
  Pack<Real, N> factors[Batch][Form::side];
#pragma unroll
  for (int e = 0; e < Batch * Form::side; ++e)
    factors[e / Form::side][e % Form::side] = x[entries[e / Form::side].column * Form::side + e % Form::side];
#pragma unroll
  for (int b = 0; b < Batch; ++b) {
#pragma unroll
    for (int e = 0; e < Form::side * Form::side * N; ++e) {
      const int i = e / N % Form::side, j = e / N / Form::side, c = e % N;
      sums[i][c] = fma(Form::at(entries[b].values, i, j), factors[b][j].at[c], sums[i][c]);
    }
  }
}

template <class Form, int Batch, class Rows, class Row, class Real, int N>
__device__ __forceinline__ void add_entries(const Rows& rows, const Row& row, int first, int step,
                                            OwnColumns<Real, N> x, Real (&sums)[Form::side][N]) {
#pragma unroll 1
  for (int k = first; k < row.length; k += Batch * step) {
    spmm::Entry<Real, Form> entries[Batch];
#pragma unroll
    for (int b = 0; b < Batch; ++b) entries[b] = rows.template entry<Form>(row, k + b * step);
    add_batch(entries, x, sums);
  }
}

// A slice of single entries has them in pairs, which halves the loads.
template <class Form, int Batch, class Column, class Real, int N>
__device__ __forceinline__ void add_pairs(const Real* values, const Column* columns, const Index* pages,
                                          int width, int lane, OwnColumns<Real, N> x, Real (&sums)[1][N]) {
  using View = SlicesView;
  using ValuePair = std::conditional_t<sizeof(Real) == sizeof(double), double2, float2>;
  using ColumnPair = std::conditional_t<sizeof(Column) == sizeof(Index), int2, ushort2>;
  const auto decode = [&](unsigned stored) -> Index {
    return sizeof(Column) == sizeof(Index)
               ? stored
               : __ldg(pages + (stored >> View::page_bits)) + (stored & View::page_mask);
  };
  const int odd_place = (width - 1) * View::lanes + lane;
  const unsigned odd_column = width % 2 != 0 ? __ldcs(columns + odd_place) : 0;
  const Real odd_value = width % 2 != 0 ? __ldcs(values + odd_place) : 0;
  const auto* value_pairs = reinterpret_cast<const ValuePair*>(values) + lane;
  const auto* column_pairs = reinterpret_cast<const ColumnPair*>(columns) + lane;
#pragma unroll 1
  for (int left = width / 2; left > 0; left -= Batch / 2) {
    spmm::Entry<Real, Form> entries[Batch];
#pragma unroll
    for (int b = 0; b < Batch / 2; ++b) {
      const ColumnPair column = b < left ? __ldcs(column_pairs + b * View::lanes) : ColumnPair{};
      const ValuePair value = b < left ? __ldcs(value_pairs + b * View::lanes) : ValuePair{};
      entries[2 * b] = {decode(column.x), {value.x}};
      entries[2 * b + 1] = {decode(column.y), {value.y}};
    }
    add_batch(entries, x, sums);
    value_pairs += Batch / 2 * View::lanes;
    column_pairs += Batch / 2 * View::lanes;
  }
  if (width % 2 == 0) return;
  const spmm::Entry<Real, Form> odd[] = {{decode(odd_column), {odd_value}}};
  add_batch(odd, x, sums);
}

template <class Form, int Batch, class Rows, class Row, class Real, int N>
__device__ __forceinline__ void add_row(const Rows& rows, const Row& row, OwnColumns<Real, N> x,
                                        Real (&sums)[Form::side][N]) {
  if constexpr (std::is_same_v<Rows, spmm::SliceRows<Real>> && Form::side == 1) {
    const Real* values = rows.values + row.first * SlicesView::lanes;
    if (row.pages != nullptr)
      return add_pairs<Form, Batch>(values, row.columns, row.pages, row.length, row.lane, x, sums);
    add_pairs<Form, Batch>(values, reinterpret_cast<const Index*>(row.columns), nullptr, row.length, row.lane,
                           x, sums);
  } else {
    add_entries<Form, Batch>(rows, row, 0, 1, x, sums);
  }
}

// `place` counts packs.
template <int N>
__device__ __forceinline__ void finish(const Product& product, Count /*row*/, Count place,
                                       const double (&sums)[N], double (&dots)[N]) {
  Pack<double, N> y;
  if (product.dot != nullptr) y = reinterpret_cast<const Pack<double, N>*>(product.x)[place];
#pragma unroll
  for (int c = 0; c < N; ++c) {
    if (product.dot != nullptr) dots[c] = fma(y.at[c], sums[c], dots[c]);
    y.at[c] = sums[c];
  }
  reinterpret_cast<Pack<double, N>*>(product.y)[place] = y;
}

template <int N>
__device__ __forceinline__ void finish(const Sweep& sweep, Count row, Count place, const float (&sums)[N],
                                       double (& /*dots*/)[N]) {
  using Floats = Pack<float, N>;
  const Floats x = sweep.x_weight != 0 ? reinterpret_cast<const Floats*>(sweep.x)[place] : Floats{};
  const Floats b = sweep.b_weight != 0 ? reinterpret_cast<const Floats*>(sweep.b)[place] : Floats{};
  const float factor = sweep.factor_of(row);
  Floats y;
#pragma unroll
  for (int c = 0; c < N; ++c)
    y.at[c] = factor * sums[c] + sweep.x_weight * x.at[c] + sweep.b_weight * b.at[c];
  reinterpret_cast<Floats*>(sweep.y)[place] = y;
}

// A thread has N columns.
template <class Form, int N, class Rows, class Pass>
__global__ void __launch_bounds__(block_threads,
                                  blocks_that_fit(tuning<Rows, Form, typename Pass::Real>.resident_blocks,
                                                  block_threads))
    spmm_kernel(const __grid_constant__ Rows rows, Pass pass, Sharing sharing, SumScratch scratch) {
  using Real = typename Pass::Real;
  constexpr int batch = tuning<Rows, Form, Real>.batch;
  using Row = decltype(rows.row(0));
  wait_for_previous_kernel();
  if (pass.is_skipped()) return;

  const int group_bits = sharing.group_bits;
  const int row_bits = Rows::has_forms ? group_bits : group_bits + sharing.team_bits;
  const int groups = 1 << (row_bits - group_bits);
  const int lane = threadIdx.x % warp_size;
  const int member = lane & ((1 << group_bits) - 1);
  const int group = lane >> group_bits & (groups - 1);
  const OwnColumns<Real, N> x = {reinterpret_cast<const char*>(pass.x + member * N),
                                 static_cast<unsigned>(pass.width * sizeof(Real))};
  const Count block_items = block_threads >> row_bits;

  double dots[N] = {};
  for (Count start = blockIdx.x * block_items; start < rows.items(); start += gridDim.x * block_items) {
    const Count item = start + (threadIdx.x >> row_bits);
    const Row row = item < rows.items() ? rows.row(item) : Row{};
    // b would otherwise be waited for on its own, at the end.
    if constexpr (std::is_same_v<Pass, Sweep>) {
      if (pass.b_weight != 0 && row.node >= 0)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(pass.b + Count{row.node} * Form::side * pass.width));
    }
    Real sums[Form::side][N] = {};
    if constexpr (Rows::has_forms) {
      add_row<Form, batch>(rows, row, x, sums);
    } else {
      const bool is_long = row_bits < 5 && row.length > most_entries_per_group * groups;
      if (!is_long) add_entries<Form, batch>(rows, row, group, groups, x, sums);
      for (Real& sum : sums[0]) sum = periodic_sum(sum, 1 << group_bits, 1 << row_bits);
      for (unsigned waiting = __ballot_sync(whole_warp, is_long && member + group == 0); waiting != 0;
           waiting &= waiting - 1) {
        const int owner = __ffs(waiting) - 1;
        Real parts[1][N] = {};
        add_entries<Form, batch>(rows, rows.row(__shfl_sync(whole_warp, item, owner)), lane >> group_bits,
                                 warp_size >> group_bits, x, parts);
#pragma unroll
        for (int c = 0; c < N; ++c) {
          const Real sum = periodic_sum(parts[0][c], 1 << group_bits);
          if (lane - member == owner) sums[0][c] = sum;
        }
      }
    }
    if (row.node < 0 || group != 0) continue;
#pragma unroll
    for (int i = 0; i < Form::side; ++i) {
      const Count own = Count{row.node} * Form::side + i;
      finish(pass, own, (own << group_bits) + member, sums[i], dots);
    }
  }
  if constexpr (std::is_same_v<Pass, Product>) {
    if (pass.dot != nullptr) grid_group_sums(dots, 1 << group_bits, 1, N, scratch, pass.dot);
  }
}

// A thread has as many of the columns as there are, up to N.
template <class Form, int N, class Rows, class Pass>
void launch_spmm(Device& device, const Rows& rows, const Pass& pass) {
  if constexpr (N > 2) {
    if (pass.width < N) return launch_spmm<Form, N / 2>(device, rows, pass);
  }
  Sharing sharing = {std::countr_zero(static_cast<unsigned>(pass.width / N))};
  if (!Rows::has_forms) {
    const TeamWork work = {rows.items() << sharing.group_bits, rows.entries() << sharing.group_bits,
                           least_entries_per_group};
    sharing.team_bits = smaller(work.size_bits(device), 5 - sharing.group_bits);
  }
  const Count threads = rows.items() << (sharing.group_bits + sharing.team_bits);
  const auto kernel = spmm_kernel<Form, N, Rows, Pass>;
  const SumScratch scratch = cuda_device(device).sum_scratch();
  if constexpr (std::is_same_v<Pass, Product>) {
    launch(device, kernel, {block_threads}, threads, rows, pass, sharing, scratch);
  } else {
    launch_all(device, kernel, {block_threads}, threads, rows, pass, sharing, scratch);
  }
}

template <class AnyRows, class Pass>
void launch_any(Device& device, const AnyRows& any, const Pass& pass) {
  using Real = typename Pass::Real;
  spmm::with_rows(any, [&]<class Rows, class Form>(const Rows& rows, Form /*form*/) {
    launch_spmm<Form, tuning<Rows, Form, Real>.bytes / sizeof(Real)>(device, rows, pass);
  });
}

}  // namespace

void multiply_columns(Device& device, const spmm::ProductRows& rows, const Product& product) {
  launch_any(device, rows, product);
}

void multiply_columns(Device& device, const spmm::SweepRows& rows, const Sweep& sweep) {
  launch_any(device, rows, sweep);
}

}  // namespace headrace::gpu
