#include "match.hpp"

#include <memory>
#include <tuple>

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "callbacks.hpp"
#include "headrace/match.hpp"
#include "host_arrays.hpp"
#include "match/rule_document.hpp"
#include "match/rule_set_data.hpp"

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

template <class Strings>
nb::list bytes_of(const Strings& strings) {
  nb::list list;
  for (const std::string_view text : strings) list.append(nb::bytes(text.data(), text.size()));
  return list;
}

RuleSet compile(const std::vector<std::pair<nb::bytes, std::optional<nb::bytes>>>& given, bool ignore_case,
                bool literal, bool bytes, bool skip_invalid, std::int64_t memory, int threads,
                bool whole_words, bool whole_lines, bool multi_line) {
  std::vector<NamedRule> rules;
  rules.reserve(given.size());
  for (const auto& [name, pattern] : given)
    rules.push_back({string_of(name), pattern ? std::optional(string_of(*pattern)) : std::nullopt});
  return unlocked([&] {
    return RuleSet::compile_named(rules, {ignore_case, literal, bytes, skip_invalid, memory, threads,
                                          whole_words, whole_lines, multi_line});
  });
}

std::string text_of(nb::handle value) {
  return string_of(nb::isinstance<nb::bytes>(value)
                       ? nb::borrow<nb::bytes>(value)
                       : nb::cast<nb::bytes>(nb::str(value).attr("encode")("utf-8", "surrogateescape")));
}

match::DocumentNode node_of(nb::handle value, match::DocumentLimits& limits, int depth) {
  using Kind = match::DocumentNode::Kind;
  const bool is_list = nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value);
  match::DocumentNode node = {nb::isinstance<nb::dict>(value) ? Kind::map
                              : is_list                       ? Kind::list
                              : value.is_none()               ? Kind::nothing
                                                              : Kind::value};
  if (node.kind == Kind::value) node.text = text_of(value);
  limits.admit(depth, node.text.size());
  if (is_list) {
    for (const nb::handle child : value) node.children.push_back(node_of(child, limits, depth + 1));
  } else if (node.kind == Kind::map) {
    for (const auto [key, child] : nb::borrow<nb::dict>(value))
      limits.admit(depth,
                   (node.children.emplace_back(node_of(child, limits, depth + 1)).key = text_of(key)).size());
  }
  return node;
}

nb::tuple rules_in_document(nb::handle document, bool are_literal) {
  match::DocumentLimits limits;
  const match::DocumentRules found = match::rules_in_document(node_of(document, limits, 0), are_literal);
  const auto bytes = [](const std::string& text) { return nb::bytes(text.data(), text.size()); };
  nb::list rules;
  for (const auto& [name, pattern] : found.rules)
    rules.append(nb::make_tuple(bytes(name), pattern ? nb::object(bytes(*pattern)) : nb::none()));
  return nb::make_tuple(rules, bytes(found.warning()));
}

// Piece i starts at starts[i], and goes to offsets[i] up to offsets[i + 1].
auto gather_text(const HostInput<std::uint8_t>& text, const HostInput<std::int64_t>& starts,
                 const HostInput<std::int64_t>& offsets) {
  HostArray<std::uint8_t> joined(span_of(offsets).back());
  for (std::size_t i = 0; i < starts.size(); ++i)
    std::copy_n(text.data() + starts(i), offsets(i + 1) - offsets(i), joined.data() + offsets(i));
  return numpy_of(std::move(joined));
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
  return nb::make_tuple(numpy_of(std::move(matches.offsets)), numpy_of(std::move(matches.rules)),
                        numpy_of(std::move(matches.span_offsets)),
                        numpy_of<std::int64_t>(std::move(matches.spans)));
}

}  // namespace

void bind_match(nb::module_& module) {
  nb::register_exception_translator(translate_rule_error);
  module.def("rules_in_document", &rules_in_document, "document"_a.none(), "are_literal"_a);
  module.def("rule_lines", [](const nb::bytes& text) {
    return bytes_of(match::lines_of_rules({text.c_str(), text.size()}, 0));
  });
  module.def("gather_text", &gather_text);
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
      .def_prop_ro("patterns", [](const RuleSet& self) { return bytes_of(self.patterns()); })
      .def_prop_ro("names",
                   [](const RuleSet& self) {
                     std::vector<std::string_view> names(self.size());
                     for (std::int32_t rule = 0; rule < self.size(); ++rule) names[rule] = self.name(rule);
                     return bytes_of(names);
                   })
      .def(
          "group_names",
          [](const RuleSet& self, std::int32_t rule) { return bytes_of(self.group_names(rule)); }, "rule"_a)
      .def_prop_ro("skipped", [](const RuleSet& self) { return list_of(self.skipped()); })
      .def_prop_ro("warnings", [](const RuleSet& self) { return list_of(self.warnings()); });

  nb::class_<Matcher>(module, "Matcher")
      .def(
          "__init__",
          [](Matcher* self, const Context& context, const RuleSet& rules, std::int64_t memory,
             bool first_only, int locate) {
            new (self)
                Matcher(context, rules,
                        {.memory = memory, .first_only = first_only, .locate = static_cast<Locate>(locate)});
          },
          "context"_a, "rules"_a, "memory"_a, "first_only"_a, "locate"_a,
          nb::call_guard<nb::gil_scoped_release>())
      .def("scan", &scan, "text"_a, "offsets"_a);
}

}  // namespace headrace::python
