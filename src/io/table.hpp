// Plain numbers, a row a line, the way programs, editors and spreadsheets save them. Every line must agree
// with the first: nothing after it is passed over but comments. What the numbers mean is settled afterwards.
#pragma once

#include <span>
#include <vector>

#include "io/dense_layouts.hpp"
#include "io/pieces.hpp"
#include "io/table_head.hpp"

namespace headrace::io {

class Table {
 public:
  // Consecutive rows, one after another.
  struct Run {
    std::int64_t sequence;
    std::int64_t first_row;
    std::span<const double> values;
  };

  // Collective. Each reader gets some of the runs, and all else is the same for all.
  Table(Input& input, NonFinite non_finite, std::int64_t max_rows);

  const TableHead& head() const { return head_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t columns() const { return static_cast<std::int64_t>(head_.fields - head_.label_fields); }
  // As the file has it, even once it is dropped.
  std::span<const double> first_row() const { return first_row_; }

  const std::vector<Run>& runs() const { return runs_; }
  // Calls `visit(row, values)`.
  template <class Visit>
  void for_each_row(const Run& run, const Visit& visit) const {
    for (std::int64_t i = 0; i * columns() < std::ssize(run.values); ++i)
      visit(run.first_row + i, run.values.subspan(i * columns(), columns()));
  }

  // Below a first row that counts the columns: whether the first or last column is spelled as pandas spells
  // reals, each with a point or an exponent, and whether one of those ends in ".0".
  bool spells_reals_below() const;
  bool spells_whole_reals_below() const;

  // For a first row that counts the columns. Drops it or not, as the user has said or else as `is_heading`
  // does. With neither, it is an error.
  void settle_heading(std::optional<bool> is_heading);
  void drop_first_row();
  // Frees the runs.
  void release();

 private:
  const FormatChoice& format_;
  TableHead head_;
  Pieces<double> pieces_;
  std::vector<Run> runs_;
  std::vector<double> first_row_;
  std::int64_t rows_ = 0;
  unsigned spellings_ = 0;
};

// A vector a column.
HostDense read_table_vectors(Input& input);
// Collective. Triplets, a dense table, or Abaqus's entries.
HostCsr read_table_matrix(Input& input);

}  // namespace headrace::io
