#include "headrace/matrix.hpp"

#include <functional>

#include "base/stopwatch.hpp"
#include "sparse/import.hpp"
#include "sparse/layouts/choose.hpp"
#include "sparse/matrix_data.hpp"
#include "sparse/refusals.hpp"

namespace headrace {
namespace {

// All that depends on the values, with the scales in the user's order.
struct ValueFacts {
  EntrySurvey entries;
  DiagonalSurvey diagonal;
  Asymmetry asymmetry;
  Buffer<double> row_scales;

  ValueFacts(Device& device, const CsrArrays& csr, const EntrySurvey& survey) : entries(survey) {
    if (survey.not_finite) refuse_not_finite(read_entry(device, csr, survey.not_finite.position));
    if (csr.rows != csr.columns) return;
    row_scales = {device, csr.rows};
    diagonal = survey_diagonal(device, csr, row_scales.data());
    if (!survey.is_symmetric()) asymmetry = find_asymmetry(device, csr, row_scales.data());
  }

  void reorder(Device& device, const RowOrder& order) {
    if (order.is_identity()) return;
    Buffer<double> reordered(device, row_scales.size());
    order.from_user(device, row_scales.data(), reordered.data());
    row_scales = std::move(reordered);
  }

  void move_to(MatrixData& matrix) {
    matrix.entries = entries;
    matrix.diagonal = diagonal;
    matrix.asymmetry = asymmetry;
    matrix.row_scales = std::move(row_scales);
  }
};

void build(MatrixData& matrix, const CsrView& view, Layout layout) {
  Device& device = matrix.device();
  ImportedCsr imported = import_csr(device, view);
  const CsrArrays csr = imported.csr.arrays();
  ValueFacts facts(device, csr, imported.survey);
  matrix.rows = csr.rows;
  matrix.columns = csr.columns;
  matrix.nonzeros = csr.entries;
  matrix.entry_map = std::move(imported.map);
  matrix.upload_seconds = imported.upload_seconds;

  OrderedMatrix built = build_layout(device, std::move(imported.csr), imported.longest_row, layout);
  matrix.stored = std::move(built.stored);
  matrix.order = std::move(built.order);
  facts.reorder(device, matrix.order);
  facts.move_to(matrix);
  // The caller may free or change the view's arrays on return.
  device.synchronize();
}

// With no values.
CsrArrays imported_pattern(MatrixData& matrix) {
  if (const auto csr = matrix.stored->as_csr()) return *csr;
  BlockPattern& pattern = matrix.pattern;
  if (pattern.offsets.empty())
    pattern =
        restore_csr(matrix.device(), matrix.stored->reader().rows, matrix.order, Parts::pattern).pattern;
  return {matrix.rows, matrix.columns, matrix.nonzeros, pattern.offsets.data(), pattern.indices.data()};
}

// Nothing changes before the last step that can fail.
void refill(MatrixData& matrix, DeviceInput<double> values) {
  Device& device = matrix.device();
  CsrArrays csr = imported_pattern(matrix);
  if (!matrix.entry_map.is_identity()) values = matrix.entry_map.sort_values(device, csr, values.data());
  csr.values = values.data();
  ValueFacts facts(device, csr, survey_entries(device, csr));
  facts.reorder(device, matrix.order);
  matrix.stored->refill(csr, matrix.order);
  facts.move_to(matrix);
  ++matrix.version;
  device.synchronize();
}

bool overlap(std::span<const double> a, std::span<const double> b) {
  const std::less<> is_before;
  return is_before(a.data(), b.data() + b.size()) && is_before(b.data(), a.data() + a.size());
}

}  // namespace

std::string_view to_string(Layout layout) {
  switch (layout) {
    case Layout::csr:
      return "csr";
    case Layout::ellr_t:
      return "ellr-t";
    case Layout::packed:
      return "packed";
    case Layout::automatic:
      break;
  }
  return "auto";
}

Matrix::Matrix(const Context& context, const CsrView& csr, const MatrixOptions& options)
    : data_(std::make_shared<MatrixData>(MatrixData{context})) {
  const DeviceScope scope(data_->device());
  Stopwatch stopwatch;
  build(*data_, csr, options.layout);
  data_->setup_seconds = stopwatch.lap() - data_->upload_seconds;
}

void Matrix::update_values(std::span<const double> values) {
  const EntryMap& map = data_->entry_map;
  check_length("the array of new values", values.size(), map.is_identity() ? nonzeros() : map.places.size(),
               "entries");
  Device& device = data_->device();
  const DeviceScope scope(device);
  Stopwatch stopwatch;
  DeviceInput<double> uploaded(device, values.data(), std::ssize(values));
  device.synchronize();
  const double upload_seconds = stopwatch.lap();
  refill(*data_, std::move(uploaded));
  data_->upload_seconds = upload_seconds;
  data_->setup_seconds = stopwatch.lap();
}

void Matrix::multiply(std::span<const double> x, std::span<double> y) const {
  check_length("x", x.size(), columns(), "columns");
  check_length("y", y.size(), rows(), "rows");
  if (y.empty()) return;
  Device& device = data_->device();
  const DeviceScope scope(device);

  const DeviceInput<double> input(device, x.data(), columns());
  const Buffer<double> staged(device, device.holds(y.data()) && !overlap(x, y) ? 0 : rows());
  double* output = staged.empty() ? y.data() : staged.data();

  if (data_->order.is_identity()) {
    data_->stored->multiply({input.data(), output});
  } else {
    const Buffer<double> own_x(device, columns());
    const Buffer<double> own_y(device, rows());
    data_->order.from_user(device, input.data(), own_x.data());
    data_->stored->multiply({own_x.data(), own_y.data()});
    data_->order.to_user(device, own_y.data(), output);
  }
  if (!staged.empty()) device.copy(y.data(), output, y.size_bytes());
}

const Context& Matrix::context() const { return data_->context; }
std::int64_t Matrix::rows() const { return data_->rows; }
std::int64_t Matrix::columns() const { return data_->columns; }
std::int64_t Matrix::nonzeros() const { return data_->nonzeros; }
Layout Matrix::layout() const { return data_->stored->layout(); }
std::size_t Matrix::stored_bytes() const { return data_->stored->bytes(); }
double Matrix::upload_seconds() const { return data_->upload_seconds; }
double Matrix::setup_seconds() const { return data_->setup_seconds; }

std::string Matrix::layout_detail() const {
  return data_->stored->detail() + (data_->order.is_identity() ? "" : ", reordered");
}

const MatrixData& data_of(const Matrix& matrix) { return *matrix.data_; }

}  // namespace headrace
