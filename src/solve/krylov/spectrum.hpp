// The eigenvalues that conjugate gradients have met. Their coefficients are the factors of a Lanczos matrix,
// whose extreme eigenvalues approach those of the preconditioned matrix from within.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "solve/krylov/krylov.hpp"

namespace headrace {

// In magnitude.
struct Spectrum {
  double least;
  double most;

  double condition() const { return std::max(1.0, most / least); }
  Spectrum joined(const std::optional<Spectrum>& other) const {
    return other ? Spectrum{std::min(least, other->least), std::max(most, other->most)} : *this;
  }
};

// To about 2%, from the records of one run. Nothing where there are none.
std::optional<Spectrum> estimate_spectrum(std::span<const IterationRecord> records);

}  // namespace headrace
