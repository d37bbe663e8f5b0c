#include "io/puzzle.hpp"

#include "io/fixtures.hpp"

namespace headrace::testing {
namespace {

using PuzzleFiles = FileTest;

TEST_F(PuzzleFiles, ReadInEitherLanguage) {
  for (const std::string text :
       {"letting n = 8\nletting init = [[3, 1], [4, 3]]\nletting diags = [[14, 1], [0, 0]]\n",
        "\xef\xbb\xbfN=8\r\n\r\nNumDiags = 2\r\ndiags=[[14,1],[0,0],]\r\nINIT=[(3,1),\r\n(4,3)]",
        "language Essence' 1.0\n$ a comment\nletting n be 8\nletting init be [[3,1; int(1..2)], [4,3]; "
        "int(1..2)]\n"
        "letting diags be [[14, 1], [0, 0]]",
        "A puzzle\rn = 8; % MiniZinc\rinit = [| 3, 1 | 4, 3 |];\rdiags = [| 14, 1 | 0, 0 |];"}) {
    SCOPED_TRACE(text);
    const queens::Puzzle puzzle = io::read_puzzle(file(text));
    EXPECT_EQ(puzzle.size, 8);
    EXPECT_EQ(puzzle.queens, (std::vector<queens::Square>{{3, 1}, {4, 3}}));
    EXPECT_EQ(puzzle.forbidden_sums, std::vector{14});
    EXPECT_EQ(puzzle.forbidden_differences, std::vector{-7});
  }
  EXPECT_TRUE(io::read_puzzle(file("n = 3\ninit = []\ndiags = [| |]")).queens.empty());
}

TEST_F(PuzzleFiles, NameTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "does not give the size"},
      {"n = 0", "line 1: n is 0"},
      {"n = 99999999999", "line 1: expected a whole number"},
      {"n = 8\nn = 9", "line 2: n is given twice"},
      {"n = 8\nint = [[1, 2]]", "line 2: expected n, init, numdiags or diags, but found 'int'"},
      {"leting init be [[1, 2]]\nletting n be 8", "line 1: expected n, init, numdiags or diags"},
      {"inti = [[1, 2]]\nn = 8", "line 1: expected n, init, numdiags or diags"},
      {"n = 8\ninit = [[1, 2],\r\n[8, 1]]", "line 3: the queen [8, 1] is off the board"},
      {"n = 8\ninit = [[1, 2, 3]]", "expected the end of the pair"},
      {"n = 8\ninit = [1, 2]", "expected a pair in brackets"},
      {"n = 8\ninit = [[1, 2]", "but the file ends"},
      {"n = 8\ndiags = [[15, 0]]", "line 2: the diagonal [15, 0] is off the board"},
      {"n = 8\ndiags = [[3, 2]]", "its kind is 0 or 1"},
      {"n = 8\nnumdiags = 2\ndiags = [[3, 0]]", "line 2: numdiags is 2, but diags lists 1"},
      {std::string("n\0", 2), "UTF-16"}};
  for (const auto& each : cases)
    EXPECT_THAT([&] { io::read_puzzle(file(each.first)); }, fails_with(each.second));
}

}  // namespace
}  // namespace headrace::testing
