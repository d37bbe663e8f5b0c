// An exception as text, so that every part can throw what one of them threw.
#pragma once

#include <exception>
#include <string>

namespace headrace {

// Never empty.
std::string report_of(const std::exception_ptr& error);
// One of the library's errors, of the same kind if the original was one.
std::exception_ptr error_from(const std::string& report);

}  // namespace headrace
