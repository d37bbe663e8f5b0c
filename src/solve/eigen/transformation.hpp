// An operator with the pencil's eigenvectors, which brings the wanted ones to an end of its own spectrum.
#pragma once

#include <optional>

#include "solve/eigen/journal.hpp"
#include "solve/eigen/lanczos.hpp"

namespace headrace::spectral {

// A pole is worth moving once it is this many times further from the wanted values than they are from each
// other.
inline constexpr double distant_pole = 6;

// Of the operator.
struct RitzValue {
  double value;
  double error;
};

class Transformation {
 public:
  virtual ~Transformation() = default;

  // It may have been told to `count_within` since the last round of Lanczos's iteration.
  virtual void prepare() {}
  virtual void apply(PanelSpan x, PanelSpan y) const = 0;
  virtual InnerProduct inner_product() const = 0;
  // If so, its largest values are the ones that are wanted, and a product damps the rest.
  virtual bool inverts() const = 0;

  // The pencil's, for one of the operator's.
  virtual double eigenvalue(double value) const = 0;
  // Lower for those of the pencil that are wanted sooner, by as much as they differ. Infinite for those that
  // are not wanted at all.
  virtual double distance(double eigenvalue) const = 0;
  // The same order for the operator's, which goes on among those.
  virtual double rank(double value) const { return distance(eigenvalue(value)); }
  // The relative residual that such a pair will have in the pencil.
  virtual double residual(RitzValue ritz) const = 0;

  // After each step while nothing is locked. `next` is the largest magnitude that is well under the largest
  // value's, or infinite where that is unknown. Returns whether it has changed, to narrow that gap.
  virtual bool step_aside(double /*largest*/, double /*next*/) { return false; }

  enum class Verdict { go_on, start_anew, give_way };
  // Before each restart, with the pairs by rank. So many others have been found.
  virtual Verdict review(std::span<const RitzValue> pairs, int wanted, int found) = 0;

  // How many of the pencil's have a lower distance, where factors can tell.
  virtual std::optional<Count> count_within(double /*distance*/) { return std::nullopt; }
  // Called where there seem to be too few. Throws InputError if it can tell that that is so.
  virtual void require(int /*count*/) {}
};

// The pencil outlives it.
inline InnerProduct mass_inner_product(const Pencil& pencil) {
  return {[&pencil](PanelSpan x, PanelSpan scratch) { return pencil.apply_mass(x, scratch); },
          pencil.mass_entries() != nullptr ? pencil.mass_sizes().diagonal.data() : nullptr};
}

// Nothing where it gave way. Throws NotSemidefinite, and InputError where there are too few.
std::optional<Modes> search(Pencil& pencil, Transformation& transformation, Request request,
                            Journal& journal);

[[noreturn]] void refuse_too_few(const Pencil& pencil, Count found, Count asked);

}  // namespace headrace::spectral
