// A table as a matrix. A line is an entry (row, column, value), an entry as Abaqus writes it (node,
// direction, node, direction, value), or a whole row. Every choice is made from all readers' lines together.
#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "io/collectives.hpp"
#include "io/column_names.hpp"
#include "io/limits.hpp"
#include "io/row_exchange.hpp"
#include "io/table.hpp"

namespace headrace::io {
namespace {

using Line = std::span<const double>;

// Abaqus has about 30.
constexpr std::int64_t directions = 100;

bool is_whole_within(double value, double least, double most) {
  return value >= least && value <= most && value == std::trunc(value);
}

// A line's row and column as the file counts them, or for Abaqus numbers in the same order.
struct Place {
  std::int64_t row;
  std::int64_t column;
};

// Which of the table's columns hold what.
struct EntryLayout {
  TableKind kind = TableKind::triplets;
  std::int64_t row = 0;
  std::int64_t column = 1;
  std::int64_t value = 2;
  bool is_named = false;

  // Empty for a line that is no such entry.
  std::optional<Place> place_in(Line line) const {
    const auto index = [&](std::int64_t at) -> std::optional<std::int64_t> {
      if (kind == TableKind::triplets)
        return is_whole_within(line[at], 0, max_entries) ? std::optional<std::int64_t>(line[at])
                                                         : std::nullopt;
      // Abaqus gives its own nodes negative numbers.
      if (!is_whole_within(line[at], INT32_MIN, INT32_MAX) || !is_whole_within(line[at + 1], 1, directions))
        return std::nullopt;
      return static_cast<std::int64_t>(line[at] * directions + line[at + 1]);
    };
    const auto first = index(row), second = index(column);
    return first && second ? std::optional(Place{*first, *second}) : std::nullopt;
  }
};

std::optional<EntryLayout> layout_of(const Table& table) {
  const std::vector<std::string>& names = table.head().names;
  const std::int64_t first =
      table.columns() == 4 && !names.empty() && is_label_name(names[0]) && !is_row_name(names[0]) ? 1 : 0;
  if (table.columns() == 5) return EntryLayout{TableKind::abaqus, 0, 2, 4};
  if (table.columns() != first + 3) return std::nullopt;
  const std::int64_t row = std::ranges::find_if(names, is_row_name) - names.begin();
  const std::int64_t column = std::ranges::find_if(names, is_column_name) - names.begin();
  if (row == std::ssize(names) || column == std::ssize(names))
    return first == 0 ? std::optional(EntryLayout{}) : std::nullopt;
  std::int64_t value = first;
  while (value == row || value == column) ++value;
  return value < table.columns() && column >= first
             ? std::optional(EntryLayout{TableKind::triplets, row, column, value, true})
             : std::nullopt;
}

struct Survey {
  std::int64_t least = INT64_MAX;
  Place most = {-1, -1};
  std::int64_t misfits = 0;
  std::int64_t first_misfit = INT64_MAX;
  bool has_lower = false;
  bool has_upper = false;
  bool has_diagonal = false;

  void operator+=(const Survey& other) {
    least = std::min(least, other.least);
    most = {std::max(most.row, other.most.row), std::max(most.column, other.most.column)};
    misfits += other.misfits;
    first_misfit = std::min(first_misfit, other.first_misfit);
    has_lower |= other.has_lower;
    has_upper |= other.has_upper;
    has_diagonal |= other.has_diagonal;
  }
};

class MatrixTable {
 public:
  explicit MatrixTable(Input& input) : input_(input), table_(input, NonFinite::pass, max_entries) {}

  HostCsr read() {
    const std::optional<TableKind> named = input_.format().kind;
    const std::optional<EntryLayout> layout = named == TableKind::dense ? std::nullopt : layout_of(table_);
    if (named && named != TableKind::dense && (!layout || layout->kind != named)) {
      refuse("the table has {} columns, and {}", table_.columns(),
             named == TableKind::abaqus ? "Abaqus writes 5" : "triplets have 3: row, column and value");
    }
    if (table_.head().counts_columns && table_.rows() > 1)
      table_.settle_heading(is_heading(layout.has_value()));
    if (!layout) return dense();
    const Survey survey = survey_from(0, *layout);
    if (!holds_entries(*layout, survey)) return dense();
    return layout->kind == TableKind::abaqus ? abaqus(*layout, survey) : triplets(*layout, survey);
  }

 private:
  // Of a first row that counts the columns. Empty where it could be either.
  std::optional<bool> is_heading(bool may_hold_entries) const {
    const bool spells_reals = table_.spells_reals_below() && table_.columns() > 1;
    if (table_.rows() == table_.columns()) return spells_reals ? std::nullopt : std::optional(false);
    const bool leaves_a_square = table_.rows() == table_.columns() + 1;
    if (spells_reals || (leaves_a_square && table_.columns() > 2 && !may_hold_entries)) return true;
    return std::nullopt;
  }

  Survey survey_from(std::int64_t first_row, const EntryLayout& layout) const {
    Survey own;
    std::mutex mutex;
    run_tasks(std::ssize(table_.runs()), input_.threads(), [&](std::int64_t run, int /*worker*/) {
      Survey part;
      table_.for_each_row(table_.runs()[run], [&](std::int64_t row, Line line) {
        if (row < first_row) return;
        const auto place = layout.place_in(line);
        const bool counts = place && line[layout.value] != 0;
        part += !place ? Survey{.misfits = 1, .first_misfit = row}
                       : Survey{.least = std::min(place->row, place->column),
                                .most = *place,
                                .has_lower = counts && place->row > place->column,
                                .has_upper = counts && place->row < place->column,
                                .has_diagonal = place->row == place->column};
      });
      const std::scoped_lock lock(mutex);
      own += part;
    });
    Survey all;
    for (const Survey& part : gather(input_.readers(), std::vector{own})) all += part;
    return all;
  }

  // Any table could be a dense matrix, but one of three or five columns hardly is, unless it is square.
  bool holds_entries(const EntryLayout& layout, const Survey& survey) const {
    const bool is_abaqus = layout.kind == TableKind::abaqus;
    const bool is_declared = input_.format().kind || layout.is_named;
    const bool is_square = table_.rows() == table_.columns();
    if (survey.misfits > 0) {
      if (!is_declared && (is_square || 2 * survey.misfits >= table_.rows())) return false;
      refuse(
          "entry {} (counting from 1) does not have {}; --format dense reads each line as a row of the "
          "matrix",
          survey.first_misfit + 1,
          is_abaqus ? "whole numbers for its nodes, and directions from 1"
                    : "whole numbers from 0 or 1 as its row and column");
    }
    const auto [narrow, wide] = std::minmax(survey.most.row, survey.most.column);
    const bool is_likely =
        is_abaqus ? survey.has_diagonal : narrow > survey.least && wide - survey.least < table_.rows();
    if (is_declared || (is_likely && !is_square)) return true;
    refuse("the table could be a dense {} x {} matrix, or {}; pass --format dense or --format {}",
           table_.rows(), table_.columns(),
           is_abaqus ? "entries as Abaqus writes them" : "triplets of row, column and value",
           is_abaqus ? "abaqus" : "triplets");
  }

  // Takes what `produce(row, line, batch)` adds for each line.
  template <class Produce>
  void add_lines(Assembler& assembler, const Produce& produce) const {
    run_tasks(std::ssize(table_.runs()), input_.threads(), [&](std::int64_t run, int worker) {
      std::vector<Entry> batch;
      table_.for_each_row(table_.runs()[run],
                          [&](std::int64_t row, Line line) { produce(row, line, batch); });
      assembler.add(table_.runs()[run].sequence, worker, batch);
    });
  }

  static Entry entry_at(std::int64_t row, std::int64_t column, double value) {
    return {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column), value};
  }

  HostCsr dense() {
    const TableHead& head = table_.head();
    if (std::min(table_.rows(), table_.columns()) == 1 && !input_.format().kind)
      refuse(
          "not a format for a matrix: one row or column of numbers is a vector; --format dense reads it all "
          "the same");
    if (table_.columns() <= 4 && !input_.format().kind && std::ranges::any_of(head.names, is_row_name) &&
        std::ranges::any_of(head.names, is_column_name))
      refuse(
          "the heading names a row and a column, but triplets have one column of values beside those, and "
          "this table has {}",
          table_.columns() - 2);
    const bool may_have_labels = table_.columns() > 1 && head.label_fields == 0;
    const bool is_named_so = !head.names.empty() && is_label_name(head.names[0]);
    const bool has_labels =
        input_.format().has_labels != false && may_have_labels &&
        (is_named_so || (input_.format().has_labels && table_.columns() == table_.rows() + 1));
    const std::int64_t first = has_labels ? 1 : 0;
    check_shape(table_.rows(), table_.columns(), table_.rows());
    Assembler assembler(table_.rows(), table_.columns() - first, input_.threads());
    add_lines(assembler, [&](std::int64_t row, Line line, std::vector<Entry>& batch) {
      for (auto column = first; column < std::ssize(line); ++column) {
        if (line[column] != 0) batch.push_back(entry_at(row, column - first, line[column]));
      }
    });
    table_.release();
    return finish_own_rows(assembler, input_);
  }

  // Matrix Market without its banner starts with the rows, the columns and the count of entries. Then the
  // line is dropped, and `survey` is of the rest.
  std::optional<Place> take_size_line(const EntryLayout& layout, Survey& survey) {
    const Line line = table_.first_row();
    const std::int64_t entries = table_.rows() - 1;
    if (table_.head().counts_columns || layout.row != 0 || layout.column != 1 ||
        input_.format().has_heading == false || entries == 0 || line[0] != survey.most.row ||
        line[1] != survey.most.column || !is_whole_within(line[2], entries, max_entries))
      return std::nullopt;
    if (line[2] != entries) {
      throw FormatError(
          fmt::format(
              "{} could be the size of a matrix that is cut short after {} entries; if it is an entry, "
              "pass --format no-heading",
              excerpt(table_.head().first_row), entries),
          table_.head().first_line);
    }
    const Place size = survey.most;
    survey = survey_from(1, layout);
    table_.drop_first_row();
    return size;
  }

  HostCsr triplets(const EntryLayout& layout, Survey survey) {
    const std::optional<Place> size = take_size_line(layout, survey);
    const std::optional<int> named_base = input_.format().first_index;
    if (!named_base && survey.least > 1) {
      refuse(
          "the lowest index is {}, so the indices could count from 0 or from 1; pass --format triplets-0 or "
          "--format triplets-1",
          survey.least);
    }
    const std::int64_t base = named_base ? *named_base : survey.least;
    if (survey.least < base) refuse("an index is 0, but --format triplets-1 counts from 1");
    Place shape = {survey.most.row + 1 - base, survey.most.column + 1 - base};
    if (size && (shape.row > size->row || shape.column > size->column))
      refuse("the indices count from 0, and pass the size {} x {} in line {}", size->row, size->column,
             table_.head().first_line);
    // One triangle lacks its last rows or columns where the diagonal ends in zeros.
    const Triangle triangle = input_.options().triangle;
    if (survey.has_lower != survey.has_upper && triangle != Triangle::as_declared &&
        triangle != Triangle::keep)
      shape.row = shape.column = std::max(shape.row, shape.column);
    shape = size.value_or(shape);

    check_shape(shape.row, shape.column, table_.rows());
    Assembler assembler(shape.row, shape.column, input_.threads());
    add_lines(assembler, [&](std::int64_t /*row*/, Line line, std::vector<Entry>& batch) {
      if (line[layout.value] != 0)
        batch.push_back(entry_at(line[layout.row] - base, line[layout.column] - base, line[layout.value]));
    });
    table_.release();
    return finish_own_rows(assembler, input_);
  }

  // Each pair of node and direction that occurs, in rising order.
  std::vector<std::int64_t> unknowns_of(const EntryLayout& layout) const {
    const auto distinct = [](std::vector<std::int64_t> keys) {
      std::ranges::sort(keys);
      keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
      return keys;
    };
    std::vector<std::int64_t> own;
    std::mutex mutex;
    run_tasks(std::ssize(table_.runs()), input_.threads(), [&](std::int64_t run, int /*worker*/) {
      std::vector<std::int64_t> keys;
      table_.for_each_row(table_.runs()[run], [&](std::int64_t /*row*/, Line line) {
        if (const auto place = layout.place_in(line)) keys.insert(keys.end(), {place->row, place->column});
      });
      keys = distinct(std::move(keys));
      const std::scoped_lock lock(mutex);
      own.insert(own.end(), keys.begin(), keys.end());
    });
    return distinct(gather(input_.readers(), distinct(std::move(own))));
  }

  // A symmetric matrix comes as one triangle of Abaqus's own order, which need not be that of the nodes.
  // So the matrix is whole only if it has some entry on both sides.
  HostCsr abaqus(const EntryLayout& layout, const Survey& survey) {
    const std::vector<std::int64_t> unknowns = unknowns_of(layout);
    check_shape(std::ssize(unknowns), std::ssize(unknowns), table_.rows());
    const auto index_of = [&](std::int64_t key) {
      return std::ranges::lower_bound(unknowns, key) - unknowns.begin();
    };
    const auto assemble = [&](bool mirrors, const InspectRows& inspect) {
      Assembler assembler(std::ssize(unknowns), std::ssize(unknowns), input_.threads());
      add_lines(assembler, [&](std::int64_t /*row*/, Line line, std::vector<Entry>& batch) {
        const auto place = layout.place_in(line);
        if (!place || line[layout.value] == 0) return;
        batch.push_back(entry_at(index_of(place->row), index_of(place->column), line[layout.value]));
        if (mirrors && place->row != place->column) batch.push_back(batch.back().mirror_image());
      });
      return finish_own_rows(assembler, input_, inspect);
    };
    if (input_.options().triangle != Triangle::keep) {
      bool is_whole = false;
      HostCsr mirrored = assemble(true, [&](const Assembler& own, std::int64_t /*first_row*/) {
        is_whole = survey.has_lower && survey.has_upper && own.find_mirror_clash();
      });
      if (add_up(input_.readers(), {is_whole})[0] == 0) return mirrored;
    }
    return assemble(false, {});
  }

  Input& input_;
  Table table_;
};

}  // namespace

HostCsr read_table_matrix(Input& input) { return MatrixTable(input).read(); }

}  // namespace headrace::io
