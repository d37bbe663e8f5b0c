#include "distributed/matrix_part.hpp"

#include <fmt/format.h>

#include "base/stopwatch.hpp"

namespace headrace {
namespace {

// Each part's first row, and then their count.
std::vector<Count> find_first_rows(Communicator& communicator, const CsrView& view) {
  std::vector<Count> first_rows = {0};
  const auto shapes = communicator.gather(std::array{view.rows, view.columns});
  for (const auto [rows, columns] : shapes) first_rows.push_back(first_rows.back() + rows);
  for (const auto [rows, columns] : shapes) {
    if (columns == first_rows.back()) continue;
    throw InputError(fmt::format(
        "the matrix is not square: its parts have {} rows in all, and it has {} columns{}", first_rows.back(),
        columns, columns == rows ? "; each rank gives the whole matrix's count of columns" : ""));
  }
  return first_rows;
}

void build_spread(MatrixPart& part, const CsrView& view, Origin origin, const MatrixOptions& options,
                  bool is_scratch) {
  Device& device = part.device();
  Communicator& communicator = part.communicator;
  std::optional<GivenRows> given(std::in_place, device, view, origin);
  const double upload_seconds = given->upload_seconds;
  std::vector<Count> first_rows = find_first_rows(communicator, view);
  part.names.first = first_rows[communicator.rank()];

  MovedRows moved;
  if (options.partition == Partition::metis) {
    part.redistribution = std::make_unique<Redistribution>(communicator, *given, options.block_size, moved);
    part.names.given = std::move(moved.names);
    first_rows = find_first_rows(communicator, moved.view(view.columns));
    given.emplace(device, moved.view(view.columns));
  }
  given->is_scratch = is_scratch || part.redistribution;
  SplitRows rows = split_rows(device, *given, first_rows[communicator.rank()], view.columns);
  given.reset();
  if (device.is_gpu()) moved = {};

  part.split = std::move(rows.split);
  part.coupling = std::make_unique<Coupling>(communicator, part, rows, first_rows);
  part.outer = part.coupling->outer();
  build_matrix(part, rows.own.with(rows.values.own.data(), rows.own.offsets.size() - 1), options.layout,
               communicator.size() / communicator.hosts());
  part.coupling->connect();
  part.upload_seconds = upload_seconds;
}

void merge_surveys(MatrixPart& part) {
  if (!part.coupling) return;
  Communicator& communicator = part.communicator;
  EntrySurvey outer = communicator.merge(part.coupling->survey());
  if (!outer.is_symmetric()) part.asymmetry += part.coupling->find_asymmetry();
  outer += communicator.merge(part.entries);
  part.entries = outer;
  part.diagonal = communicator.merge(part.diagonal);
  part.asymmetry = communicator.merge(part.asymmetry);
}

struct Share {
  Count rows;
  Count nonzeros;
  std::size_t stored_bytes;
  Count halo_bytes;
  Layout layout;
  double upload_seconds;
  double seconds;
};

void sum_up(MatrixPart& part, double seconds) {
  Communicator& communicator = part.communicator;
  const std::vector<Share> shares = communicator.gather(Share{
      part.rows, part.nonzeros + part.outer.csr.entries, part.product().bytes(),
      part.coupling ? part.coupling->sent_bytes() : 0, part.stored->layout(), part.upload_seconds, seconds});
  const auto heaviest = std::ranges::max_element(shares, {}, &Share::nonzeros);
  MatrixPart::Whole whole = {.layout = heaviest->layout};
  for (const Share& share : shares) {
    whole.rows += share.rows;
    whole.nonzeros += share.nonzeros;
    whole.stored_bytes += share.stored_bytes;
    whole.halo_bytes += share.halo_bytes;
    part.upload_seconds = std::max(part.upload_seconds, share.upload_seconds);
    seconds = std::max(seconds, share.seconds);
  }
  part.setup_seconds = seconds - part.upload_seconds;
  if (whole.nonzeros > 0)
    whole.imbalance = static_cast<double>(heaviest->nonzeros) * std::ssize(shares) / whole.nonzeros;

  std::string detail;
  if (heaviest - shares.begin() == communicator.rank())
    detail = part.stored->detail() + (part.order.is_identity() ? "" : ", reordered");
  const HostArray<char> chosen = communicator.concatenate(HostArray<char>(detail.begin(), detail.end()));
  whole.layout_detail.assign(chosen.begin(), chosen.end());
  part.whole = std::move(whole);
}

// No part changes before all have checked their values.
void refill_spread(MatrixPart& part, DeviceInput<double> given) {
  SplitValues values = part.split.separate(part.device(), given.data());
  given = {};
  const Buffer<double> outer_values = part.coupling->check_values(std::move(values.outer));
  OuterRows outer = part.outer;
  outer.csr.values = outer_values.data();
  NewValues own(part, std::move(values.own), outer);
  part.version = part.communicator.merge(Largest<Count>{part.version}).value;
  part.is_torn = true;
  part.communicator.together([&] {
    own.commit();
    part.coupling->refill(outer_values);
  });
  part.is_torn = false;
}

bool overlap(const double* a, Count a_size, const double* b, Count b_size) {
  const std::less<> is_before;
  return is_before(a, b + b_size) && is_before(b, a + a_size);
}

}  // namespace

MatrixPart::MatrixPart(Communicator& parts, const CsrView& view, Origin origin, const MatrixOptions& options,
                       bool is_scratch)
    : MatrixData(parts.device()),
      communicator(parts),
      given_rows(view.rows),
      given_entries(std::ssize(view.values)) {
  Stopwatch stopwatch;
  if (communicator.is_alone()) {
    build_matrix(*this, view, options.layout);
  } else {
    communicator.require_same(std::array{static_cast<int>(options.partition), options.block_size},
                              "matrix options");
    build_spread(*this, view, origin, options, is_scratch);
  }
  merge_surveys(*this);
  // The caller may free or change the view's arrays on return.
  device().synchronize();
  sum_up(*this, stopwatch.lap());
}

void MatrixPart::update_values(const double* values) {
  Stopwatch stopwatch;
  const HostArray<double> moved = redistribution ? redistribution->move_entries(values) : HostArray<double>();
  DeviceInput<double> uploaded(device(), redistribution ? moved.data() : values,
                               redistribution ? std::ssize(moved) : given_entries);
  device().synchronize();
  const double own_upload_seconds = stopwatch.lap();

  if (coupling) {
    refill_spread(*this, std::move(uploaded));
  } else {
    NewValues(*this, std::move(uploaded), {}).commit();
  }
  merge_surveys(*this);
  device().synchronize();
  upload_seconds = own_upload_seconds;
  sum_up(*this, own_upload_seconds + stopwatch.lap());
}

void MatrixPart::require_whole() const {
  if (is_torn)
    throw Error("the last update_values failed after some parts had taken theirs; give the values again");
}

void MatrixPart::multiply(const double* x, double* y) const {
  require_whole();
  Device& on = device();
  const HostArray<double> moved = redistribution ? redistribution->move_rows(x) : HostArray<double>();
  const DeviceInput<double> input(on, redistribution ? moved.data() : x, columns);
  const bool writes_y = !redistribution && rows > 0 && on.holds(y) && !overlap(x, columns, y, rows);
  const Buffer<double> staged(on, writes_y ? 0 : rows);
  double* output = writes_y ? y : staged.data();

  if (order.is_identity()) {
    product().multiply({input.data(), output});
  } else {
    const Buffer<double> own_x(on, columns);
    const Buffer<double> own_y(on, rows);
    order.from_user(on, input.data(), own_x.data());
    product().multiply({own_x.data(), own_y.data()});
    order.to_user(on, own_y.data(), output);
  }
  if (redistribution) return redistribution->return_rows(output, y);
  if (!writes_y) on.copy(y, output, staged.bytes());
}

}  // namespace headrace
