// Each subtree is summed up by how its matches start and end, and by what they hold in between. A sequence
// joins the end of one part to the start of the next for as long as the set of strings stays small.
#include "match/prefilter/literals.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace headrace::match {
namespace {

// Longer literals filter little better, and each byte is a state of the filter.
constexpr std::size_t longest_literal = 12;
constexpr std::size_t most_joined = 128;
// Enough for a letter's cases.
constexpr std::size_t fewest_joined = 4;
constexpr std::size_t largest_spelled_class = 10;
// About five letters: rare enough that more would not be worth multiplying the strings.
constexpr double rare = 1e-6;
// About two letters: a typical line would pass more often than not.
constexpr double common = 1.0 / 300;
constexpr std::size_t most_conditions = 4;
// Each level holds several summaries on the stack. A subtree below this one counts as matching anything.
constexpr int deepest_summary = 250;

const Literals anything = {""};

struct Summary {
  // The subtree matches nothing but `starts`, which then equals `ends`.
  bool is_exact = false;
  Literals starts = anything;
  Literals ends = anything;
  std::vector<Condition> inside;
  Count longest = 0;
};

Summary exactly(const Literals& strings) { return {true, strings, strings}; }

Count longest_of(const Literals& literals) {
  Count longest = 0;
  for (const std::string& literal : literals) longest = std::max(longest, std::ssize(literal));
  return longest;
}

double frequency_of_any(const Literals& literals) {
  double sum = 0;
  for (const std::string& literal : literals) sum += frequency_of(literal);
  return sum;
}

void sort_unique(Literals& literals) {
  std::ranges::sort(literals);
  literals.erase(std::unique(literals.begin(), literals.end()), literals.end());
}

Literals joined(const Literals& fronts, const Literals& backs) {
  Literals all;
  for (const std::string& front : fronts) {
    for (const std::string& back : backs) all.push_back(front + back);
  }
  sort_unique(all);
  return all;
}

bool is_worth_joining(const Literals& fronts, const Literals& backs, std::size_t allowance) {
  if (fronts == anything || backs == anything) return true;
  if (fronts.size() > 1 && backs.size() > 1 && fronts.size() * backs.size() > allowance) return false;
  if (backs.size() > 1) return frequency_of_any(fronts) > rare;
  return std::ranges::any_of(fronts,
                             [](const std::string& front) { return front.size() < longest_literal; }) &&
         (fronts.size() == 1 || frequency_of_any(fronts) > rare);
}

Literals as_condition(Literals literals) {
  for (std::string& literal : literals) literal.resize(std::min(literal.size(), longest_literal));
  sort_unique(literals);
  if (literals.size() > most_joined) return literals;
  Literals shortest;
  for (const std::string& literal : literals) {
    const auto is_within = [&](const std::string& other) {
      return other.size() < literal.size() && literal.find(other) != std::string::npos;
    };
    if (std::ranges::none_of(literals, is_within)) shortest.push_back(literal);
  }
  return shortest;
}

// The rarest first.
std::vector<Condition> conditions_of(Summary summary) {
  const Count first_lead = longest_of(summary.starts);
  summary.inside.push_back({std::move(summary.starts), first_lead});
  if (!summary.is_exact) summary.inside.push_back({std::move(summary.ends), summary.longest});
  std::vector<std::tuple<double, Literals, Count>> ranked;
  for (auto& [literals, lead] : summary.inside) {
    Literals condition = as_condition(std::move(literals));
    ranked.emplace_back(frequency_of_any(condition), std::move(condition), std::min(lead, endless));
  }
  std::ranges::sort(ranked);
  std::vector<Condition> conditions;
  for (auto& [frequency, literals, lead] : ranked) {
    const bool is_new = conditions.empty() || (frequency < common && literals != conditions.back().literals);
    if (is_new && conditions.size() < most_conditions) conditions.push_back({std::move(literals), lead});
  }
  return conditions;
}

void extend(Summary& whole, Summary next, std::size_t allowance) {
  const Count before = std::exchange(whole.longest, std::min(whole.longest + next.longest, endless));
  const Count seam = before + longest_of(next.starts);
  const bool joins = is_worth_joining(whole.ends, next.starts, allowance);
  if (joins) {
    whole.ends = joined(whole.ends, next.starts);
    if (whole.is_exact) whole.starts = whole.ends;
    if (next.is_exact) return;
  } else if (!next.is_exact) {
    whole.inside.push_back({std::move(next.starts), seam});
  }
  if (!whole.is_exact && whole.ends != anything)
    whole.inside.push_back({std::move(whole.ends), joins ? seam : before});
  whole.is_exact = false;
  whole.ends = std::move(next.ends);
  for (auto& [literals, lead] : next.inside) whole.inside.push_back({std::move(literals), before + lead});
}

class Summariser {
 public:
  explicit Summariser(std::size_t allowance) : allowance_(allowance) {}

  bool has_met_odd_cases() const { return has_met_odd_cases_; }

  Summary of(const Regex& regex, int depth = 0) {
    Summary whole = exactly(anything);
    if (depth > deepest_summary) {
      whole = {};
    } else if (regex.kind == Regex::Kind::sequence) {
      for (const Regex& part : regex.parts) extend(whole, of(part, depth + 1), allowance_);
      return whole;
    } else if (regex.kind == Regex::Kind::choice) {
      return of_choice(regex.parts, depth);
    } else if (regex.kind == Regex::Kind::repeat) {
      whole = of_repeat(regex, depth);
    } else if (regex.kind != Regex::Kind::empty) {
      whole = of_character(regex);
    }
    whole.longest = longest_match(regex);
    return whole;
  }

 private:
  Summary of_character(const Regex& regex) {
    const bool is_utf8 = regex.kind == Regex::Kind::runes;
    const bool has_ascii = !regex.runes.empty() && regex.runes[0].first < 0x80;
    Literals strings;
    bool has_odd_case = false;
    for (const auto [first, last] : regex.runes) {
      for (Rune rune = first; rune <= last; ++rune) {
        if (strings.size() > 2 * largest_spelled_class) return {};
        if (has_ascii && std::ranges::count(odd_cases, rune) > 0) {
          has_odd_case = true;
        } else {
          strings.push_back(is_utf8 && rune >= 0x80 ? to_utf8(rune) : std::string(1, lower_case(rune)));
        }
      }
    }
    sort_unique(strings);
    if (strings.size() > std::min(largest_spelled_class, allowance_)) return {};
    has_met_odd_cases_ |= has_odd_case;
    return exactly(strings);
  }

  Summary of_choice(const std::vector<Regex>& parts, int depth) {
    Summary whole = {true, {}, {}};
    Condition rarest = {.lead = 0};
    for (const Regex& part : parts) {
      Summary branch = of(part, depth + 1);
      whole.is_exact &= branch.is_exact;
      std::ranges::copy(branch.starts, std::back_inserter(whole.starts));
      std::ranges::copy(branch.ends, std::back_inserter(whole.ends));
      whole.longest = std::max(whole.longest, branch.longest);
      const Condition own = std::move(conditions_of(std::move(branch))[0]);
      std::ranges::copy(own.literals, std::back_inserter(rarest.literals));
      rarest.lead = std::max(rarest.lead, own.lead);
    }
    sort_unique(whole.starts);
    sort_unique(whole.ends);
    if (!whole.is_exact) whole.inside.push_back(std::move(rarest));
    // Large sets at the ends would be copied again by every part and choice around this one.
    if (whole.starts.size() <= most_joined && whole.ends.size() <= most_joined) return whole;
    return {.inside = {whole.is_exact ? Condition{whole.starts, whole.longest} : whole.inside[0]},
            .longest = whole.longest};
  }

  Summary of_repeat(const Regex& regex, int depth) {
    if (regex.least == 0 && regex.most != 1) return {};
    Summary one = of(regex.parts[0], depth + 1);
    if (regex.least == 0) {
      if (!one.is_exact) return {};
      one.starts.emplace_back();
      sort_unique(one.starts);
      return exactly(one.starts);
    }
    // Every match starts with these copies, and ends with them.
    const int copies = one.is_exact ? std::min<int>(regex.least, longest_literal) : 1;
    Summary whole = one;
    for (int copy = 1; copy < copies && whole.is_exact; ++copy) extend(whole, one, allowance_);
    whole.is_exact &= regex.most == copies;
    return whole;
  }

  std::size_t allowance_;
  bool has_met_odd_cases_ = false;
};

}  // namespace

double frequency_of(const std::string& literal) {
  double frequency = 1;
  for (const char byte : literal) {
    const bool is_letter = byte >= 'a' && byte <= 'z';
    frequency /= byte == ' ' ? 8 : is_letter || (byte & 0x80) != 0 ? 20 : 40;
  }
  return frequency;
}

Count RequiredLiterals::bytes() const {
  constexpr Count literal_bytes = 128;
  Count count = 0;
  for (const Condition& condition : conditions) count += std::ssize(condition.literals);
  return literal_bytes * count;
}

RequiredLiterals required_literals(const Regex& regex, Count allowance) {
  Summariser summariser(std::clamp<std::size_t>(allowance, fewest_joined, most_joined));
  std::vector<Condition> conditions = conditions_of(summariser.of(regex));
  if (frequency_of_any(conditions[0].literals) >= common) return {};
  return {std::move(conditions), summariser.has_met_odd_cases()};
}

}  // namespace headrace::match
