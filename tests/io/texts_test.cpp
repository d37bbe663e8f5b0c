// The texts that `match` is given: archives' members, encodings and line endings.
#include "io/texts.hpp"

#include "io/fixtures.hpp"
#include "io/numpy_files.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

class Texts : public FileTest {
 protected:
  static NamedFiles texts_at(const std::string& path, const io::TextOptions& options = {},
                             std::size_t step = 3) {
    NamedFiles all;
    io::for_each_text(path, options, [&](io::Text& text) {
      auto& [name, content] = all.emplace_back(text.member(), "");
      std::string buffer(step, '\0');
      while (const std::size_t count = text.read_some(buffer)) content.append(buffer, 0, count);
      if (text.first_nul()) name += " (NUL)";
    });
    return all;
  }

  std::string text_in(const std::string& bytes, const io::TextOptions& options = {}) const {
    return texts_at(file(bytes), options).at(0).second;
  }
};

TEST_F(Texts, AreDecodedByTheirMarkAlone) {
  for (const std::string& bytes :
       {"\xff\xfe\x2f\x04\x3d\xd8\x00\xde\n\0"s, "\xfe\xff\x04\x2f\xd8\x3d\xde\x00\0\n"s,
        "\xff\xfe\0\0\x2f\x04\0\0\0\xf6\x01\0\n\0\0\0"s, "\0\0\xfe\xff\0\0\x04\x2f\0\x01\xf6\0\0\0\0\n"s,
        "\xef\xbb\xbfЯ😀\n"s}) {
    EXPECT_EQ(text_in(bytes), "Я😀\n");
    EXPECT_EQ(text_in(compress(bytes, "xz")), "Я😀\n");
    EXPECT_EQ(text_in(bytes, {.is_utf8 = false}), bytes);
  }
  EXPECT_EQ(texts_at(file("a\0b\0"s)), (NamedFiles{{" (NUL)", "a\0b\0"s}}));
  for (const std::string& damaged : {"\xff\xfe-\0-"s, "\xff\xfe-\0\x3d\xd8-\0"s})
    EXPECT_THAT([&] { text_in(damaged); }, fails_with("UTF-16 text is cut short or damaged after 4 bytes"));
}

TEST_F(Texts, KeepCharactersWholeAcrossBlocks) {
  std::string wide = "\xff\xfe", narrow;
  for (int i = 0; i < 100'000; ++i) {
    wide += "\x3d\xd8\x00\xde"s;
    narrow += "😀";
  }
  EXPECT_TRUE(texts_at(file(wide), {}, 100'001).at(0).second == narrow);
}

TEST_F(Texts, EndLinesAtCrWhereThereIsNoLf) {
  EXPECT_EQ(text_in("a\rb\r\rc"), "a\nb\n\nc");
  EXPECT_EQ(text_in("10%\r20%\r\nb\n"), "10%\r20%\r\nb\n");
  EXPECT_EQ(text_in("a\rb\r", {.is_utf8 = false}), "a\rb\r");
  EXPECT_EQ(text_in("a\rb\r", {.splits_at_nul = true}), "a\rb\r");
}

TEST_F(Texts, AreTheMembersOfArchives) {
  const std::string inner = zip({{"c", "three\n"}, {"d", "\0"s}}, "compression=deflate");
  const std::string outer =
      compress(tar({{"logs/a", "one\r"}, {"b.gz", compress("two\n", "gzip")}, {"e.zip", inner}}), "zstd");
  const NamedFiles expected = {
      {"logs/a", "one\n"}, {"b.gz", "two\n"}, {"e.zip/c", "three\n"}, {"e.zip/d (NUL)", "\0"s}};
  EXPECT_EQ(texts_at(file(outer)), expected);
  through_pipe(outer, [&](const std::string& pipe) { EXPECT_EQ(texts_at(pipe), expected); });
  EXPECT_THAT([&] { text_in(tar({{"a", compress("one\n", "gzip").substr(0, 15)}})); },
              fails_with("input, member 'a': the gzip data"));
  EXPECT_THAT([&] { text_in(tar({{"a", "one\n"}}) + "two\n"); },
              fails_with("other data follows the tar data"));

  std::string nested = "deep\n";
  for (int depth = 0; depth < 5; ++depth) nested = tar({{"a", nested}});
  EXPECT_THAT([&] { text_in(nested); }, fails_with("nested more than 4 deep"));
}

TEST_F(Texts, KeepNamesPastAscii) {
  std::string archive = savez({{"журнал", "one\n"}});
  archive[7] = 8;  // the flag for UTF-8
  EXPECT_EQ(texts_at(file(archive)).at(0).first, "журнал");
}

TEST_F(Texts, AreReadAlikeBySeveralThreads) {
  const std::string text = "a\n" + std::string(3 << 20, 'b') + "\0\n"s;
  EXPECT_TRUE(texts_at(file("\xef\xbb\xbf" + text), {.threads = 2}, 5 << 19) ==
              (NamedFiles{{" (NUL)", text}}));
}

}  // namespace
}  // namespace headrace::testing
