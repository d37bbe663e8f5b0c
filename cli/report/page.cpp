#include "page.hpp"

#include <fmt/format.h>

#include "../console.hpp"
#include "headrace/error.hpp"
#include "headrace/version.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"

namespace headrace::cli {
namespace {

// It also tells an earlier report, which may be replaced, from other pages.
constexpr std::string_view opening = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
)";

// The series' colours are Okabe and Ito's, which stay apart for the colour-blind.
constexpr std::string_view style_sheet = R"(
:root { color-scheme: light dark; --ink: #1c2128; --faint: #59636e; --rule: #d8dee4; --paper: #fff }
@media (prefers-color-scheme: dark) { :root { --ink: #e6edf3; --faint: #9ba5b0; --rule: #38404a; --paper: #14181d } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 70rem;
  margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.5rem } h2 { font-size: 1.2rem; margin-top: 2.2rem; border-bottom: 1px solid var(--rule) }
table { border-collapse: collapse } td, th { text-align: left; vertical-align: top; padding: .1rem 1.2rem .1rem 0 }
th { color: var(--faint); font-weight: normal; white-space: nowrap }
details { overflow-x: auto } summary { cursor: pointer } details tr { border-bottom: 1px solid var(--rule) }
details td:not(:last-child) { white-space: nowrap }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(26rem, 100%), 1fr)); gap: 1.6rem 2.4rem;
  margin: 1.6rem 0 }
figure { margin: 0 } h3 { font-size: 1rem; margin: 0 } figure p, footer { color: var(--faint); margin: .1rem 0 .4rem }
footer { margin-top: 2rem } img { width: 100% }
svg { width: 100%; font-size: 12px } svg text { fill: var(--ink) } .rule { stroke: var(--rule); fill: none }
.curve { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round }
.dashed { stroke-dasharray: 5 4; stroke-width: 1.5 } .mark { fill: currentColor }
.legend span { margin-right: 1rem; white-space: nowrap; font-size: 13px }
.legend i { display: inline-block; width: 1.2rem; margin-right: .3rem; vertical-align: middle; border-top: 3px solid }
.legend i.dashed { border-top: 2px dashed }
.c0 { color: #1f83c2 } .c1 { color: #d55e00 } .c2 { color: #009e73 } .c3 { color: #cc79a7 } .c4 { color: #e69f00 }
.c5 { color: #56b4e9 } .guide { color: var(--faint) }
)";

std::string element(std::string_view tag, std::string_view text) {
  return fmt::format("<{0}>{1}</{0}>", tag, escaped(text));
}

std::string row_of(std::string_view tag, const TableRow& cells) {
  std::string markup = "<tr>";
  for (const std::string& cell : cells) markup += element(tag, cell);
  return markup + "</tr>\n";
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string markup;
  for (const char letter : text) {
    if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
      markup += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      markup += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return markup;
}

Page::Page(std::string_view title)
    : markup_(fmt::format(R"({}{}
<style>{}</style>
</head>
<body>
{}
)",
                          opening, element("title", title), style_sheet, element("h1", title))) {}

void Page::heading(std::string_view text) { markup_ += element("h2", text) + '\n'; }

void Page::paragraph(std::string_view text) { markup_ += element("p", text) + '\n'; }

void Page::facts(const Facts& facts) {
  markup_ += "<table>\n";
  for (const auto& [label, value] : facts)
    markup_ += "<tr>" + element("th", label) + element("td", value) + "</tr>\n";
  markup_ += "</table>\n";
}

void Page::table(std::string_view title, const TableRow& head, const std::vector<TableRow>& rows) {
  markup_ += "<details>" + element("summary", title) + "<table>\n" + row_of("th", head);
  for (const TableRow& row : rows) markup_ += row_of("td", row);
  markup_ += "</table></details>\n";
}

void Page::figures(const std::vector<Figure>& figures) {
  markup_ += "<div class=\"figures\">\n";
  for (const auto& [title, caption, picture] : figures) {
    markup_ += fmt::format("<figure><figcaption>{}{}</figcaption>\n{}</figure>\n", element("h3", title),
                           element("p", caption), picture.markup);
  }
  markup_ += "</div>\n";
}

bool Page::try_to_write(const std::string& path) const try {
  io::write_file(path, [&](const io::Write& put) {
    put(markup_);
    put(element("footer", fmt::format("Headrace {}", version())) + "\n</body>\n</html>\n");
  });
  return true;
} catch (const Error& error) {
  print_message(error.what());
  return false;
}

void check_page_path(const std::string& path) {
  io::OutputFile::check(path);
  if (io::OutputFile::are_same(path, "-"))
    throw InputError("the summary takes standard output, so give --report a file");
  io::refuse_other_kind(path, opening, "a report of Headrace's");
  io::refuse_other_format(path, {".html", ".htm"}, "a report", ".html");
}

}  // namespace headrace::cli
