// The probe's rows for the hand-over to OpenGL.
#pragma once

#include "headrace/context.hpp"
#include "headrace/probe.hpp"

namespace headrace::view {

// Adds the time of each path against size, up to `most_bytes`, in a HeadlessGl of its own. What is impossible
// or fails gets a note.
void measure_hand_over(const Context& context, std::int64_t most_bytes, Measurements& measurements);

}  // namespace headrace::view
