// A square matrix that has one triangle alone.
#include "io/fixtures.hpp"
#include "io/numpy_files.hpp"

namespace headrace::testing {
namespace {

using OneTriangle = FileTest;

const std::string general_banner = "%%MatrixMarket matrix coordinate real general\n";

TEST_F(OneTriangle, IsMirroredKeptOrRefusedInEveryFormat) {
  for (const std::string& lower :
       {general_banner + "2 2 4\n1 1 4\n2 1 1\n1 2 0\n2 2 3\n", std::string("4 0\n1 3\n"),
        std::string("i j v\n1 1 4\n2 1 1\n2 2 3\n"), npy("<f8", "2, 2", bytes_of<double>({4, 0, 1, 3})),
        petsc(4, {petsc_matrix, 2, 2, 3, 1, 2, 0, 0, 1}, {4, 1, 3})}) {
    EXPECT_EQ(matrix(lower), (Rows{{4, 0}, {1, 3}}));
    EXPECT_EQ(matrix(lower, {.triangle = Triangle::keep}), (Rows{{4, 0}, {1, 3}}));
    EXPECT_EQ(matrix(lower, {.triangle = Triangle::mirror}), (Rows{{4, 1}, {1, 3}}));
    EXPECT_THAT([&] { matrix(lower, {.triangle = Triangle::refuse}); },
                fails_with("only its lower triangle"));
  }
  EXPECT_THAT([&] { matrix("4 1\n0 3\n", {.triangle = Triangle::refuse}); },
              fails_with("only its upper triangle"));
}

TEST_F(OneTriangle, OfTripletsMayEndInAZeroDiagonal) {
  EXPECT_EQ(matrix("i j v\n1 1 4\n2 1 1\n", {.triangle = Triangle::mirror}), (Rows{{4, 1}, {1, 0}}));
}

TEST_F(OneTriangle, IsNoQuestionForOtherMatrices) {
  for (const std::string text : {"4 0\n0 3\n", "4 1\n2 3\n", "4 0\n1 3\n5 6\n"}) {
    for (const Triangle meaning : {Triangle::mirror, Triangle::refuse})
      EXPECT_EQ(matrix(text, {.triangle = meaning}), matrix(text));
  }
}

}  // namespace
}  // namespace headrace::testing
