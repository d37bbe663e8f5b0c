// A program that links allocations.cpp takes all of `new` and of HostArray through it, so that a test can
// count the blocks and refuse some.
#pragma once

#include <cstddef>
#include <cstdint>

namespace headrace::testing::allocations {

std::int64_t live_blocks();

// Refuses the one that comes after `successes` more, on whichever thread.
void fail_after(std::int64_t successes);
// Ends that, and tells whether one was refused.
bool stop_failing();

// Refuses each that is larger, as a small machine would.
void limit_block_to(std::size_t bytes);

}  // namespace headrace::testing::allocations
