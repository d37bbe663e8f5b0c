// A table as vectors: which of its rows and columns hold values, and which only name the others.
#include <algorithm>
#include <cmath>

#include "io/column_names.hpp"
#include "io/limits.hpp"
#include "io/table.hpp"

namespace headrace::io {
namespace {

// Values may count 1, 2, 3 by chance. With fewer rows than these, that is too likely to be worth a doubt.
constexpr std::int64_t least_counted_rows_with_heading = 3;
constexpr std::int64_t least_counted_rows = 10;

// Of a first row that counts the columns. Empty where it could be either.
std::optional<bool> is_heading(const Table& table, std::optional<std::int64_t> length) {
  const bool is_wide = table.columns() > 2;
  if (length == table.rows() - 1 && length != table.rows())
    return table.spells_reals_below() || is_wide ? std::optional(true) : std::nullopt;
  // Any program may write "0" above "0.5", but hardly above "1.0".
  if (!(table.columns() > 1 ? table.spells_reals_below() : table.spells_whole_reals_below())) return false;
  const bool fits_as_row = length ? length == table.rows() : !is_wide;
  return fits_as_row ? std::nullopt : std::optional(true);
}

HostDense columns_of(const Table& table, int threads) {
  check_shape(table.rows(), table.columns(), table.rows());
  HostDense dense = allocate_dense(table.rows(), table.columns());
  // Several runs to a task, so that threads seldom fault in the same huge page at once.
  run_blocks({.size = std::ssize(table.runs()), .length = 32}, threads,
             [&](std::int64_t begin, std::int64_t end) {
               for (const Table::Run& run : std::span(table.runs()).subspan(begin, end - begin)) {
                 table.for_each_row(run, [&](std::int64_t row, std::span<const double> values) {
                   for (std::int64_t column = 0; column < dense.columns; ++column)
                     dense.values[column * dense.rows + row] = values[column];
                 });
               }
             });
  return dense;
}

bool are_whole(std::span<const double> values) {
  return std::ranges::all_of(values, [](double value) { return value == std::trunc(value); });
}

bool counts_rows(std::span<const double> values) {
  return (values[0] == 0 || values[0] == 1) &&
         std::ranges::adjacent_find(values, [](double a, double b) { return b != a + 1; }) == values.end();
}

// The first row whose labels do not come after those of the row above.
std::optional<std::int64_t> first_out_of_order(const HostDense& table,
                                               const std::vector<std::int64_t>& labels) {
  for (std::int64_t row = 1; row < table.rows; ++row) {
    const auto label = std::ranges::find_if(labels, [&](std::int64_t column) {
      return table.column(column)[row] != table.column(column)[row - 1];
    });
    if (label == labels.end() || table.column(*label)[row] < table.column(*label)[row - 1]) return row;
  }
  return std::nullopt;
}

// Of a first column whose name does not tell.
bool may_number_rows(const HostDense& table, const TableHead& head) {
  if (head.label_fields > 0 || table.rows < least_counted_rows_with_heading || !counts_rows(table.column(0)))
    return false;
  if (!head.names.empty()) return !are_of_one_series(head.names[0], head.names[1]);
  Fields fields;
  split_fields(head.first_row, head.separator, fields);
  return table.rows >= least_counted_rows && is_all_digits(fields[0]) && !are_whole(table.values);
}

std::vector<std::int64_t> label_columns(const HostDense& table, const TableHead& head,
                                        std::optional<bool> has_labels) {
  if (has_labels == false || table.columns < 2) return {};
  std::vector<std::int64_t> labels;
  for (std::int64_t column = 0; column < std::ssize(head.names); ++column) {
    if (is_label_name(head.names[column]) && are_whole(table.column(column))) labels.push_back(column);
  }
  if (std::ssize(labels) == table.columns) labels.pop_back();
  if (!labels.empty()) {
    if (const auto row = has_labels ? std::nullopt : first_out_of_order(table, labels)) {
      refuse(
          "the column {} numbers the rows, but does not rise at row {}; sort the rows, or pass --format "
          "labels to take "
          "them in the file's order, or --format no-labels if it holds values",
          excerpt(head.names[labels[0]]), *row + 1);
    }
    return labels;
  }
  if (has_labels) {
    // The word may be meant for another file of the same command.
    const bool fits = head.label_fields == 0 && are_whole(table.column(0)) && !first_out_of_order(table, {0});
    if (fits) labels.push_back(0);
  } else if (may_number_rows(table, head)) {
    refuse(
        "the first column counts the rows, so it could hold their numbers or values; pass --format labels to "
        "leave it "
        "out, or --format no-labels to keep it");
  }
  return labels;
}

}  // namespace

HostDense read_table_vectors(Input& input) {
  Table table(input, NonFinite::refuse, max_dimension);
  if (table.head().counts_columns && table.rows() > 1)
    table.settle_heading(is_heading(table, input.options().rows));
  HostDense vectors = columns_of(table, input.threads());
  table.release();

  const std::vector<std::int64_t> labels = label_columns(vectors, table.head(), input.format().has_labels);
  std::int64_t kept = 0;
  for (std::int64_t column = 0; column < vectors.columns; ++column) {
    if (std::ranges::binary_search(labels, column)) continue;
    if (kept < column) std::ranges::copy(vectors.column(column), vectors.column(kept).begin());
    ++kept;
  }
  vectors.columns = kept;
  vectors.values.resize(vectors.rows * kept);
  return vectors;
}

}  // namespace headrace::io
