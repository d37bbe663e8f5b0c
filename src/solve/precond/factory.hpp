// One kind of preconditioner: whether it applies, what it costs, and how it is built.
#pragma once

#include <memory>

#include "solve/amg/nodes.hpp"
#include "solve/precond/approximate_inverse.hpp"

namespace headrace {

// Where it is symmetric and positive definite. It then stands for -A's inverse if A's diagonal is negative.
enum class Definiteness { never, as_matrix, always };

struct Traits {
  Definiteness definiteness = Definiteness::as_matrix;
  bool needs_entries = true;
  bool needs_definite_matrix = false;
  // Or a Hermitian one.
  bool needs_symmetric_matrix = false;
  bool is_diagonal = false;
  // It has levels: many launches, much device memory, and single precision.
  bool is_multilevel = false;
  bool is_exact = false;
  // Nothing is known of it, and it takes one vector at a time.
  bool is_users = false;
};

// What a preconditioner is built for. The system and the nodes outlive it.
struct Site {
  const System& system;
  MatrixKind kind;
  const amg::Nodes& nodes;
  std::shared_ptr<const Operator> custom;
  // As the user gave them.
  std::span<const int> fields;
};

class Factory {
 public:
  virtual ~Factory() = default;

  virtual Traits traits() const = 0;
  // Collective. Throws InputError where the values do not allow it.
  virtual std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& plan) const = 0;

  // Why it cannot work on such a matrix, beyond what the traits say. Empty where it may.
  virtual std::string objection(const Features& /*features*/) const { return ""; }
  // It may give none where the set-up would take longer than this. Unless a kind knows better, it is that of
  // Jacobi's on a matrix for which that was passed over.
  virtual std::optional<Cost> cost(const Features& features, const Plan& /*plan*/,
                                   double /*most_seconds*/) const {
    return Cost{0, features.forecast.jacobi_iteration(), features.forecast.untried_jacobi_iterations()};
  }
  // How many times that it may take on such a matrix.
  virtual double doubt(const Features& /*features*/) const { return 1; }
};

}  // namespace headrace
