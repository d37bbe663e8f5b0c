// How many CPU threads a job uses.
#pragma once

namespace headrace {

inline constexpr int max_threads = 1024;

// `requested`, or for 0 as many as the process may run at once. Throws InputError outside 0 to max_threads.
int resolve_threads(int requested);

}  // namespace headrace
