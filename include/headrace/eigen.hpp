// Stand-ins for Eigen's sparse solvers. They need Eigen 3.4; headrace.hpp does not include them.
// docs/library.md lists where they differ from Eigen's.
#pragma once

#include <type_traits>

#include <Eigen/IterativeLinearSolvers>

#include "headrace/eigen_solver.hpp"

namespace headrace {
namespace detail {

template <class EigenPreconditioner>
inline constexpr Preconditioner preconditioner_for = Preconditioner::custom;
template <>
inline constexpr Preconditioner preconditioner_for<void> = Preconditioner::automatic;
template <>
inline constexpr Preconditioner preconditioner_for<Eigen::IdentityPreconditioner> = Preconditioner::none;
template <class Scalar>
inline constexpr Preconditioner preconditioner_for<Eigen::DiagonalPreconditioner<Scalar>> =
    Preconditioner::jacobi;

template <class EigenPreconditioner>
inline constexpr Method unsymmetric_method_for =
    std::is_void_v<EigenPreconditioner> ? Method::automatic : Method::bicgstab;

}  // namespace detail

// `UpLo` is the triangle that is read, as in Eigen, or Eigen::Lower | Eigen::Upper for a whole symmetric
// or Hermitian matrix. The preconditioner is Headrace's choice unless it is named.
template <class Sparse, int UpLo = Eigen::Lower, class EigenPreconditioner = void>
class ConjugateGradient
    : public detail::IterativeEigenSolver<ConjugateGradient<Sparse, UpLo, EigenPreconditioner>, Sparse, UpLo,
                                          Method::cg, detail::preconditioner_for<EigenPreconditioner>> {
 public:
  using ConjugateGradient::IterativeEigenSolver::IterativeEigenSolver;
};

// For any square matrix. Unless a preconditioner is named, the method is Headrace's choice too.
template <class Sparse, class EigenPreconditioner = void>
class BiCGSTAB : public detail::IterativeEigenSolver<BiCGSTAB<Sparse, EigenPreconditioner>, Sparse,
                                                     Eigen::Lower | Eigen::Upper,
                                                     detail::unsymmetric_method_for<EigenPreconditioner>,
                                                     detail::preconditioner_for<EigenPreconditioner>> {
 public:
  using BiCGSTAB::IterativeEigenSolver::IterativeEigenSolver;
};

// Exact factors of the symmetric or Hermitian matrix that one triangle stands for. `Ordering` has no effect.
template <class Sparse, int UpLo = Eigen::Lower, class Ordering = void>
class SimplicialLDLT
    : public detail::DirectEigenSolver<SimplicialLDLT<Sparse, UpLo, Ordering>, Sparse, UpLo> {
 public:
  using SimplicialLDLT::DirectEigenSolver::DirectEigenSolver;
};

// Exact factors of any square matrix. `Ordering` has no effect.
template <class Sparse, class Ordering = void>
class SparseLU
    : public detail::DirectEigenSolver<SparseLU<Sparse, Ordering>, Sparse, Eigen::Lower | Eigen::Upper> {
 public:
  using SparseLU::DirectEigenSolver::DirectEigenSolver;
};

}  // namespace headrace
