// For the file of a kind of preconditioner, which instantiates this for its factory. catalog.cpp names that.
#pragma once

#include "solve/precond/factory.hpp"

namespace headrace {

template <class Kind>
const Factory& factory_for() {
  static const Kind factory{};
  return factory;
}

}  // namespace headrace
