// Work that only goes on while its thread looks after it, as MPI's messages do. The CPU's loops attend to it
// now and then, and so does a wait for a GPU if it asks for that.
#pragma once

#include <utility>

namespace headrace {

class Background {
 public:
  static void attend_current() noexcept {
    if (current != nullptr) current->attend();
  }
  static bool waits_must_attend() noexcept { return current != nullptr && current->must_attend_waits(); }

 protected:
  ~Background() = default;

  // Makes it the calling thread's.
  class Scope {
   public:
    explicit Scope(Background& work) : previous_(std::exchange(current, &work)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current = previous_; }

   private:
    Background* previous_;
  };

  bool is_current() const { return current == this; }

 private:
  virtual void attend() noexcept = 0;
  virtual bool must_attend_waits() const noexcept = 0;

  static inline thread_local Background* current = nullptr;
};

}  // namespace headrace
