// What is behind a Matrix, for the other engines.
#pragma once

#include <memory>

#include "headrace/matrix.hpp"
#include "sparse/block_matrix.hpp"
#include "sparse/import.hpp"
#include "sparse/operator.hpp"
#include "sparse/reorder.hpp"
#include "sparse/survey.hpp"

namespace headrace {

struct MatrixData {
  Context context;
  Index rows = 0;
  Index columns = 0;
  Count nonzeros = 0;
  std::unique_ptr<StoredMatrix> stored;
  RowOrder order;

  // For square matrices only. The surveys number rows as the user does, and the scales as the layout does.
  EntrySurvey entries;
  DiagonalSurvey diagonal;
  Asymmetry asymmetry;
  Buffer<double> row_scales;

  // For new values. The pattern is read back from the layout when the first come.
  EntryMap entry_map;
  BlockPattern pattern;
  // How many times the values were replaced.
  Count version = 0;

  double upload_seconds = 0;
  double setup_seconds = 0;

  Device& device() const { return *device_of(context); }
};

const MatrixData& data_of(const Matrix& matrix);

}  // namespace headrace
