// Whether this process is one of several that mpirun started.
#pragma once

#include <functional>
#include <memory>

#include "headrace/context.hpp"

namespace headrace {
class Communicator;
}

namespace headrace::cli {

// Even as the only one.
bool has_launcher();

// Starts MPI if so, and ends it. Ending waits for all ranks, so none is killed before it has had its say.
class Launch {
 public:
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  ~Launch();

  // Only the first rank prints.
  bool is_first() const { return rank_ == 0; }
  bool has_ranks() const { return ranks_ > 1; }

  // Runs `body` on every rank. If it throws on any, it throws on all.
  void together(const std::function<void()>& body) const;
  // With a part on each rank. Collective.
  Context open(const ContextOptions& options) const;

 private:
  int rank_ = 0;
  int ranks_ = 1;
  std::shared_ptr<Communicator> world_;
};

}  // namespace headrace::cli
