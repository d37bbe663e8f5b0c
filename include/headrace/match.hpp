// Matching many records against many rules: regular expressions in RE2's dialect, or DFAs of your own.
// docs/match.md has the syntax and the limits.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/context.hpp"
#include "headrace/error.hpp"
#include "headrace/host_array.hpp"

namespace headrace {

namespace match {
struct RuleSetData;
class Scanner;
}  // namespace match

struct RuleOptions {
  bool ignore_case = false;
  // Each pattern is a plain string.
  bool literal = false;
  // Patterns and records are Latin-1, not UTF-8.
  bool bytes = false;
  // A pattern that cannot be compiled matches nothing, and is listed in `skipped`.
  bool skip_invalid = false;
  // The most bytes that compiling may hold; 0 is 4 GiB. Rules that need more are an InputError.
  std::int64_t memory = 0;
  // 0 for all. The compiled set does not depend on it.
  int threads = 0;
  // A match has no letter, digit or underscore on either side of it.
  bool whole_words = false;
  // A match is all of its record, or with `multi_line` whole lines of it.
  bool whole_lines = false;
  // ^ and $ also hold at a line break within a record, as after (?m).
  bool multi_line = false;
};

struct NamedRule {
  // May be empty, and need not be unique.
  std::string name;
  // Without one, the rule only holds its number, and is not compiled.
  std::optional<std::string> pattern;
};

// What is wrong with a pattern, or worth a warning.
struct RuleProblem {
  std::int32_t rule = 0;      // from 0
  std::int32_t position = 0;  // the character, from 0
  std::string message;
};

// Names every pattern that cannot be compiled.
class RuleError : public InputError {
 public:
  RuleError(const std::string& message, std::vector<RuleProblem> problems)
      : InputError(message), problems_(std::make_shared<std::vector<RuleProblem>>(std::move(problems))) {}
  const std::vector<RuleProblem>& problems() const { return *problems_; }

 private:
  std::shared_ptr<const std::vector<RuleProblem>> problems_;
};

// A record matches if the state after its last byte is accepting. The arrays are host memory, and not kept.
struct DfaTable {
  // states x 256: next[256 * state + byte].
  std::span<const std::int32_t> next;
  std::int32_t start = 0;
  std::span<const std::int32_t> accepting;
};

// Immutable, and cheap to copy. It belongs to no device, and any threads may share it.
class RuleSet {
 public:
  // A rule matches a record if its pattern matches anywhere in it.
  static RuleSet compile(const std::vector<std::string>& patterns, const RuleOptions& options = {});
  // From the text of a rules file. Rule i is line i + 1, and a blank line is a rule that is not compiled.
  static RuleSet compile_lines(std::string_view text, const RuleOptions& options = {});
  static RuleSet compile_named(const std::vector<NamedRule>& rules, const RuleOptions& options = {});
  static RuleSet from_tables(const std::vector<DfaTable>& tables);

  // Bytes that `load` takes, in this and every later version.
  std::string save() const;
  // Of the options, it uses `memory` and `threads` alone.
  static RuleSet load(std::string_view saved, const RuleOptions& options = {});

  std::int32_t size() const;
  bool is_compiled(std::int32_t rule) const;
  // Empty for a set of tables.
  const std::vector<std::string>& patterns() const;
  // Empty where it has none.
  std::string_view name(std::int32_t rule) const;
  // One for each of its capture groups, in the order of their parentheses; empty where a group has none.
  std::vector<std::string> group_names(std::int32_t rule) const;
  // True only for a rule that asks for this byte, and matches no record without it.
  bool needs_byte(std::int32_t rule, char byte) const;
  // Those that it was compiled with.
  const RuleOptions& options() const;
  const std::vector<RuleProblem>& skipped() const;
  const std::vector<RuleProblem>& warnings() const;
  // False with the option `bytes`, and for tables.
  bool is_utf8() const;
  // What its automata take, on the host and again on a GPU.
  std::int64_t table_bytes() const;

 private:
  friend class Matcher;
  void require_rule(std::int32_t rule) const;
  explicit RuleSet(std::shared_ptr<const match::RuleSetData> data) : data_(std::move(data)) {}
  std::shared_ptr<const match::RuleSetData> data_;
};

// A record does not fit the matcher's memory. The records before it have been passed on.
class RecordTooLong : public InputError {
 public:
  using InputError::InputError;
};

// Which places of a match are found, with their capture groups: none, a rule's leftmost in each record, or
// all that do not overlap. They are RE2's. Users' tables have none.
enum class Locate { none, first, all };

// In bytes from the record's beginning. `end` is past the last. Both are -1 for a group that took no part.
struct Span {
  std::int64_t begin, end;

  bool operator==(const Span& other) const = default;
};

struct MatcherOptions {
  // The most bytes that the tables and the buffers take, on the host and on a GPU each. A record that does
  // not fit is RecordTooLong. With 0, the buffers take up to 1 GiB, or 4 on a large GPU, and grow for a
  // longer record.
  std::int64_t memory = 0;
  // Gives only the lowest rule that matches each record, which can be quicker.
  bool first_only = false;
  // The spans of one record come on top of `memory`.
  Locate locate = Locate::none;
};

// Record i matches rules[offsets[i]] up to rules[offsets[i + 1]], in rising order.
struct Matches {
  HostArray<std::int64_t> offsets;
  HostArray<std::int32_t> rules;
  // With `locate`, rules[k] has spans[span_offsets[k]] up to spans[span_offsets[k + 1]]. For each of its
  // matches in turn, those are the whole match and then each group.
  HostArray<std::int64_t> span_offsets;
  HostArray<Span> spans;
};

struct MatchedLine {
  std::int64_t line;                    // in its batch, from 0
  std::int64_t begin, end;              // in the batch's text, with the line's ending
  std::int64_t rules_begin, rules_end;  // in the batch's rules
};

// Consecutive whole lines, and those of them that match. It is valid during the call that receives it.
struct LineBatch {
  std::string_view text;
  std::int64_t first_line = 0;  // from 0
  std::int64_t lines = 0;
  std::span<const MatchedLine> matched;
  std::span<const std::int32_t> rules;
  // As in Matches. They may be empty where `rules` is.
  std::span<const std::int64_t> span_offsets;
  std::span<const Span> spans;
};

// A rule set on a device. It serves one call at a time.
class Matcher {
 public:
  // Fills some of the buffer and returns how much; 0 is the end. It is called on another thread, and a scan
  // that fails waits for the call that is under way.
  using Read = std::function<std::size_t(std::span<char> buffer)>;
  using Receive = std::function<void(const LineBatch& batch)>;

  Matcher(const Context& context, const RuleSet& rules, const MatcherOptions& options = {});
  Matcher(Matcher&&) noexcept;
  Matcher& operator=(Matcher&&) noexcept;
  ~Matcher();

  // Record i is the bytes from offsets[i] up to offsets[i + 1]. `bytes` may be memory of the context's GPU;
  // the offsets are host memory. The result is not counted against `memory`. `progress` gets the fraction
  // that is done now and then, and an exception from it passes to the caller.
  Matches scan(std::string_view bytes, std::span<const std::int64_t> offsets,
               const std::function<void(double fraction)>& progress = {});

  // These two split text at `delimiter`, and pass every line to `receive`, in order and on the calling
  // thread. A UTF-8 set does not see the CR of a CRLF. An exception from a callback passes to the caller.
  void scan_lines(std::string_view text, const Receive& receive, char delimiter = '\n');
  // Lines are scanned as they come, without waiting for a full buffer.
  void scan_stream(const Read& read, const Receive& receive, char delimiter = '\n');

 private:
  std::unique_ptr<match::Scanner> scanner_;
};

}  // namespace headrace
