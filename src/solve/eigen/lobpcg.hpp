// The locally optimal block preconditioned conjugate gradient method (Knyazev 2001), for the smallest
// eigenvalues.
#pragma once

#include <optional>

#include "solve/eigen/journal.hpp"

namespace headrace::spectral {

// The panels of its block, which has a few more vectors than are wanted.
int lobpcg_panels(int count);

// `precondition` stands for K's inverse on one panel. Nothing where `is_slow` has said so after an iteration,
// or where K has proved indefinite.
std::optional<Modes> lobpcg(const Pencil& pencil,
                            const std::function<void(PanelSpan, PanelSpan)>& precondition, Request request,
                            const std::function<bool()>& is_slow, Journal& journal);

}  // namespace headrace::spectral
