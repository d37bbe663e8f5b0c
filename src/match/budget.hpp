// The memory that compiling may hold, shared by its threads.
#pragma once

#include <atomic>

#include <fmt/format.h>

#include "headrace/error.hpp"
#include "match/limits.hpp"

namespace headrace::match {

// What one rule may take while it is built. With more, it is tried again when no other is under way.
struct Room {
  struct Exceeded : std::exception {};
  Count bytes;

  void require(Count wanted) const {
    if (wanted > bytes) throw Exceeded();
  }
};

class Budget {
 public:
  // 0 for the default.
  explicit Budget(Count bytes) : bytes_(bytes == 0 ? default_compile_memory : bytes) {
    if (bytes < 0) throw InputError("the memory for rules cannot be negative");
  }

  // Tables are held twice while they are joined into a program, and the rest is left for work in progress.
  void spend(Count table_bytes) { require(3 * (spent_ += table_bytes)); }

  void require(Count bytes) const {
    if (bytes > bytes_) refuse("the rules need");
  }

  [[noreturn]] void refuse(std::string_view who_needs) const {
    throw InputError(fmt::format("{} more than the {} bytes of memory that compiling may take; allow more",
                                 who_needs, bytes_));
  }

  Count left() const { return bytes_ - spent_; }

  // What one automaton may take while it is built.
  Count share() const { return bytes_ / 3 / most_workers; }

  // A constant, so that the tables do not depend on the machine.
  static constexpr int most_workers = 16;

 private:
  Count bytes_;
  std::atomic<Count> spent_ = 0;
};

}  // namespace headrace::match
