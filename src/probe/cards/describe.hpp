#pragma once

#include "probe/cards/cards.hpp"
#include "probe/cards/table.hpp"

namespace headrace {

// As its driver would, and with what each count of its cores means.
KnownCard describe_card(const CardFamily& family, const CardRow& row);

}  // namespace headrace
