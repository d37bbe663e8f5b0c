// How many CPU threads a job uses, and how they are started.
#pragma once

#include <iosfwd>

namespace headrace {

inline constexpr int max_threads = 1024;

// From a control group's cpu.max, which is missing or holds "max" where there is no quota.
int threads_in_quota(std::istream& cpu_max);

// `requested`, or for 0 as many as the process may run at once. Throws InputError outside 0 to max_threads.
int resolve_threads(int requested);

namespace detail {
void run_on_threads(int most, void (*call)(const void* body, int worker, int workers), const void* body);
}  // namespace detail

// Calls body(worker, workers) on each of up to `most` threads, of which the caller's is worker 0. There are
// fewer while the machine is busy, so none may wait for another. The body may not throw.
template <class Body>
void run_on_threads(int most, const Body& body) {
  const auto call = [](const void* own, int worker, int workers) {
    (*static_cast<const Body*>(own))(worker, workers);
  };
  detail::run_on_threads(most, call, &body);
}

}  // namespace headrace
