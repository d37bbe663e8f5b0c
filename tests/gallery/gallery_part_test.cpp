// The gallery's parts against its whole matrices.
#include "gallery/gallery_part.hpp"

#include <algorithm>
#include <span>

#include <gmock/gmock.h>

#include "base/row_cuts.hpp"
#include "headrace/gallery.hpp"

namespace headrace {
namespace {

void expect_rows_of(const HostCsr& whole, std::int64_t begin, std::int64_t end, const HostCsr& part) {
  ASSERT_EQ(part.rows, end - begin);
  EXPECT_EQ(part.columns, whole.columns);
  const std::int64_t first = whole.row_offsets[begin], count = whole.row_offsets[end] - first;
  EXPECT_TRUE(std::ranges::equal(part.row_offsets, std::span(whole.row_offsets).subspan(begin, part.rows + 1),
                                 {}, [&](std::int64_t offset) { return first + offset; }));
  EXPECT_TRUE(std::ranges::equal(part.column_indices, std::span(whole.column_indices).subspan(first, count)));
  EXPECT_TRUE(std::ranges::equal(part.values, std::span(whole.values).subspan(first, count)));
}

TEST(GalleryPart, IsTheWholeMatrixCutByItsTrueCounts) {
  for (const std::string_view name : gallery_names()) {
    for (const int side : {1, 2, 5}) {
      const HostCsr whole = gallery_matrix(name, side);
      for (const int parts : {1, 2, 3, 4, 8, 37}) {
        for (const int block : {0, 1, 3}) {
          SCOPED_TRACE(::testing::Message() << name << ':' << side << " in " << parts << " by " << block);
          const auto cuts = balanced_cuts(whole.rows, parts, cut_step(whole.rows, parts, block),
                                          [&](std::int64_t row) { return whole.row_offsets[row]; });
          for (int part = 0; part < parts; ++part) {
            expect_rows_of(whole, cuts[part], cuts[part + 1],
                           gallery_part(name, side, part, parts, block, 1));
          }
        }
      }
    }
  }
}

TEST(GalleryPart, NeedsMemoryOnlyForItself) {
  // The whole would take 1.5 TB.
  constexpr int side = 800, parts = 400'000;
  const HostCsr part = gallery_part("elasticity3d", side, parts / 2, parts, 3, 1);
  const double share = 9.0 * (3 * side + 1) * (3 * side + 1) * (3 * side - 2) / parts;
  EXPECT_NEAR(part.nonzeros(), share, share / 100);
}

}  // namespace
}  // namespace headrace
