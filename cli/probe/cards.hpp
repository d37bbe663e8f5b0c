// What `headrace plan` prints of the cards that it knows by name.
#pragma once

#include "../commands.hpp"
#include "../report/facts.hpp"
#include "probe/cards/cards.hpp"

namespace headrace::cli {

// As find_card, and its refusal says what else to do.
KnownCard card_named(const std::string& name);

void add_card_facts(Facts& facts, const KnownCard& card);
Json card_json(const KnownCard& card);

ExitStatus list_cards(const CommonArguments& common);

}  // namespace headrace::cli
