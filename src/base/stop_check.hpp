// Lets the caller of a long set-up stop it, as Python does on Ctrl-C.
//
// Each allocation on a device asks, since a set-up makes many and must survive the failure of any. A long
// loop that makes none asks by itself.
#pragma once

#include <functional>

namespace headrace {

// While it lives, it is the one that its thread asks.
class StopCheck {
 public:
  // With null, nothing stops the work.
  explicit StopCheck(std::function<bool()> goes_on);
  StopCheck(const StopCheck&) = delete;
  StopCheck& operator=(const StopCheck&) = delete;
  ~StopCheck();

  // Throws Stopped where this thread has a check, and that says so.
  static void ask();

 private:
  std::function<bool()> goes_on_;
  const StopCheck* previous_;
};

}  // namespace headrace
