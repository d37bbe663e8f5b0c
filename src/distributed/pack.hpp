// Gathers scattered items of device memory into a message.
#pragma once

#include "runtime/device.hpp"

namespace headrace {

// Queues to[i] = source[places[i]] for `count` items, or a plain copy where the places are null.
void pack(Device& device, const void* source, const Index* places, Count count, std::size_t item_bytes,
          void* to);

}  // namespace headrace
