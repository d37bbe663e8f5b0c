#include "match.hpp"

#include <memory>
#include <tuple>

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "callbacks.hpp"
#include "headrace/match.hpp"
#include "host_arrays.hpp"

namespace headrace::python {
namespace {

using namespace nb::literals;

nb::list list_of(const std::vector<RuleProblem>& problems) {
  nb::list list;
  for (const auto& [rule, position, message] : problems)
    list.append(nb::make_tuple(rule, position, message.c_str()));
  return list;
}

void translate_rule_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const RuleError& error) {
    const nb::object type = nb::module_::import_("headrace._errors").attr("RuleError");
    PyErr_SetObject(type.ptr(), type(error.what(), list_of(error.problems())).ptr());
  }
}

RuleSet compile(const std::vector<nb::bytes>& patterns, bool ignore_case, bool literal, bool bytes,
                bool skip_invalid, std::int64_t memory, int threads) {
  std::vector<std::string> texts;
  texts.reserve(patterns.size());
  for (const nb::bytes& pattern : patterns) texts.emplace_back(pattern.c_str(), pattern.size());
  return unlocked(
      [&] { return RuleSet::compile(texts, {ignore_case, literal, bytes, skip_invalid, memory, threads}); });
}

RuleSet from_tables(
    const std::vector<std::tuple<HostInput<std::int32_t>, std::int32_t, HostInput<std::int32_t>>>& given) {
  std::vector<DfaTable> tables;
  tables.reserve(given.size());
  for (const auto& [next, start, accepting] : given)
    tables.push_back({span_of(next), start, span_of(accepting)});
  return unlocked([&] { return RuleSet::from_tables(tables); });
}

nb::tuple scan(Matcher& matcher, const HostInput<std::uint8_t>& text,
               const HostInput<std::int64_t>& offsets) {
  Watch watch{nb::none()};
  Matches matches = unlocked([&] {
    return matcher.scan({reinterpret_cast<const char*>(text.data()), text.size()}, span_of(offsets),
                        [&](double) {
                          if (!watch({})) watch.rethrow();
                        });
  });
  return nb::make_tuple(numpy_of(std::move(matches.offsets)), numpy_of(std::move(matches.rules)));
}

}  // namespace

void bind_match(nb::module_& module) {
  nb::register_exception_translator(translate_rule_error);
  nb::class_<RuleSet>(module, "RuleSet")
      .def_static("compile", &compile)
      .def_static("from_tables", &from_tables)
      .def_static(
          "load",
          [](const nb::bytes& saved, std::int64_t memory, int threads) {
            const std::string_view bytes(saved.c_str(), saved.size());
            return unlocked([&] { return RuleSet::load(bytes, {.memory = memory, .threads = threads}); });
          })
      .def("save",
           [](const RuleSet& self) {
             const std::string saved = unlocked([&] { return self.save(); });
             return nb::bytes(saved.data(), saved.size());
           })
      .def_prop_ro("size", &RuleSet::size)
      .def_prop_ro("patterns",
                   [](const RuleSet& self) {
                     nb::list list;
                     for (const std::string& pattern : self.patterns())
                       list.append(nb::bytes(pattern.data(), pattern.size()));
                     return list;
                   })
      .def_prop_ro("skipped", [](const RuleSet& self) { return list_of(self.skipped()); })
      .def_prop_ro("warnings", [](const RuleSet& self) { return list_of(self.warnings()); });

  nb::class_<Matcher>(module, "Matcher")
      .def(
          "__init__",
          [](Matcher* self, const Context& context, const RuleSet& rules, std::int64_t memory,
             bool first_only) {
            new (self) Matcher(context, rules, {.memory = memory, .first_only = first_only});
          },
          "context"_a, "rules"_a, "memory"_a, "first_only"_a, nb::call_guard<nb::gil_scoped_release>())
      .def("scan", &scan, "text"_a, "offsets"_a);
}

}  // namespace headrace::python
