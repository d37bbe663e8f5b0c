// Writes the definitions of unicode_tables.hpp to the file given, so that the library needs no ICU to run.
#include <fstream>
#include <map>
#include <string>
#include <vector>

#include <unicode/uchar.h>
#include <unicode/uscript.h>

#include "match/syntax/unicode_tables.hpp"

namespace headrace::match {
namespace {

void write_classes(std::ostream& out) {
  std::map<std::string, std::vector<RuneRange>> classes;
  for (Rune rune = 0; rune <= last_rune; ++rune) {
    // RE2 has neither Cn nor the script Unknown.
    if (u_charType(rune) == U_UNASSIGNED) continue;
    const std::string category =
        u_getPropertyValueName(UCHAR_GENERAL_CATEGORY, u_charType(rune), U_SHORT_PROPERTY_NAME);
    const std::string script =
        u_getPropertyValueName(UCHAR_SCRIPT, u_getIntPropertyValue(rune, UCHAR_SCRIPT), U_LONG_PROPERTY_NAME);
    for (const std::string& name : {category, category.substr(0, 1), script}) {
      std::vector<RuneRange>& ranges = classes[name];
      if (ranges.empty() || ranges.back().last != rune - 1) ranges.push_back({rune, rune});
      ranges.back().last = rune;
    }
  }
  classes.erase("Unknown");

  for (const auto& [name, ranges] : classes) {
    out << "constexpr RuneRange ranges_" << name << "[] = {";
    for (const auto [first, last] : ranges) out << '{' << first << ',' << last << "},";
    out << "};\n";
  }
  out << "constexpr UnicodeClass classes[] = {\n";
  for (const auto& [name, ranges] : classes) out << "{\"" << name << "\", ranges_" << name << "},\n";
  out << "};\nstd::span<const UnicodeClass> unicode_classes() { return classes; }\n";
}

void write_case_links(std::ostream& out) {
  std::map<Rune, Rune> next;
  for (Rune rune = 0; rune <= last_rune; ++rune) {
    const Rune folded = u_foldCase(rune, U_FOLD_CASE_DEFAULT);
    if (folded == rune) continue;
    Rune& after_folded = next.try_emplace(folded, folded).first->second;
    next[rune] = after_folded;
    after_folded = rune;
  }
  out << "constexpr CaseLink links[] = {\n";
  for (const auto& [rune, following] : next) out << '{' << rune << ',' << following << "},\n";
  out << "};\nstd::span<const CaseLink> case_links() { return links; }\n";
}

}  // namespace
}  // namespace headrace::match

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  std::ofstream out(argv[1]);
  out << "// Unicode " U_UNICODE_VERSION ", from ICU.\n#include \"match/syntax/unicode_tables.hpp\"\n"
      << "namespace headrace::match {\n";
  headrace::match::write_classes(out);
  headrace::match::write_case_links(out);
  out << "}\n";
  return out.flush() ? 0 : 1;
}
