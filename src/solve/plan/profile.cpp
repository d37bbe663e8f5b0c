#include "solve/plan/profile.hpp"

#include <cmath>

#include "runtime/team.hpp"

namespace headrace {
namespace {

constexpr Count all_samples = 512;
// Of a row, when looking for common neighbours, and when adding it up.
constexpr Index most_compared = 32;
constexpr Index most_added = 256;
// Where rows add up to this share of their diagonal, Jacobi needs about as long as multigrid.
constexpr double smooth_row_sum = 0.01;
// The cells of a triangle or tetrahedron mesh have so few neighbours that none are in common.
constexpr Index fewest_compared = 7;
constexpr double least_common_share = 0.25;

struct Verdict {
  int samples = 0;
  int is_smooth = 0;
  int was_compared = 0;
  int has_common_neighbour = 0;

  void operator+=(const Verdict& other) {
    samples += other.samples;
    is_smooth += other.is_smooth;
    was_compared += other.was_compared;
    has_common_neighbour += other.has_common_neighbour;
  }
};

// Whether two of a node's neighbours touch each other, or a node other than it.
HEADRACE_HD bool have_common_neighbour(const NodeRows& a, Index node, Index first, Index second, Team team) {
  NodeRows::Row rows[] = {a.row(first), a.row(second)};
  for (NodeRows::Row& row : rows) row.length = smaller(row.length, most_compared);
  int common = 0;
  a.visit(rows[0], team.lane, team.size, [&](const NodeRows::Block& own) {
    a.visit(rows[1], 0, 1, [&](const NodeRows::Block& other) {
      common += own.column == other.column && own.column != node ? 1 : 0;
    });
  });
  return team.sum(common) > 0;
}

}  // namespace

Profile profile_of(const MatrixPart& matrix) {
  Device& device = matrix.device();
  const RowReader reader = matrix.stored->reader();
  const NodeRows a = reader.rows;
  const double* row_scales = matrix.row_scales.data();
  const OuterRows outer = matrix.outer;
  const Index* user_rows = matrix.order.user_rows();
  const Count samples = divide_up(all_samples * matrix.rows, larger<Count>(matrix.whole.rows, 1));
  const Buffer<Verdict> verdict_buffer(device, samples);
  Verdict* verdicts = verdict_buffer.data();

  for_each_team(
      device, {samples, samples * most_compared * most_compared}, [=] HEADRACE_HD(Count sample, Team team) {
        const auto node = static_cast<Index>(scramble(sample) % a.nodes);
        NodeRows::Row row = a.row(node);
        row.length = smaller(row.length, most_added);
        double sum = 0;
        a.visit(row, team.lane, team.size, [&](const NodeRows::Block& block) {
          for (int j = 0; j < a.block; ++j) sum += block(0, j);
        });
        if (team.leads())
          outer.visit(user_row(user_rows, Count{node} * a.block), [&](double value) { sum += value; });
        Verdict verdict = {1, std::fabs(team.sum(sum)) < smooth_row_sum * row_scales[node * a.block]};
        if (row.length >= fewest_compared) {
          const auto k = static_cast<Index>(scramble(~sample) % (row.length - 1));
          const Index first = a.at(row, k).column;
          const Index second = a.at(row, k + 1).column;
          verdict.was_compared = first >= 0 && second >= 0 && first != node && second != node;
          verdict.has_common_neighbour =
              verdict.was_compared && have_common_neighbour(a, node, first, second, team);
        }
        if (team.leads()) verdicts[sample] = verdict;
      });

  Verdict all;
  for (const Verdict& verdict : verdict_buffer.to_host()) all += verdict;
  all = matrix.communicator.merge(all);
  const bool is_random_graph =
      4 * all.was_compared > all.samples && all.has_common_neighbour < least_common_share * all.was_compared;
  if (2 * all.is_smooth <= all.samples) return Profile::other;
  return is_random_graph ? Profile::random_graph : Profile::mesh;
}

}  // namespace headrace
