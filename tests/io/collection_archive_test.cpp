// Archives laid out as the SuiteSparse collection's are.
#include <algorithm>

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;
using CollectionArchive = FileTest;

std::string number(int value) {
  return "%%MatrixMarket matrix array real general\n1 1\n" + std::to_string(value) + "\n";
}

TEST_F(CollectionArchive, PicksMembersByNameInAnyOrder) {
  // The matrix's own name ends as that of a right-hand side does.
  NamedFiles members = {{"m_b/m_b.mtx", number(1)},
                        {"m_b/m_b_b.mtx", number(2)},
                        {"m_b/m_b_coord.mtx", number(3)},
                        {"m_b/m_b_other_b.mtx", number(4)}};
  do {
    const std::string bytes = compress(tar(members), "gzip");
    EXPECT_EQ(matrix(bytes), (Rows{{1}}));
    EXPECT_EQ(vectors(bytes), (Rows{{2}}));
    EXPECT_EQ(vectors(bytes, VectorRole::coordinates), (Rows{{3}}));
  } while (std::ranges::next_permutation(members).found);
}

TEST_F(CollectionArchive, ReadsRutherfordBoeingFromAPipe) {
  const std::string bytes = tar({{"m/m.txt", "notes"},
                                 {"m/m.rb", "title\n3 1 1 1\niua 1 1 1 0\n(2I2) (1I2) (1I2)\n 1 2\n 1\n 7\n"},
                                 {"m/m_b.mtx", number(2)}});
  through_pipe(compress(bytes, "gzip"),
               [&](const std::string& pipe) { EXPECT_EQ(rows_of(read_matrix(pipe)), (Rows{{7}})); });
  EXPECT_EQ(vectors(bytes), (Rows{{2}}));
}

TEST_F(CollectionArchive, ReadsOneThatWasPackedAgain) {
  for (const std::string folder : {"", "./", "copy/", "HB/m/"}) {
    const std::string bytes = tar(
        {{folder + "._m.mtx", "attributes"}, {folder + "m_b.mtx", number(2)}, {folder + "m.mtx", number(1)}});
    EXPECT_EQ(matrix(bytes), (Rows{{1}})) << folder;
    EXPECT_EQ(vectors(bytes), (Rows{{2}})) << folder;
  }
}

TEST_F(CollectionArchive, NamesTheMemberAndTheCause) {
  const std::string alone = tar({{"m/m.mtx", number(1)}});
  EXPECT_THAT(vectors_error(alone), HasSubstr("no right-hand side, which would be NAME/NAME_b.mtx"));
  EXPECT_THAT(matrix_error(tar({{"notes.txt", "x"}})), HasSubstr("; it has 'notes.txt'"));
  EXPECT_THAT(matrix_error(tar({{"a/a.mtx", number(1)}, {"b/b.mtx", number(2)}})),
              HasSubstr("both 'a/a.mtx' and 'b/b.mtx' could be the matrix"));
  EXPECT_THAT(matrix_error(tar({{"m/m.mtx", number(1) + "x\n"}})),
              HasSubstr("input, member 'm/m.mtx', line 4"));
  EXPECT_THAT(matrix_error(tar({{"m/m.mtx", alone}})), HasSubstr("not a format"));
}

TEST_F(CollectionArchive, NoticesABrokenDownload) {
  const std::string bytes = tar({{"m/m.mtx", number(12345)}, {"m/m.txt", std::string(300'000, 'x')}});
  EXPECT_THAT(matrix_error(bytes.substr(0, 512 + number(12345).size() - 2)),
              HasSubstr("tar data is cut short"));
  std::string packed = compress(bytes, "gzip");
  EXPECT_THAT(matrix_error(packed.substr(0, packed.size() - 3)), HasSubstr("gzip data is cut short"));
  packed[packed.size() - 6] ^= 1;  // in the checksum
  EXPECT_THAT(matrix_error(packed), HasSubstr("damaged"));
}

}  // namespace
}  // namespace headrace::testing
