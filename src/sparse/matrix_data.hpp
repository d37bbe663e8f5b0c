// A matrix on one device, with what the solvers need to know of it.
#pragma once

#include "sparse/block_matrix.hpp"
#include "sparse/import.hpp"
#include "sparse/nodes.hpp"
#include "sparse/operator.hpp"
#include "sparse/reorder.hpp"
#include "sparse/survey.hpp"

namespace headrace {

// Where a part's rows are in the whole matrix. They rise.
struct RowNames {
  Count first = 0;
  // Empty where they follow each other.
  std::vector<Count> given;
  bool is_complex = false;

  Count number(Count row) const { return given.empty() ? first + row : given[row]; }
  // The user's numbers, which count a complex row once.
  Count shown(Count number) const { return is_complex ? number / 2 : number; }
  MatrixEntry shown(MatrixEntry entry) const { return {shown(entry.row), shown(entry.column), entry.value}; }
  Count operator()(Count row) const { return shown(number(row)); }
  FirstSeen operator()(FirstSeen row) const { return row ? FirstSeen{(*this)(row.position)} : row; }
};

// All that depends on the values. The diagonal's survey and the rest are for square matrices only. They give
// rows by their names, while the scales are in the layout's order.
struct ValueFacts {
  EntrySurvey entries;
  DiagonalSurvey diagonal;
  // From the conjugate transpose, and from the plain one.
  Asymmetry asymmetry;
  Asymmetry plain_asymmetry;
  Buffer<double> row_scales;
};

// A complex matrix is here in its real form, whose rows and entries are the ones that are counted.
struct MatrixData : ValueFacts {
  explicit MatrixData(Device& device) : device_(&device) {}

  Device& device() const { return *device_; }
  bool is_square() const { return rows == columns; }
  bool is_complex() const { return names.is_complex; }

  // Where this is a square block on the diagonal of a larger matrix, set before it is built.
  RowNames names;
  OuterRows outer;
  // Found when it is built, unless that was done for the larger matrix. Its size is 0 until then.
  NodeMap nodes = {0};

  Index rows = 0;
  Index columns = 0;
  Count nonzeros = 0;
  std::unique_ptr<StoredMatrix> stored;
  RowOrder order;

  // For new values. The pattern is read back from the layout when the first come.
  EntryMap entry_map;
  BlockPattern pattern;
  // How many times the values were replaced.
  Count version = 0;

  double upload_seconds = 0;
  double setup_seconds = 0;

 private:
  Device* device_;
};

// The view's arrays are read until the device has finished its queued work. `sharers` is build_layout's.
void build_matrix(MatrixData& matrix, const CsrView& view, Layout layout, int sharers = 1);

// Read back from the layout, in the user's order.
DeviceCsr csr_of(const MatrixData& matrix);

// Values in the order first given. They are checked at once, and nothing changes before `commit`.
class NewValues {
 public:
  NewValues(MatrixData& matrix, DeviceInput<double> values, const OuterRows& outer);
  void commit();

 private:
  MatrixData& matrix_;
  DeviceInput<double> values_;
  CsrArrays csr_;
  ValueFacts facts_;
};

}  // namespace headrace
