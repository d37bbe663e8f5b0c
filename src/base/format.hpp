// Figures as messages show them.
#pragma once

#include <string>

namespace headrace {

// In decimal units, such as "512 B" or "1.34 GB".
std::string format_bytes(double bytes);

}  // namespace headrace
