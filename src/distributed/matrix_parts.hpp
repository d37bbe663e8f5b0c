// What is behind a Matrix, for the other engines: the parts that this process holds.
#pragma once

#include "distributed/local_parts.hpp"
#include "distributed/matrix_part.hpp"

namespace headrace {

struct MatrixParts {
  Context context;
  LocalParts local;
  std::vector<std::unique_ptr<MatrixPart>> parts;
  // Where each part's share starts in the caller's arrays, and then where the last one ends.
  std::vector<Origin> origins;

  const MatrixPart& first() const { return *parts.front(); }
};

const MatrixParts& parts_of(const Matrix& matrix);

}  // namespace headrace
