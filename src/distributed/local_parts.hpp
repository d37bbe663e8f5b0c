// The parts that this process runs: one for each device of its context.
#pragma once

#include "distributed/communicator.hpp"

namespace headrace {

class LocalParts {
 public:
  // Throws where the context's transport cannot be had.
  explicit LocalParts(const Context& context);

  int size() const { return static_cast<int>(communicators_.size()); }
  Communicator& communicator(int part) const { return *communicators_[part]; }

  // Calls body(part) on its device, within Communicator::together: part 0 on this thread, and each other one
  // on its own.
  void run(const std::function<void(int part)>& body) const;

 private:
  std::vector<std::shared_ptr<Communicator>> communicators_;
};

}  // namespace headrace
