#include "solve/null_space.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "runtime/team.hpp"

namespace headrace {
namespace {

// Shortens the path on its way. A parent is never above its child, so the root is a tree's lowest node.
HEADRACE_HD unsigned find_root(unsigned* parents, unsigned node) {
  for (unsigned parent = atomic_read(parents[node]); parent != node; parent = atomic_read(parents[node])) {
    const unsigned next = atomic_read(parents[parent]);
    if (next != parent) atomic_write(parents[node], next);
    node = next;
  }
  return node;
}

HEADRACE_HD void unite(unsigned* parents, unsigned a, unsigned b) {
  while (true) {
    a = find_root(parents, a);
    b = find_root(parents, b);
    const unsigned upper = larger(a, b);
    if (a == b || atomic_replace(parents[upper], upper, smaller(a, b)) == upper) return;
  }
}

// Nothing where no piece is singular.
std::vector<Index> find_singular_pieces(const MatrixPart& matrix, double zero_row_sum) {
  Device& device = matrix.device();
  const RowReader reader = matrix.stored->reader();
  const NodeRows a = reader.rows;
  const OuterRows outer = matrix.outer;
  const Index* user_rows = matrix.order.user_rows();
  const Buffer<unsigned> parent_buffer(device, a.rows());
  const Buffer<Index> part_buffer(device, a.rows());
  const auto grounded_buffer = Buffer<unsigned>::zeros(device, a.rows());
  unsigned* parents = parent_buffer.data();
  unsigned* is_grounded = grounded_buffer.data();
  Index* parts = part_buffer.data();

  for_each(device, a.rows(), [=] HEADRACE_HD(Count row) { parents[row] = static_cast<unsigned>(row); });
  for_each_team(device, {a.rows(), a.blocks * a.block}, [=] HEADRACE_HD(Count row, Team team) {
    double sum = 0;
    double norm = 0;
    a.visit(a.row(row / a.block), team.lane, team.size, [&](const NodeRows::Block& block) {
      for (int j = 0; j < a.block; ++j) {
        const double value = block(static_cast<int>(row % a.block), j);
        const Index column = block.column * a.block + j;
        if (value != 0 && column < row) unite(parents, static_cast<unsigned>(row), column);
        sum += value;
        norm += std::fabs(value);
      }
    });
    if (team.leads()) {
      outer.visit(user_row(user_rows, row), [&](double value) {
        sum += value;
        norm += std::fabs(value);
      });
    }
    const bool is_zero = std::fabs(team.sum(sum)) <= zero_row_sum * team.sum(norm);
    if (team.leads()) parts[row] = is_zero ? 0 : -1;
  });
  for_each(device, a.rows(), [=] HEADRACE_HD(Count row) {
    if (parts[row] < 0) atomic_write(is_grounded[find_root(parents, static_cast<unsigned>(row))], 1U);
  });
  const auto singular = reduce<FirstSeen>(device, a.rows(), [=] HEADRACE_HD(Count row, FirstSeen & total) {
    const unsigned root = find_root(parents, static_cast<unsigned>(row));
    parts[row] = is_grounded[root] != 0 ? -1 : static_cast<Index>(root);
    if (parts[row] >= 0) total.add(row);
  });
  return singular ? part_buffer.to_host() : std::vector<Index>();
}

struct PartSums {
  double sum = 0;
  double magnitude = 0;
  Count rows = 0;
  FirstSeen first_row;

  void operator+=(const PartSums& other) {
    sum += other.sum;
    magnitude += other.magnitude;
    rows += other.rows;
    first_row += other.first_row;
  }
};

struct WorstPart {
  PartSums worst;
  Count parts = 0;

  void operator+=(const WorstPart& other) {
    const auto miss = [](const PartSums& part) {
      return part.rows > 0 ? part.sum * part.sum / part.rows : -1;
    };
    if (miss(other.worst) > miss(worst)) worst = other.worst;
    parts += other.parts;
  }
};

struct LabelledSums {
  Address label;
  PartSums sums;
};

}  // namespace

NullSpace::NullSpace(const MatrixPart& matrix, double zero_row_sum)
    : matrix_(matrix), piece_of_row_(find_singular_pieces(matrix, zero_row_sum)) {
  if (!matrix.communicator.any(!piece_of_row_.empty())) return;
  piece_of_row_.resize(matrix.rows, -1);
  if (matrix.coupling) join_across(*matrix.coupling);
  is_empty_ =
      !matrix.communicator.any(std::ranges::any_of(piece_of_row_, [](Index piece) { return piece >= 0; }));
  user_rows_ = matrix.order.to_host();
}

// Each piece takes the lowest label of those that it touches, until none changes. One that is not singular
// has the lowest of all.
void NullSpace::join_across(const Coupling& coupling) {
  Communicator& communicator = matrix_.communicator;
  Device& device = matrix_.device();
  const CsrArrays outer = matrix_.outer.csr;
  const std::vector<Count> offsets = to_host(device, outer.offsets, Count{outer.rows} + 1);
  const std::vector<Index> ghosts = to_host(device, outer.indices, outer.entries);
  const std::vector<double> values = to_host(device, outer.values, outer.entries);
  const std::vector<Index> boundary = coupling.layout_boundary().to_host();
  const std::vector<Index> sent = coupling.halo().sent().to_host();

  std::vector<Address> labels(matrix_.rows);
  std::iota(labels.begin(), labels.end(), address_of(communicator.rank(), 0));
  const auto label_of = [&](Index row) { return piece_of_row_[row] < 0 ? -1 : labels[piece_of_row_[row]]; };
  for (bool has_changed = true; communicator.any(has_changed);) {
    HostArray<Address> own(sent.size());
    std::ranges::transform(sent, own.begin(), label_of);
    const HostArray<Address> others = coupling.halo().fetch(std::move(own));
    has_changed = false;
    for (Index i = 0; i < outer.rows; ++i) {
      for (Count k = offsets[i]; k < offsets[i + 1]; ++k) {
        if (values[k] == 0 || others[ghosts[k]] >= label_of(boundary[i])) continue;
        labels[piece_of_row_[boundary[i]]] = others[ghosts[k]];
        has_changed = true;
      }
    }
  }
  for (const std::vector<Index>* rows : {&boundary, &sent}) {
    for (const Index row : *rows) {
      if (label_of(row) >= 0) labels_[piece_of_row_[row]] = label_of(row);
    }
  }
  for (Index row = 0; row < matrix_.rows; ++row) {
    if (label_of(row) < 0) piece_of_row_[row] = -1;
  }
}

Inconsistency NullSpace::project(std::vector<double>& b) const {
  // A piece's lowest row comes first, and numbers it. The pieces of one label share a number.
  std::vector<Index> numbers(piece_of_row_.size());
  std::vector<PartSums> parts;
  std::map<Address, Index> labelled;
  for (Index row = 0; row < std::ssize(b); ++row) {
    const Index piece = piece_of_row_[row];
    if (piece < 0) continue;
    if (row == piece) {
      const auto fresh = static_cast<Index>(parts.size());
      const auto label = labels_.find(piece);
      numbers[piece] =
          label == labels_.end() ? fresh : labelled.try_emplace(label->second, fresh).first->second;
      if (numbers[piece] == fresh) parts.emplace_back();
    }
    parts[numbers[piece]] +=
        {b[row], std::fabs(b[row]), 1, {matrix_.names(user_rows_.empty() ? row : user_rows_[row])}};
  }

  Communicator& communicator = matrix_.communicator;
  HostArray<LabelledSums> own;
  WorstPart found;
  for (const auto& [label, number] : labelled) {
    own.push_back({label, std::exchange(parts[number], {})});
    if (rank_of(label) != communicator.rank()) --found.parts;
  }
  for (const auto& [label, sums] : communicator.concatenate(std::move(own))) {
    if (const auto shared = labelled.find(label); shared != labelled.end()) parts[shared->second] += sums;
  }

  for (Count row = 0; row < std::ssize(b); ++row) {
    const Index piece = piece_of_row_[row];
    if (piece >= 0) b[row] -= parts[numbers[piece]].sum / parts[numbers[piece]].rows;
  }
  for (const PartSums& part : parts) found += {part, 1};
  const auto [worst, count] = communicator.merge(found);
  const double share = worst.sum != 0 ? std::fabs(worst.sum) / worst.magnitude : 0;
  return {worst.first_row.position, worst.rows, share, count};
}

}  // namespace headrace
