// The kernels by which one GPU writes into another's mailbox, and by which that one waits for it.
#pragma once

#include "runtime/device.hpp"

namespace headrace::gpu {

// Counted in words of the items' own size, or of 4 bytes for an item of another size than 8.
struct PeerRoute {
  // Among this part's packed words, and where the route's share of the work ends.
  Count first_word;
  Count work_end;
  // The other part's two inboxes, and its flag for this one.
  char* targets[2];
  std::uint64_t* flag;
};

struct PeerPost {
  const PeerRoute* routes;
  int route_count;
  Count words;
  int words_per_item;
  bool has_long_words;
  // Zero between kernels.
  unsigned* finished_blocks;
};

// Stamps rise, and their lowest bit picks the inbox.
void push_to_peers(Device& device, const PeerPost& post, const void* source, const Index* places,
                   std::uint64_t stamp);

struct PeerWait {
  const std::uint64_t* flags;
  int flag_count;
  std::uint64_t stamp;
  // Gains the time spent waiting.
  std::uint64_t* nanoseconds;
  // If given, gets the sums of the inbox's `flag_count` runs of `sum_count` values.
  double* sums = nullptr;
  int sum_count = 0;
  const double* inbox = nullptr;
};

void wait_for_peers(Device& device, const PeerWait& wait);

}  // namespace headrace::gpu
