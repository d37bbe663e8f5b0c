// How many CPU threads a job uses.
#pragma once

#include <iosfwd>

namespace headrace {

inline constexpr int max_threads = 1024;

// From a control group's cpu.max, which is missing or holds "max" where there is no quota.
int threads_in_quota(std::istream& cpu_max);

// `requested`, or for 0 as many as the process may run at once. Throws InputError outside 0 to max_threads.
int resolve_threads(int requested);

}  // namespace headrace
