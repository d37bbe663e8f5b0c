// Totals for `reduce` that keep an extreme.
#pragma once

#include <limits>

#include "runtime/portable.hpp"

namespace headrace {

template <class T>
struct Largest {
  T value = std::numeric_limits<T>::lowest();

  HEADRACE_HD void add(T other) { value = larger(value, other); }
  HEADRACE_HD void operator+=(const Largest& other) { add(other.value); }
};

template <class T>
struct Smallest {
  T value = std::numeric_limits<T>::max();

  HEADRACE_HD void add(T other) { value = smaller(value, other); }
  HEADRACE_HD void operator+=(const Smallest& other) { add(other.value); }
};

template <class T>
struct LeastAndMost {
  Smallest<T> least;
  Largest<T> most;

  HEADRACE_HD void add(T value) {
    least.add(value);
    most.add(value);
  }
  HEADRACE_HD void operator+=(const LeastAndMost& other) {
    least += other.least;
    most += other.most;
  }
};

// The lowest position at which something was seen.
struct FirstSeen {
  static constexpr Count nowhere = std::numeric_limits<Count>::max();
  Count position = nowhere;

  HEADRACE_HD void add(Count other) { position = smaller(position, other); }
  HEADRACE_HD void operator+=(const FirstSeen& other) { add(other.position); }
  explicit operator bool() const { return position != nowhere; }
};

}  // namespace headrace
