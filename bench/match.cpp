// The matcher against Hyperscan on the same lines and threads, and users' tables on their own.
#include "headrace/match.hpp"

#include <algorithm>
#include <cstdio>
#include <deque>
#include <mutex>
#include <sstream>

#include <re2/re2.h>

#include "base/tasks.hpp"
#include "hyperscan_peer.hpp"
#include "io/streamed_input.hpp"
#include "measure.hpp"
#include "runtime/portable.hpp"
#include "table.hpp"

namespace headrace::bench {
namespace {

constexpr std::string_view usage =
    "usage: headrace-bench-match DEVICES THREADS MEGABYTES patterns RULES TEXT [RULES TEXT ...]\n"
    "       headrace-bench-match DEVICES THREADS MEGABYTES groups RULES TEXT [RULES TEXT ...]\n"
    "       headrace-bench-match DEVICES THREADS MEGABYTES tables\n"
    "DEVICES is such as cuda+cpu. TEXT is repeated, or cut, to MEGABYTES. THREADS of 0 is all.\n";
constexpr int runs = 3;
// A run that takes longer gains nothing from a warm start, and is not repeated.
constexpr double steady_seconds = 5;

struct Timed {
  double seconds;
  PairDigest digest;
  double total() const { return seconds; }
};

template <class Scan>
Timed fastest(const Scan& scan) {
  std::optional<Timed> first;
  return fastest_of(runs, [&] {
    if (first && first->seconds > steady_seconds) return *first;
    Stopwatch stopwatch;
    const PairDigest digest = scan();
    const Timed timed = {stopwatch.lap(), digest};
    if (!first) first = timed;
    if (digest != first->digest) throw Error("two runs gave different answers");
    return timed;
  });
}

std::string read_file(const std::string& path) { return io::StreamedInput(path).read_all(Count{1} << 40); }

HostArray<char> repeated_to(std::string text, Count bytes) {
  if (!text.ends_with('\n')) text += '\n';
  HostArray<char> all(bytes);
  for (Count at = 0; at < bytes; at += std::ssize(text)) text.copy(&all[at], bytes - at);
  return all;
}

// Calls add(digest, batch, line, place) for each line that matches. As the peer's is, that is spread over
// threads.
template <class Add>
PairDigest digest_of(Matcher& matcher, std::string_view text, const Add& add) {
  constexpr int threads = 4;
  PairDigest all;
  std::mutex mutex;
  matcher.scan_lines(text, [&](const LineBatch& batch) {
    run_blocks({.size = std::ssize(batch.matched)}, threads, [&](Count first, Count last) {
      PairDigest own;
      for (const MatchedLine& line : batch.matched.subspan(first, last - first))
        add(own, batch, line, batch.text.data() - text.data() + line.begin);
      const std::scoped_lock lock(mutex);
      all = {all.pairs + own.pairs, all.sum + own.sum};
    });
  });
  return all;
}

// Of the rules that the peer has too.
PairDigest shared_digest_of(Matcher& matcher, std::string_view text, const HyperscanPeer& peer) {
  return digest_of(matcher, text,
                   [&](PairDigest& digest, const LineBatch& batch, const MatchedLine& line, Count place) {
                     for (Count i = line.rules_begin; i < line.rules_end; ++i) {
                       if (peer.has(batch.rules[i])) digest.add(place, batch.rules[i]);
                     }
                   });
}

void compare_patterns(std::span<const Context> contexts, Count bytes, const std::string& rules_path,
                      const std::string& text_path, Table& table) {
  const int threads = contexts.front().threads();
  const std::string lines = read_file(rules_path);
  Stopwatch stopwatch;
  const RuleSet rules =
      RuleSet::compile_lines(lines, {.bytes = true, .skip_invalid = true, .threads = threads});
  const double our_compile = stopwatch.lap();
  const RuleSet utf8_rules = RuleSet::compile_lines(lines, {.skip_invalid = true, .threads = threads});
  const double utf8_compile = stopwatch.lap();
  std::vector<std::string> patterns = rules.patterns();
  for (std::int32_t rule = 0; rule < rules.size(); ++rule) {
    if (!rules.is_compiled(rule)) patterns[rule].clear();
  }
  const HyperscanPeer peer(patterns);

  const HostArray<char> storage = repeated_to(read_file(text_path), bytes);
  const std::string_view text(storage.data(), storage.size());
  const Timed theirs = fastest([&] { return peer.scan_lines(text, threads); });
  for (const Context& context : contexts) {
    const auto time_ours = [&](const RuleSet& set) {
      Matcher matcher(context, set);
      return fastest([&] { return shared_digest_of(matcher, text, peer); });
    };
    const Timed ours = time_ours(rules);
    if (ours.digest != theirs.digest)
      throw Error(fmt::format("the answers differ: {} pairs against Hyperscan's {}", ours.digest.pairs,
                              theirs.digest.pairs));
    // The answers on other text can differ with good reason, and then the time is unchecked and left out.
    const Timed utf8 = time_ours(utf8_rules);

    const auto speed = [&](const Timed& timed) {
      return fmt::format("{:.1f}", static_cast<double>(bytes) / timed.seconds / 1e6);
    };
    table.row({rules_path, context.device_id(), std::to_string(ours.digest.pairs), speed(theirs), speed(ours),
               table.speed_up(theirs.seconds / ours.seconds),
               utf8.digest == theirs.digest ? speed(utf8) : "-",
               fmt::format("{:.2f}", peer.compile_seconds()), fmt::format("{:.2f}", our_compile),
               fmt::format("{:.2f}", utf8_compile)});
  }
}

Count mixed_with(Count place, std::span<const Span> spans) {
  for (const auto [begin, end] : spans) place = (place * 1021 + begin * 257 + end + 258) & 0xFF'FFFF'FFFF;
  return place;
}

// Of each line's lowest rule, with any spans.
PairDigest first_digest_of(Matcher& matcher, std::string_view text) {
  return digest_of(
      matcher, text, [](PairDigest& digest, const LineBatch& batch, const MatchedLine& line, Count place) {
        const auto spans_before = [&](Count pair) {
          return batch.spans.begin() + (batch.spans.empty() ? 0 : batch.span_offsets[pair]);
        };
        digest.add(mixed_with(place, {spans_before(line.rules_begin), spans_before(line.rules_end)}),
                   batch.rules[line.rules_begin]);
      });
}

// The same by RE2, which takes the text's one period and adds it up.
PairDigest first_digest_by_re2(const RuleSet& rules, std::string_view text, Count period, int threads) {
  std::deque<RE2> judges;
  for (const std::string& pattern : rules.patterns()) judges.emplace_back(pattern, RE2::Latin1);
  struct Line {
    Count begin;
    Count end;
    std::int32_t rule = -1;
    std::vector<Span> spans;
  };
  std::vector<Line> lines;
  for (Count begin = 0; begin < period; begin = lines.back().end + 1)
    lines.push_back({begin, static_cast<Count>(text.find('\n', begin))});
  run_tasks(std::ssize(lines), threads, [&](Count i, int /*worker*/) {
    Line& line = lines[i];
    const re2::StringPiece record(&text[line.begin], line.end - line.begin);
    for (std::int32_t rule = 0; rule < rules.size() && line.rule < 0; ++rule) {
      if (!rules.is_compiled(rule) || !RE2::PartialMatch(record, judges[rule])) continue;
      std::vector<re2::StringPiece> groups(judges[rule].NumberOfCapturingGroups() + 1);
      judges[line.rule = rule].Match(record, 0, record.size(), RE2::UNANCHORED, groups.data(),
                                     static_cast<int>(groups.size()));
      for (const re2::StringPiece group : groups)
        line.spans.push_back(group.data() == nullptr
                                 ? Span{-1, -1}
                                 : Span{group.begin() - record.begin(), group.end() - record.begin()});
    }
  });
  PairDigest digest;
  for (Count origin = 0; origin < std::ssize(text); origin += period) {
    for (const Line& line : lines) {
      if (line.rule >= 0) digest.add(mixed_with(origin + line.begin, line.spans), line.rule);
    }
  }
  return digest;
}

void compare_groups(std::span<const Context> contexts, Count bytes, const std::string& rules_path,
                    const std::string& text_path, Table& table) {
  const RuleSet rules = RuleSet::compile_lines(read_file(rules_path), {.bytes = true, .skip_invalid = true});
  std::string once = read_file(text_path);
  once.resize(once.rfind('\n', bytes) + 1);
  const HostArray<char> storage = repeated_to(once, bytes / std::ssize(once) * std::ssize(once));
  const std::string_view text(storage.data(), storage.size());
  const PairDigest expected = first_digest_by_re2(rules, text, std::ssize(once), contexts.front().threads());
  for (const Context& context : contexts) {
    const auto time_with = [&](Locate locate) {
      Matcher matcher(context, rules, {.first_only = true, .locate = locate});
      return fastest([&] { return first_digest_of(matcher, text); });
    };
    const Timed alone = time_with(Locate::none);
    const Timed located = time_with(Locate::first);
    if (located.digest != expected || alone.digest.pairs != expected.pairs)
      throw Error("the groups are not RE2's");
    const auto speed = [&](const Timed& timed) {
      return fmt::format("{:.1f}", static_cast<double>(text.size()) / timed.seconds / 1e6);
    };
    table.row({rules_path, context.device_id(), speed(alone), speed(located),
               fmt::format("{:.2f}", alone.seconds / located.seconds)});
  }
}

void measure_tables(const Context& context, Count bytes) {
  constexpr Count table_count = 1024;
  constexpr Count states = 1024;
  constexpr Count record_bytes = 256;
  HostArray<std::int32_t> entries(table_count * states * 256);
  run_blocks({.size = std::ssize(entries)}, context.threads(), [&](Count begin, Count end) {
    for (Count i = begin; i < end; ++i) entries[i] = static_cast<std::int32_t>(scramble(i) % states);
  });
  const std::vector<std::int32_t> accepting = {1, 2, 3, 4};
  std::vector<DfaTable> tables;
  tables.reserve(table_count);
  for (Count i = 0; i < table_count; ++i)
    tables.push_back({std::span(entries).subspan(i * states * 256, states * 256), 0, accepting});
  std::string text(bytes / record_bytes * record_bytes, '\0');
  for (std::size_t i = 0; i < text.size(); ++i) text[i] = static_cast<char>(scramble(~i));
  std::vector<Count> offsets;
  for (Count at = 0; at <= std::ssize(text); at += record_bytes) offsets.push_back(at);

  Matcher matcher(context, RuleSet::from_tables(tables));
  Matches matches;
  const Timed timed = fastest([&] {
    matches = matcher.scan(text, offsets);
    return PairDigest{std::ssize(matches.rules)};
  });
  for (std::size_t record = 0; record + 1 < offsets.size(); record += offsets.size() / 64 + 1) {
    std::vector<std::int32_t> expected;
    for (std::int32_t table = 0; table < table_count; ++table) {
      std::int32_t state = 0;
      for (const unsigned char byte : text.substr(offsets[record], record_bytes))
        state = tables[table].next[256 * state + byte];
      if (std::ranges::binary_search(accepting, state)) expected.push_back(table);
    }
    if (!std::equal(expected.begin(), expected.end(), matches.rules.begin() + matches.offsets[record],
                    matches.rules.begin() + matches.offsets[record + 1]))
      throw Error(fmt::format("record {} has a wrong answer", record));
  }
  Table("Random tables of 1 MB", {"tables", "records", "G transitions/s"})
      .row(
          {std::to_string(table_count), std::to_string(offsets.size() - 1),
           fmt::format("{:.2f}", static_cast<double>(table_count * std::ssize(text)) / timed.seconds / 1e9)});
}

int run(const std::vector<std::string>& words) {
  const bool has_patterns =
      words.size() >= 6 && words.size() % 2 == 0 && (words[3] == "patterns" || words[3] == "groups");
  if ((!has_patterns && (words.size() != 4 || words[3] != "tables")) || words[0].empty()) {
    fmt::print(stderr, "{}", usage);
    return 2;
  }
  const auto bytes = static_cast<Count>(std::stod(words[2]) * 1e6);
  std::vector<Context> contexts;
  std::istringstream devices(words[0]);
  for (std::string device; std::getline(devices, device, '+');) {
    const Context& context =
        contexts.emplace_back(ContextOptions{.device = device, .threads = std::stoi(words[1])});
    fmt::print("{} ({}), {} host threads, {} bytes\n", context.device_id(), context.device_name(),
               context.threads(), bytes);
  }
  if (!has_patterns) {
    for (const Context& context : contexts) measure_tables(context, bytes);
    return 0;
  }
  if (words[3] == "groups") {
    Table table("Each line's lowest rule", {"rules", "device", "alone, MB/s", "with its groups", "share"});
    for (std::size_t i = 4; i < words.size(); i += 2)
      compare_groups(contexts, bytes, words[i], words[i + 1], table);
    return 0;
  }
  Table table("Lines against rules", {"rules", "device", "pairs", "Hyperscan MB/s", "Headrace MB/s", "ratio",
                                      "in UTF-8", "Hyperscan compiles, s", "Headrace, s", "in UTF-8"});
  for (std::size_t i = 4; i < words.size(); i += 2)
    compare_patterns(contexts, bytes, words[i], words[i + 1], table);
  return 0;
}

}  // namespace
}  // namespace headrace::bench

int main(int argc, char** argv) try {
  return headrace::bench::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "headrace-bench-match: %s\n", error.what());
  return 1;
}
