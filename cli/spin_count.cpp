// By default, an OpenMP thread spins for about 10 ms before it sleeps. On a busy machine it then holds the
// core that the thread it waits for needs, and a solve takes several times as long.
#include <cstdlib>

namespace {

// The runtime reads this as it starts, which is later only because it is linked into the program.
[[gnu::constructor(101)]] void spin_for_a_millisecond() {
  if (std::getenv("OMP_WAIT_POLICY") == nullptr) setenv("GOMP_SPINCOUNT", "30000", 0);
}

}  // namespace
