// A preconditioner: an operator that stands in for a matrix's inverse. All of it is collective.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solve/plan/features.hpp"
#include "solve/system.hpp"

namespace headrace {

// What conjugate gradients can apply within their own steps: division by the system's typical scale, or by
// the scale of each row.
enum class Fusion { none, uniform, row_scales };

// A preconditioner that works in single precision, opened up so that the steps on either side of it can do
// the converting. That saves a sixth of the passes over a wide multivector.
struct NarrowPorts {
  // It reads r times `input_factor` over `scales` here, or zero where a scale is.
  float* input;
  const double* scales;
  double input_factor;
  // Queues the rest, and returns where z over `output_factor` will be.
  std::function<const float*(const int* skip)> run;
  double output_factor;
};

class ApproximateInverse : public LinearOperator {
 public:
  Shape shape() const final { return {system_.rows, system_.rows, system_.is_complex()}; }

  virtual Fusion fusion() const { return Fusion::none; }
  // They last until it is applied to a wider multivector, or takes new values.
  virtual std::optional<NarrowPorts> narrow_ports(int /*width*/) const { return std::nullopt; }

  // Most are ready once they are made. One whose price is known only from the pattern first finds that alone,
  // and gives no cost where it would not fit or take longer. `set_up` then does the rest.
  virtual std::optional<Cost> analyse(double /*most_seconds*/) { return std::nullopt; }
  virtual bool is_ready() const { return true; }
  virtual void set_up() {}

  // After the matrix has taken new values. Returns whether any of it is worth keeping; it is made anew if
  // not.
  virtual bool follow_values(Reuse /*reuse*/) { return false; }

  // For people.
  virtual std::string detail() const { return ""; }
  virtual std::vector<MultigridLevel> levels() const { return {}; }
  // After a solve that was or was not slow. Empty where there is none.
  virtual std::string advice(bool /*was_slow*/) const { return ""; }

 protected:
  // The system outlives this.
  explicit ApproximateInverse(const System& system) : system_(system) {}

  const System& system_;
};

}  // namespace headrace
