// What sparse/collect_pattern.hpp is told of a pattern beforehand.
#pragma once

#include "runtime/portable.hpp"

namespace headrace {

struct PatternShape {
  Index rows;
  Index columns;
  // About how many columns the source names in all.
  Count steps;
  Count most_entries;
};

// Within each row. A GPU's sums search for their columns, so there they always rise.
enum class ColumnOrder { rising, any };

}  // namespace headrace
