// Linux grants an allocation that it cannot back, and kills the process when the pages are touched. So work
// whose size is known asks here first, and gets an error that it can report.
#pragma once

#include <string_view>

namespace headrace {

// Throws OutOfMemory, naming `purpose`, if `bytes` is more than the machine has or the process may take.
void require_host_memory(double bytes, std::string_view purpose);

}  // namespace headrace
