#include "solve/plan/graph_shape.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/thread_block.hpp"

namespace headrace {
namespace {

constexpr Count searches = 9;
// A search ends with the step that takes it past this many nodes, and is cut off where its table is half
// full.
constexpr int least_reached = 900;
constexpr int table_size = 8192;
constexpr int most_steps = 64;
// A dense row is eliminated last, and says nothing of the rest.
constexpr Index longest_searched = 1024;
// Of a row's length, by which a ball grows each step. In a random graph nearly every entry leads somewhere
// new.
constexpr double mesh_growth = 0.4;
constexpr double least_solid_dimension = 2.5;

struct Ball {
  // Of the nodes within each count of steps, as far as those were whole.
  int sizes[most_steps + 1];
  int steps;
};

struct Search {
  unsigned table[table_size];
  Index queue[table_size / 2];
};

// The threads of a block share each step. They race for places, but the counts are the same in any order.
struct GrowBall {
  NodeRows a;
  Ball* balls;

  HEADRACE_HD void operator()(Count sample, ThreadBlock block, Search& search) const {
    constexpr unsigned vacant = ~0U;
    Ball& ball = balls[sample];
    const auto reach = [&](Index node, int& count) {
      if (atomic_read(count) >= table_size / 2) return;
      for (unsigned slot = node * 0x9e3779b1U >> 19;; slot = (slot + 1) % table_size) {
        const unsigned held = atomic_replace(search.table[slot], vacant, node);
        if (held == static_cast<unsigned>(node)) return;
        if (held == vacant) break;
      }
      if (const int place = block.add(count, 1); place < table_size / 2) search.queue[place] = node;
    };
    block.for_each(table_size, [&](int slot) { search.table[slot] = vacant; });
    block.once([&] { reach(static_cast<Index>(scramble(sample) % a.nodes), ball.sizes[0] = 0); });
    int steps = 0;
    for (int begin = 0, end = 1; steps < most_steps && begin < end && end < least_reached; ++steps) {
      int& count = ball.sizes[steps + 1];
      block.once([&] { count = end; });
      block.for_each((end - begin) * sharers, [&](int at) {
        const NodeRows::Row row = a.row(search.queue[begin + at / sharers]);
        if (row.length > longest_searched) return;
        a.visit(row, at % sharers, sharers,
                [&](const NodeRows::Block& entry) { reach(entry.column, count); });
      });
      begin = end;
      end = smaller(atomic_read(count), table_size / 2);
    }
    block.once([&] {
      ball.steps = steps;
      ball.sizes[steps] = smaller(ball.sizes[steps], table_size / 2);
    });
  }

  static constexpr int sharers = is_gpu_code() ? 8 : 1;
};

// A ball of r steps is taken for a cube that is 2 r + 1 steps wide.
GraphShape shape_behind(const Ball& ball, double nodes, int block, double degree) {
  const int steps = ball.steps;
  const double size = ball.sizes[steps];
  const int inner = steps / 2;
  const double width = 2 * steps + 1;
  double dimension = std::max(1.0, std::log(size / ball.sizes[inner]) / std::log(width / (2 * inner + 1)));
  // A few steps misjudge a body: its faces slow the growth, and elements of high order speed it.
  const bool is_mesh = std::pow(size / ball.sizes[inner], 1.0 / (steps - inner)) < mesh_growth * degree;
  if (is_mesh && dimension > least_solid_dimension) dimension = 3;
  // It has found all of a small part.
  if (size == ball.sizes[steps - 1]) return {dimension, block * size / width};
  return {dimension, block * nodes / (width * std::pow(nodes / size, 1 / dimension))};
}

}  // namespace

GraphShape shape_of_graph(const MatrixPart& matrix) {
  Device& device = matrix.device();
  const RowReader reader = matrix.stored->reader();
  const NodeRows a = reader.rows;
  const Buffer<Ball> balls(device, a.nodes > 0 ? searches : 0);
  for_each_block<Search>(device, {balls.size(), balls.size() * table_size, max_block_threads},
                         GrowBall{a, balls.data()});
  std::vector<GraphShape> shapes;
  for (const Ball& ball : balls.to_host())
    shapes.push_back(shape_behind(ball, static_cast<double>(matrix.whole.rows) / a.block, a.block,
                                  static_cast<double>(a.blocks) / a.nodes));
  const auto median = [](std::vector<GraphShape> all) {
    std::ranges::sort(all, {}, &GraphShape::separator);
    return all.empty() ? GraphShape() : all[all.size() / 2];
  };
  return median(matrix.communicator.gather(median(std::move(shapes))));
}

}  // namespace headrace
