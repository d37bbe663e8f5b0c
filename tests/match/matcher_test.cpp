// The public ways to scan: records, lines and streams, within their memory.
#include <future>
#include <numeric>
#include <semaphore>

#include <gmock/gmock.h>

#include "match/walk/stride.hpp"
#include "match/ways.hpp"
#include "runtime/buffer.hpp"
#include "support/errors.hpp"

namespace headrace::testing {
namespace {

using namespace std::string_literals;

class Scan : public OnEachDevice {
 protected:
  Matcher matcher_for(const Strings& patterns, const MatcherOptions& options = {}) const {
    return {context(), RuleSet::compile(patterns), options};
  }
};
RUN_ON_EACH_DEVICE(Scan);

constexpr MatcherOptions little_memory = {.memory = 200'000};

// How a GPU fetches its text.
TEST(WideLoads, GiveTheBytesAtAnyPlace) {
  std::vector<std::uint64_t> words(4);
  auto* bytes = reinterpret_cast<std::uint8_t*>(words.data());
  std::iota(bytes, bytes + 32, 200);
  for (int place = 0; place < 32 - match::text_padding; ++place) {
    for (int i = 0; i < 8; ++i)
      EXPECT_EQ(match::eight_bytes_at(bytes + place) >> 8 * i & 0xFF, 200 + place + i);
  }
}

Matcher::Read reading(std::string_view& rest, std::size_t most) {
  return [&rest, most](std::span<char> buffer) {
    const std::size_t count = rest.copy(buffer.data(), std::min(most, buffer.size()));
    rest.remove_prefix(count);
    return count;
  };
}

Matcher::Receive collecting(Answers& answers) {
  return [&answers](const LineBatch& batch) {
    EXPECT_EQ(batch.first_line, answers.size());
    collect(batch, answers);
  };
}

Answers scan_stream(Matcher& matcher, std::string_view text, std::size_t most_at_once) {
  Answers answers;
  matcher.scan_stream(reading(text, most_at_once), collecting(answers));
  return answers;
}

TEST_P(Scan, KeepsEachRecordsSpansAmongManyAndInLittleMemory) {
  Strings records(150'000);
  HostArray<Span> expected;
  for (std::int64_t i = 0; i < std::ssize(records); ++i) {
    const std::int64_t count = i == 777 ? 9000 : i % 3;
    records[i] = repeated("-", static_cast<int>(i % 5)) + repeated("a", static_cast<int>(count));
    for (std::int64_t at = i % 5; at < i % 5 + count; ++at) expected.push_back({at, at + 1});
  }
  const Packed packed(records);
  for (const std::int64_t memory : {0, 400'000}) {
    const Matches matches =
        matcher_for({"b", "a"}, {.memory = memory, .locate = Locate::all}).scan(packed.bytes, packed.offsets);
    EXPECT_TRUE(matches.spans == expected);
    EXPECT_EQ(matches.offsets.back(), 100'001);
    EXPECT_EQ(matches.span_offsets[matches.offsets[140'000]], std::ssize(expected) - 10'001);
  }
}

TEST_P(Scan, TakesRecordsFromAnyOffsetAndFromTheDevice) {
  Matcher matcher = matcher_for({"^b", "c$", "\n"});
  const std::string bytes = "abc\nbc";
  const std::vector<std::int64_t> offsets = {1, 3, 3, 4, 5};
  const Answers expected = {{0, 1}, {}, {2}, {0}};
  double done = 0;
  EXPECT_EQ(answers_of(matcher.scan(bytes, offsets, [&](double fraction) { done = fraction; })), expected);
  EXPECT_EQ(done, 1);
  const auto there = Buffer<char>::copy_of(*device_of(context()), bytes.data(), std::ssize(bytes));
  EXPECT_EQ(answers_of(matcher.scan({there.data(), bytes.size()}, offsets)), expected);
  EXPECT_EQ(scan(matcher, {}), Answers());
  EXPECT_EQ(scan(matcher, {"", ""}), Answers(2));
}

TEST_P(Scan, RefusesOffsetsThatLeaveTheBytes) {
  Matcher matcher = matcher_for({"a"});
  const auto scanning = [&](const std::vector<std::int64_t>& offsets) {
    return [=, &matcher] { matcher.scan("abc", offsets); };
  };
  EXPECT_THAT(scanning({0, 2, 1}), fails_with("offset 2 is less"));
  EXPECT_THAT(scanning({0, 4}), fails_with("there are 3 bytes"));
  EXPECT_THAT(scanning({-1, 2}), fails_with("from -1"));
}

TEST_P(Scan, KeepsTheCarriageReturnOnlyForBytesOrAnotherDelimiter) {
  const auto answers = [&](bool bytes, std::string_view text, char delimiter) {
    Answers all;
    Matcher(context(), RuleSet::compile({"a$"}, {.bytes = bytes}))
        .scan_lines(text, collecting(all), delimiter);
    return all;
  };
  EXPECT_EQ(answers(false, "a\r\na\na\r", '\n'), (Answers{{0}, {0}, {}}));
  EXPECT_EQ(answers(true, "a\r\na", '\n'), (Answers{{}, {0}}));
  EXPECT_EQ(answers(false, "a\r\0b\na\0"s, '\0'), (Answers{{}, {0}}));
  EXPECT_EQ(answers(true,
                    "a\xFF"
                    "b\xFF",
                    '\xFF'),
            (Answers{{0}, {}}));
}

TEST_P(Scan, DropsNoDenseMatchInLittleMemory) {
  Strings patterns(40, "");
  patterns.emplace_back("7$");
  std::string text;
  Answers expected;
  for (int line = 0; line < 20'000; ++line) {
    text += (line % 5000 == 4999 ? repeated("x", 20'000) : "") + std::to_string(line) + '\n';
    expected.emplace_back(line % 10 == 7 ? 41 : 40);
    std::iota(expected.back().begin(), expected.back().end(), 0);
  }
  Matcher matcher = matcher_for(patterns, little_memory);
  EXPECT_TRUE(scan_stream(matcher, text, 777) == expected);
  EXPECT_TRUE(scan_stream(matcher, text, text.size()) == expected);
  EXPECT_TRUE(scan(matcher, lines_of(text)) == expected);
  EXPECT_LE(context().memory_usage().peak_bytes, little_memory.memory);
}

// They are slow enough that a CPU cuts its waves short.
TEST_P(Scan, DropsNoRecordOfSlowRules) {
  Strings patterns;
  for (int gap = 100; gap < 200; ++gap) patterns.push_back("a.{" + std::to_string(gap) + "}b");
  Strings records;
  Answers expected;
  for (int record = 0; record < 1200; ++record) {
    const int rules = record % 7;
    records.push_back(repeated("a", 100 + rules) + "b");
    expected.emplace_back(rules);
    std::iota(expected.back().begin(), expected.back().end(), 0);
  }
  Matcher matcher = matcher_for(patterns);
  EXPECT_TRUE(scan(matcher, records) == expected);
}

TEST_P(Scan, AnswersASlowStreamLineByLine) {
  std::binary_semaphore may_write(1);
  int written = 0;
  Answers answers;
  matcher_for({"a"}).scan_stream(
      [&](std::span<char> buffer) -> std::size_t {
        may_write.acquire();
        return ++written > 3 ? 0 : std::string_view(written == 1 ? "a\nb" : "\na").copy(buffer.data(), 3);
      },
      [&](const LineBatch& batch) {
        collect(batch, answers);
        may_write.release();
      });
  EXPECT_EQ(answers, (Answers{{0}, {}, {0}, {0}}));
}

TEST_P(Scan, GrowsForAHugeRecordUnlessItsMemoryIsLimited) {
  const std::string text = "a\n" + std::string(100'000'000, '-') + "ab\nb";
  Matcher roomy = matcher_for({"a", "^-.*b$"});
  EXPECT_EQ(scan_stream(roomy, text, text.size()), (Answers{{0}, {0, 1}, {}}));

  Matcher limited = matcher_for({"a"}, little_memory);
  std::string_view rest = text;
  Answers before;
  EXPECT_THAT([&] { limited.scan_stream(reading(rest, 1000), collecting(before)); },
              fails_with("a record is longer"));
  EXPECT_EQ(before, Answers{{0}});
  EXPECT_EQ(scan_stream(limited, "b\na", 1), (Answers{{}, {0}}));
}

TEST_P(Scan, PassesOnWhatItsCallbacksThrow) {
  Matcher matcher = matcher_for({"a"}, little_memory);
  const std::string text = repeated("a\n", 200'000);
  std::string_view rest = text;
  const auto failing = [](const auto&) -> std::size_t { throw IoError("mine"); };
  EXPECT_THAT([&] { matcher.scan_stream(failing, [](const LineBatch&) {}); }, fails_with<IoError>("mine"));
  EXPECT_THAT([&] { matcher.scan_stream(reading(rest, 5000), failing); }, fails_with<IoError>("mine"));
  EXPECT_THAT([&] { matcher.scan_lines(text, failing); }, fails_with<IoError>("mine"));
  EXPECT_EQ(scan(matcher, {"a", "b"}), (Answers{{0}, {}}));
}

TEST_P(Scan, SharesARuleSetAmongThreads) {
  const RuleSet rules = RuleSet::compile({"1.{20}2", "3$"});
  const Strings records(5000, "1" + repeated("0", 20) + "23");
  const auto scan_apart = [&] {
    Matcher matcher(Context({.device = GetParam()}), rules);
    return scan(matcher, records) == Answers(records.size(), {0, 1});
  };
  auto other = std::async(std::launch::async, scan_apart);
  EXPECT_TRUE(scan_apart());
  EXPECT_TRUE(other.get());
}

}  // namespace
}  // namespace headrace::testing
