// Where a count stands, and its stored form, which docs/queens.md defines.
#pragma once

#include <string>
#include <vector>

#include "queens/givens.hpp"

namespace headrace::queens {

struct Checkpoint {
  // Of all that comes before `next`.
  std::uint64_t solutions = 0;
  // The place of each node among its siblings, from a root down to the first node that is not counted. Empty
  // at the end.
  std::vector<Index> next = {0};
};

class CheckpointFormat {
 public:
  explicit CheckpointFormat(const Givens& givens);

  std::string text_of(const Checkpoint& checkpoint) const;
  // Throws BadCheckpoint where the text is damaged, or from another puzzle.
  Checkpoint parse(std::string_view text) const;

 private:
  Index size_;
  std::uint64_t givens_hash_ = 0;
};

[[noreturn]] void refuse_damaged_checkpoint();

}  // namespace headrace::queens
