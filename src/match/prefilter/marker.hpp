// A filter under construction: an automaton that reads a record and reports findings on the way.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "match/automata/dfa.hpp"

namespace headrace::match {

struct Marker {
  ByteClasses classes;
  // states x classes
  std::vector<std::uint32_t> next;
  std::uint32_t start = 0;
  // Of each state, in the program: on entering it, and where the record ends in it.
  std::vector<std::uint32_t> findings;
  std::vector<std::uint32_t> final_findings;
  Count reach = 0;
};

struct Literal {
  std::string text;
  Signature signature;
  std::vector<Trigger> triggers;
};

// Aho and Corasick's automaton, for distinct literals in any ASCII case. Adds its findings to the program.
Marker literal_marker(std::vector<Literal> literals, Program& program, Budget& budget);

struct UnionMember {
  Trigger trigger;
  const Dfa* dfa;
};

// Products of the members' DFAs, as few as stay small. Adds their findings to the program.
std::vector<Marker> union_markers(std::span<const UnionMember> members, Program& program, Budget& budget,
                                  int threads);

// Returns its number.
std::uint32_t add_finding(Program& program, Signature signature, std::span<const Trigger> triggers,
                          Count also);

void add_filter(Program& program, const Marker& marker);

}  // namespace headrace::match
