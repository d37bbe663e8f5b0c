// What the kernels should have found, worked out on the host without the array.
#pragma once

#include "probe/rig.hpp"

namespace headrace::probe {

// What this thread delivers, where the array was filled with the seed 0.
Word expected_result(const Run& run, Word thread);

// Whether the witnesses of the rig's last run, or as many as can be replayed in a moment, are right.
bool has_right_results(Rig& rig, const Run& run);

// Whether `count` words from `first` are word_at(place), word_at(place + 1) and so on, at both ends and at
// places between.
bool array_holds(Rig& rig, Count first, Count count, Word place);
bool host_holds(const void* memory, Count count, Word place);

}  // namespace headrace::probe
