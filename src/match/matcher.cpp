#include <algorithm>

#include <fmt/format.h>

#include "base/tasks.hpp"
#include "match/scan/line_reader.hpp"
#include "match/scan/scanner.hpp"
#include "runtime/host_memory.hpp"

namespace headrace {
namespace {

void require_offsets(std::span<const Count> offsets, Count bytes) {
  require_host_address(offsets.data(), "the offsets");
  if (const auto fall = std::ranges::is_sorted_until(offsets); fall != offsets.end())
    throw InputError(fmt::format("offset {} is less than the one before it", fall - offsets.begin()));
  if (offsets.front() < 0 || offsets.back() > bytes) {
    throw InputError(fmt::format("the offsets run from {} to {}, but there are {} bytes", offsets.front(),
                                 offsets.back(), bytes));
  }
}

// `done` is the share of the records that it will then have. That foretells the last size, and spares most
// copies.
template <class T>
T* extend(HostArray<T>& array, std::size_t more, double done) {
  const std::size_t size = array.size() + more;
  if (size > array.capacity())
    array.reserve(static_cast<std::size_t>(static_cast<double>(size) * std::clamp(1.125 / done, 1.25, 16.0)));
  array.resize(size);
  return array.data() + size - more;
}

// One thread could not keep up with a GPU, mostly for the new pages.
void append_batch(const LineBatch& batch, Count first_record, double done, int threads, Matches& matches) {
  const Count first_rule = std::ssize(matches.rules);
  const Count first_span = std::ssize(matches.spans);
  const bool locates = !matches.span_offsets.empty();
  Index* rules = extend(matches.rules, batch.rules.size(), done);
  Count* span_ends = extend(matches.span_offsets, locates ? batch.rules.size() : 0, done);
  Span* spans = extend(matches.spans, batch.spans.size(), done);
  Count* ends = &matches.offsets[first_record + 1];
  run_blocks({.size = batch.lines}, threads, [&](Count line, Count last_line) {
    auto matched = std::ranges::lower_bound(batch.matched, line, {}, &MatchedLine::line);
    const Count first = matched != batch.matched.end() ? matched->rules_begin : std::ssize(batch.rules);
    Count last = first;
    for (; line < last_line; ++line) {
      if (matched != batch.matched.end() && matched->line == line) last = (matched++)->rules_end;
      ends[line] = first_rule + last;
    }
    std::ranges::copy(batch.rules.subspan(first, last - first), rules + first);
    if (!locates || first == last) return;
    for (Count pair = first; pair < last; ++pair) span_ends[pair] = first_span + batch.span_offsets[pair + 1];
    const Count from = batch.span_offsets[first];
    std::ranges::copy(batch.spans.subspan(from, batch.span_offsets[last] - from), spans + from);
  });
}

// Returns the number of the next line.
Count scan_numbered(match::Scanner& scanner, std::string_view text, char delimiter, Count line,
                    const Matcher::Receive& receive) {
  const auto ending = match::LineEnding::of(delimiter, scanner.rules().is_utf8());
  scanner.scan({text, ending}, [&](LineBatch batch) {
    batch.first_line = std::exchange(line, line + batch.lines);
    receive(batch);
  });
  return line;
}

}  // namespace

Matcher::Matcher(const Context& context, const RuleSet& rules, const MatcherOptions& options) {
  const match::ScanPlan plan = match::plan_scan(*rules.data_, *device_of(context), options);
  const auto make =
      context.is_gpu() || rules.data_->is_raw ? match::make_staged_scanner : match::make_cpu_scanner;
  scanner_ = make(context, rules.data_, plan);
}

Matcher::Matcher(Matcher&&) noexcept = default;
Matcher& Matcher::operator=(Matcher&&) noexcept = default;
Matcher::~Matcher() = default;

Matches Matcher::scan(std::string_view bytes, std::span<const std::int64_t> offsets,
                      const std::function<void(double fraction)>& progress) {
  const bool locates = scanner_->plan().locate != Locate::none;
  Matches matches = {.offsets = HostArray<Count>(std::max<std::size_t>(offsets.size(), 1)),
                     .span_offsets = HostArray<Count>(locates ? 1 : 0, 0)};
  matches.offsets[0] = 0;
  if (offsets.empty()) return matches;
  require_offsets(offsets, std::ssize(bytes));
  require_reachable(scanner_->context(), bytes, "the records");

  Count record = 0;
  scanner_->scan({bytes, offsets}, [&](const LineBatch& batch) {
    const Count first = std::exchange(record, record + batch.lines);
    const double done = static_cast<double>(record + offsets[record] - offsets.front()) /
                        static_cast<double>(std::ssize(offsets) - 1 + offsets.back() - offsets.front());
    append_batch(batch, first, done, scanner_->context().threads() / 4 + 1, matches);
    if (progress) progress(done);
  });
  return matches;
}

void Matcher::scan_lines(std::string_view text, const Receive& receive, char delimiter) {
  if (!text.empty()) require_host_address(text.data(), "the lines");
  scan_numbered(*scanner_, text, delimiter, 0, receive);
}

void Matcher::scan_stream(const Read& read, const Receive& receive, char delimiter) {
  match::LineReader reader(read, delimiter, scanner_->plan());
  Count line = 0;
  for (std::string_view lines; !(lines = reader.next_lines()).empty();)
    line = scan_numbered(*scanner_, lines, delimiter, line, receive);
}

}  // namespace headrace
