// A list of words as a trie, such as cat|car to ca(t|r). A few of its NFA's positions are then active at a
// time, where there would be one for every word that starts alike.
#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "match/syntax/regex.hpp"

namespace headrace::match {
namespace {

constexpr std::size_t fewest_branches = 8;
// Every walk over the tree recurses, so it must not grow much deeper than patterns may nest.
constexpr int deepest_sharing = 100;

bool is_leaf(const Regex& regex) { return regex.kind < Regex::Kind::sequence; }

bool is_before(const Regex& a, const Regex& b) {
  if (a.kind != b.kind || a.surroundings != b.surroundings)
    return std::tie(a.kind, a.surroundings) < std::tie(b.kind, b.surroundings);
  const auto ends_of = [](RuneRange range) { return std::pair(range.first, range.last); };
  return std::ranges::lexicographical_compare(a.runes, b.runes, {}, ends_of, ends_of);
}

// Of two sequences, in leaves.
std::ptrdiff_t shared_length(const Regex& a, const Regex& b) {
  const auto is_same_leaf = [](const Regex& x, const Regex& y) {
    return is_leaf(x) && !is_before(x, y) && !is_before(y, x);
  };
  return std::ranges::mismatch(a.parts, b.parts, is_same_leaf).in1 - a.parts.begin();
}

// Takes sequences that start with the same leaf.
Regex joined(std::span<Regex> branches) {
  std::ptrdiff_t length = std::ssize(branches[0].parts);
  for (const Regex& branch : branches.subspan(1))
    length = std::min(length, shared_length(branches[0], branch));
  const auto prefix = std::span(branches[0].parts).first(length);
  Regex whole = {.kind = Regex::Kind::sequence, .parts = {prefix.begin(), prefix.end()}};
  Regex& rest = whole.parts.emplace_back(Regex{.kind = Regex::Kind::choice});
  for (Regex& branch : branches) {
    branch.parts.erase(branch.parts.begin(), branch.parts.begin() + length);
    rest.parts.push_back(std::move(branch));
  }
  return whole;
}

void join_branches(Regex& choice) {
  std::vector<Regex> branches = std::exchange(choice.parts, {});
  for (Regex& branch : branches) {
    if (branch.kind != Regex::Kind::sequence) {
      Regex only = std::exchange(branch, {.kind = Regex::Kind::sequence});
      branch.parts.push_back(std::move(only));
    }
  }
  std::ranges::stable_sort(branches, [](const Regex& a, const Regex& b) {
    return !b.parts.empty() && (a.parts.empty() || is_before(a.parts[0], b.parts[0]));
  });
  for (auto first = branches.begin(); first != branches.end();) {
    const auto last = std::find_if(first + 1, branches.end(),
                                   [&](const Regex& branch) { return shared_length(*first, branch) == 0; });
    choice.parts.push_back(last - first > 1 ? joined({first, last}) : std::move(*first));
    first = last;
  }
}

void share_from(int depth, Regex& regex) {
  if (depth == deepest_sharing) return;
  if (regex.kind == Regex::Kind::choice && regex.parts.size() >= fewest_branches) join_branches(regex);
  for (Regex& part : regex.parts) share_from(depth + 1, part);
}

}  // namespace

void share_prefixes(Regex& regex) { share_from(0, regex); }

}  // namespace headrace::match
