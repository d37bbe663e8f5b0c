// An array for each thread of the CPU's loops. It is allocated beforehand, since a loop may not throw.
#pragma once

#include <omp.h>

#include "runtime/buffer.hpp"

namespace headrace::cpu {

template <class T>
class ThreadScratch {
 public:
  // A loop that stays on the calling thread may run inside the caller's own parallel region.
  ThreadScratch(Device& device, Count length, int byte)
      : length_(round_up(length, 64)),
        outer_level_(omp_get_level()),
        all_(Buffer<T>::filled_with_byte(device, length_ * device.threads(), byte)) {}

  T* own() const {
    return all_.data() + (omp_get_level() > outer_level_ ? omp_get_thread_num() : 0) * length_;
  }

 private:
  Count length_;
  int outer_level_;
  Buffer<T> all_;
};

}  // namespace headrace::cpu
