// Exact factors as the planner and the catalog see them.
#include "solve/direct/direct.hpp"
#include "solve/precond/listed.hpp"

namespace headrace {

class ExactFactors : public Factory {
 protected:
  explicit ExactFactors(direct::Kind kind) : kind_(kind) {}

 private:
  Traits traits() const final {
    const bool is_lu = kind_ == direct::Kind::lu;
    return {.definiteness = is_lu ? Definiteness::never : Definiteness::as_matrix,
            .needs_definite_matrix = !is_lu,
            .is_exact = true};
  }

  std::unique_ptr<ApproximateInverse> make(const Site& site, const Plan& /*plan*/) const final {
    return std::make_unique<direct::Factorisation>(site.system, kind_, site.is_automatic);
  }

  // The factors take at least as long again as the analysis.
  std::optional<Cost> cost(const Features& features, const Plan& plan, double most_seconds) const final {
    if (2 * features.forecast.direct_analysis() > most_seconds) return std::nullopt;
    return features.analyse(plan, most_seconds);
  }

  direct::Kind kind_;
};

class CholeskyFactors final : public ExactFactors {
 public:
  CholeskyFactors() : ExactFactors(direct::Kind::cholesky) {}
};

class LuFactors final : public ExactFactors {
 public:
  LuFactors() : ExactFactors(direct::Kind::lu) {}
};

template const Factory& factory_for<CholeskyFactors>();
template const Factory& factory_for<LuFactors>();

}  // namespace headrace
