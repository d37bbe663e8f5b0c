// Exact factors as the planner and the catalog see them.
#include "solve/direct/factorisation.hpp"
#include "solve/precond/listed.hpp"

namespace headrace {

class ExactFactors : public Factory {
 protected:
  explicit ExactFactors(std::optional<direct::Kind> kind) : kind_(kind) {}

 private:
  Traits traits() const final {
    const bool is_cholesky = kind_ == direct::Kind::cholesky;
    return {.definiteness = is_cholesky ? Definiteness::as_matrix : Definiteness::never,
            .needs_definite_matrix = is_cholesky,
            .needs_symmetric_matrix = kind_ == direct::Kind::ldlt,
            .is_exact = true};
  }

  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& /*plan*/) const final {
    return std::make_unique<direct::Factorisation>(site.system, direct::Wish{kind_},
                                                   kind_ == direct::Kind::cholesky);
  }

  // The factors take at least as long again as the analysis.
  std::optional<Cost> cost(const Features& features, const Plan& plan, double most_seconds) const final {
    if (2 * features.forecast.direct_analysis() > most_seconds) return std::nullopt;
    return features.analyse(plan, most_seconds);
  }

  std::optional<direct::Kind> kind_;
};

class CholeskyFactors final : public ExactFactors {
 public:
  CholeskyFactors() : ExactFactors(direct::Kind::cholesky) {}
};

class LdltFactors final : public ExactFactors {
 public:
  LdltFactors() : ExactFactors(direct::Kind::ldlt) {}
};

class LuFactors final : public ExactFactors {
 public:
  LuFactors() : ExactFactors(direct::Kind::lu) {}
};

// Of the kind that suits the values.
class SuitableFactors final : public ExactFactors {
 public:
  SuitableFactors() : ExactFactors(std::nullopt) {}
};

template const Factory& factory_for<CholeskyFactors>();
template const Factory& factory_for<LdltFactors>();
template const Factory& factory_for<LuFactors>();
template const Factory& factory_for<SuitableFactors>();

}  // namespace headrace
