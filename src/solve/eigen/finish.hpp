// From the vectors that a method found to those that the user gets.
#pragma once

#include "solve/eigen/journal.hpp"

namespace headrace::spectral {

// Makes them M-orthonormal, measures them anew, writes them, and words the result.
void finish(const Pencil& pencil, Modes modes, const EigsOptions& options, MutableValueView vectors,
            EigsResult& result);

}  // namespace headrace::spectral
