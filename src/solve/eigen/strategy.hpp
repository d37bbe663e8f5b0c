// Chooses the method for the eigenvalues, and moves on to factors where an iteration proves slow.
#pragma once

#include "solve/eigen/journal.hpp"

namespace headrace::spectral {

// Counts its work in the result, and sets the status where it was cut short.
Modes find_modes(Pencil& pencil, const EigsOptions& options, EigsResult& result);

}  // namespace headrace::spectral
