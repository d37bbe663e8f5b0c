#include "solve/direct/factor_store.hpp"

#include "distributed/joined_rows.hpp"

namespace headrace::direct {
namespace {

// Of two entries that an assembly meant to be the same.
constexpr double rounding_asymmetry = 1e-14;

MatrixTraits traits_of_values(const MatrixPart& matrix) {
  const MatrixKind kind = kind_of(&matrix);
  const bool is_hermitian = is_self_adjoint(kind);
  return {{is_hermitian, !matrix.diagonal.positive},
          kind != MatrixKind::unsymmetric,
          (is_hermitian ? matrix.asymmetry : matrix.plain_asymmetry).relative <= rounding_asymmetry,
          kind == MatrixKind::definite};
}

// On part 0, with the parts' rows one after another.
SquareMatrix fetch_whole(const MatrixPart& matrix) {
  Device& device = matrix.device();
  BlockMatrix csr =
      restore_csr(device, matrix.stored->reader().rows, matrix.order, Parts::pattern_and_values);
  if (matrix.coupling) {
    const NodeCoupling coupling(matrix, 1, false);
    const HostBlocks whole = gather_matrix(*coupling.halo(), coupling.join(csr.rows()).rows(), false);
    csr = {1,
           BlockPattern{static_cast<Index>(whole.offsets.size() - 1), buffer_of(device, whole.offsets),
                        buffer_of(device, whole.indices)},
           buffer_of(device, whole.values)};
  }
  return from_real_form(device, std::move(csr), matrix.is_complex());
}

}  // namespace

std::function<void(double)> stopping_on_false(const std::function<bool(double)>& monitor) {
  if (!monitor) return nullptr;
  return [monitor](double share) {
    if (!monitor(share)) throw Stopped("the factorisation was stopped by its monitor");
  };
}

SharedFactors::SharedFactors(const MatrixPart& matrix, std::unique_ptr<Decomposition> decomposition)
    : matrix_(matrix),
      decomposition_(std::move(decomposition)),
      findings_(matrix.communicator.gather(decomposition_ ? decomposition_->findings() : Findings()).front()),
      version_(matrix.version),
      is_hermitian_(is_self_adjoint(kind_of(&matrix))),
      rows_of_parts_(matrix.communicator.gather(Count{matrix.rows})) {
  if (findings_.is_inverse && findings_.empty_rows == 0) return;
  const Count own = Count{findings_.pivots.least_row} * (matrix.is_complex() ? 2 : 1) -
                    matrix.communicator.sum_before(matrix.rows);
  dependent_row_ = matrix.communicator.merge(own >= 0 && own < matrix.rows ? matrix.names(own) : 0);
}

std::optional<Inertia> SharedFactors::inertia() const {
  if (!findings_.is_inverse || !is_hermitian_ || findings_.kind == Kind::lu) return std::nullopt;
  const Count rows = matrix_.names.shown(matrix_.whole.rows);
  return Inertia{rows - findings_.pivots.negative - findings_.empty_rows, findings_.pivots.negative,
                 findings_.empty_rows};
}

void SharedFactors::solve(const double* b, double* x, int width, bool transposes) const {
  Communicator& communicator = matrix_.communicator;
  Device& device = matrix_.device();
  if (communicator.is_alone() && &decomposition_->device() == &device)
    return decomposition_->solve(b, x, width, transposes);

  HostArray<double> own(Count{matrix_.rows} * width);
  const std::size_t own_bytes = own.size() * sizeof(double);
  device.copy(own.data(), b, own_bytes);
  HostArray<double> whole = communicator.concatenate(std::move(own), false);
  std::vector<Count> counts(communicator.size());
  if (decomposition_) {
    const Buffer<double> there = buffer_of(decomposition_->device(), whole);
    decomposition_->solve(there.data(), there.data(), width, transposes);
    decomposition_->device().copy(whole.data(), there.data(), there.bytes());
    counts = rows_of_parts_;
  }
  if (!communicator.is_alone())
    whole = communicator.exchange(std::move(whole), communicator.find_routes(counts), width);
  device.copy(x, whole.data(), own_bytes);
}

FactorStore::FactorStore(const MatrixPart& matrix, const std::function<bool(double share)>& monitor)
    : matrix_(matrix), factoriser_(matrix.device(), stopping_on_false(monitor)) {}

void FactorStore::on_first_part(const std::function<void()>& body) {
  Communicator& communicator = matrix_.communicator;
  communicator.together([&] {
    try {
      if (communicator.any(copied_version_ != matrix_.version)) {
        copied_version_.reset();
        copy_ = {};
        copy_ = fetch_whole(matrix_);
        copied_version_ = matrix_.version;
      }
      if (communicator.rank() == 0) body();
    } catch (const std::bad_alloc&) {
      throw OutOfMemory("out of memory on the host for a factorisation");
    }
  });
}

std::optional<Cost> FactorStore::analyse(std::optional<Kind> given) {
  Communicator& communicator = matrix_.communicator;
  if (matrix_.whole.rows > max_dimension) return std::nullopt;
  const Kind kind = factoriser_.kind_for(traits_of_values(matrix_), {given});
  const bool is_first = communicator.rank() == 0;
  if (communicator.any(is_first && !factoriser_.has_analysis(kind)))
    on_first_part([&] { factoriser_.analyse(copy_, kind); });

  Cost cost;
  if (const auto own = is_first ? factoriser_.cost(kind, matrix_.is_complex()) : std::nullopt)
    cost = {own->factoring, own->substitution, FactorCost::substitutions};
  cost = communicator.gather(cost).front();
  return cost.iterations > 0 ? std::optional(cost) : std::nullopt;
}

std::shared_ptr<const SharedFactors> FactorStore::factors(const Wish& wish) {
  std::shared_ptr<const SharedFactors> known = latest_.lock();
  const bool serves = known && known->version() == matrix_.version && !wish.remedy.is_given() &&
                      (!wish.must_be_exact || known->findings().has_true_pivots) &&
                      (!wish.kind || wish.kind == latest_kind_ || wish.kind == known->findings().kind);
  if (!matrix_.communicator.any(!serves)) return known;
  if (matrix_.whole.rows > max_dimension)
    throw InputError("the matrix has more rows than one part can factor");

  std::unique_ptr<Decomposition> decomposition;
  on_first_part([&] { decomposition = factoriser_.factor(copy_, traits_of_values(matrix_), wish); });
  copied_version_.reset();
  copy_ = {};
  known = std::make_shared<const SharedFactors>(matrix_, std::move(decomposition));
  if (!wish.remedy.is_given()) {
    latest_ = known;
    latest_kind_ = wish.kind;
  }
  return known;
}

LogDeterminant FactorStore::log_determinant() {
  const std::shared_ptr<const SharedFactors> found = factors(
      {.kind = traits_of_values(matrix_).is_exactly_symmetric ? std::nullopt : std::optional(Kind::lu),
       .must_be_exact = true});
  if (found->dependent_row()) return {0, -HUGE_VAL};
  const Pivots& pivots = found->findings().pivots;
  // The sign of a real determinant is exact.
  const bool is_real = !matrix_.is_complex() || found->inertia();
  return {is_real ? std::complex(std::copysign(1.0, pivots.sign.real))
                  : std::complex(pivots.sign.real, pivots.sign.imaginary),
          pivots.log_magnitude};
}

}  // namespace headrace::direct
