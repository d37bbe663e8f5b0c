// One HTML file that needs no other, and runs no script. Every string that it is given stays text.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "facts.hpp"

namespace headrace::cli {

// For an element's content or a quoted attribute.
std::string escaped(std::string_view text);

// Markup, which only plots.hpp and view/figures.hpp make.
struct Picture {
  std::string markup;
};

struct Figure {
  std::string title;
  std::string caption;
  Picture picture;
};

using TableRow = std::vector<std::string>;

class Page {
 public:
  explicit Page(std::string_view title);

  void heading(std::string_view text);
  void paragraph(std::string_view text);
  void facts(const Facts& facts);
  // Folded away under its title.
  void table(std::string_view title, const TableRow& head, const std::vector<TableRow>& rows);
  // Side by side, as far as the window allows.
  void figures(const std::vector<Figure>& figures);

  // The file appears whole or not at all. A failure is printed, since the results must still follow.
  [[nodiscard]] bool try_to_write(const std::string& path) const;

 private:
  std::string markup_;
};

// Refuses, before the work is done, a path that cannot take a page, or holds something else.
void check_page_path(const std::string& path);

}  // namespace headrace::cli
