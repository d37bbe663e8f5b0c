#include "feed.hpp"

#include <unistd.h>

#include "base/memory_limit.hpp"
#include "base/tasks.hpp"
#include "io/input_file.hpp"
#include "runtime/cpu/vectorized.hpp"

namespace headrace::cli {
namespace {

// As many as fill a GPU's bus from the page cache. The CPU's threads are better spent on matching.
constexpr int gpu_reading_threads = 8;
constexpr std::int64_t held_bytes_per_thread = 1 << 20;
constexpr std::int64_t held_bytes_on_gpu = 64 << 20;
constexpr std::int64_t largest_small_text = 512 << 10;
// What keeping a text takes beside its bytes.
constexpr std::int64_t bytes_per_text = 256;

MatcherOptions options_for(const MatchArguments& arguments, const RuleSet& rules) {
  const bool marks_parts = arguments.prints_only_matches || (arguments.colours && !rules.patterns().empty());
  const bool prints_matched_lines =
      arguments.output == MatchOutput::lines && (!arguments.inverts || arguments.has_context());
  const bool shows_parts = arguments.lists_lines() && (arguments.output == MatchOutput::matches ||
                                                       (prints_matched_lines && marks_parts));
  MatcherOptions options = {.memory = arguments.rule_options.memory};
  if (rules.options().multi_line || (shows_parts && !arguments.wants_first_match)) {
    options.locate = Locate::all;
  } else {
    options.locate = shows_parts ? Locate::first : Locate::none;
    options.first_only = arguments.output != MatchOutput::rules && arguments.output != MatchOutput::counts;
  }
  return options;
}

HEADRACE_VECTORIZED std::int64_t count_lines(std::string_view text, char delimiter) {
  std::int64_t count = text.empty() || text.back() == delimiter ? 0 : 1;
  // In runs whose count fits a byte.
  for (constexpr std::size_t run = 192; !text.empty(); text.remove_prefix(std::min(run, text.size()))) {
    std::uint8_t own = 0;
    const std::size_t size = std::min(run, text.size());
#pragma omp simd reduction(+ : own)
    for (std::size_t i = 0; i < size; ++i) own += text[i] == delimiter ? 1 : 0;
    count += own;
  }
  return count;
}

// The part of a batch that is within these bytes and lines of it. `matched` holds its list.
LineBatch part_of(LineBatch batch, Span bytes, Span lines, std::vector<MatchedLine>& matched) {
  matched.assign(std::ranges::lower_bound(batch.matched, lines.begin, {}, &MatchedLine::line),
                 std::ranges::lower_bound(batch.matched, lines.end, {}, &MatchedLine::line));
  for (MatchedLine& line : matched) {
    line.line -= lines.begin;
    line.begin -= bytes.begin;
    line.end = std::min(line.end, bytes.end) - bytes.begin;
  }
  batch.text = batch.text.substr(bytes.begin, bytes.end - bytes.begin);
  batch.lines = lines.end - lines.begin;
  batch.matched = matched;
  return batch;
}

}  // namespace

TextFeed::TextFeed(const CommonArguments& common, const MatchArguments& arguments, const Context& context,
                   const RuleSet& rules, LineSelector& selector, Callbacks callbacks)
    : arguments_(arguments),
      context_(context),
      selector_(selector),
      callbacks_(std::move(callbacks)),
      matcher_(context, rules, options_for(arguments, rules)),
      text_options_{.is_utf8 = rules.is_utf8(), .splits_at_nul = arguments.splits_at_nul},
      most_held_bytes_(context.is_gpu() ? held_bytes_on_gpu : held_bytes_per_thread * context.threads()),
      progress_("matching", common.quiet || (arguments.lists_lines() && isatty(STDOUT_FILENO) != 0)) {
  if (rules.options().multi_line) whole_.emplace(rules);
  if (const std::int64_t memory = arguments.rule_options.memory; memory > 0)
    most_held_bytes_ = std::min(most_held_bytes_, (memory - rules.table_bytes()) / 16);
  most_small_bytes_ = std::min(largest_small_text, most_held_bytes_);
}

void TextFeed::run(std::span<const TextPath> paths) {
  for (const TextPath& path : paths) all_bytes_ += static_cast<double>(path.size.value_or(0));
  last_path_ = paths.empty() ? nullptr : &paths.back();
  while (!paths.empty() && !selector_.has_its_answer()) {
    std::size_t count = 0;
    for (std::int64_t bytes = 0; count < paths.size() && is_small(paths[count]) && bytes < most_held_bytes_;
         ++count)
      bytes += paths[count].size.value_or(0) + bytes_per_text;
    count > 0 ? read_together(paths.first(count)) : read_alone(paths[count++]);
    for (; count > 0; --count, paths = paths.subspan(1))
      done_bytes_ += static_cast<double>(paths[0].size.value_or(0));
    if (all_bytes_ > 0) progress_.update(done_bytes_ / all_bytes_);
  }
  scan_held();
  progress_.hide();
}

// Standard input cannot be opened again, should it prove large.
bool TextFeed::is_small(const TextPath& path) const {
  return path.fault.empty() && path.path != "-" && path.size.value_or(INT64_MAX) < most_small_bytes_;
}

bool TextFeed::read_start(io::Text& text, std::int64_t most_bytes, HeldText& held) const {
  const std::int64_t expected = text.member().empty() ? held.path->size.value_or(0) : 0;
  HostArray<char>& bytes = held.bytes;
  std::int64_t size = 0;
  for (std::size_t count = 1; count > 0 && size < most_bytes; size += static_cast<std::int64_t>(count)) {
    if (size == std::ssize(bytes)) {
      const std::int64_t room =
          std::min(std::max({expected + 1, 2 * size, expected > 0 ? 0 : std::int64_t{4096}}), most_bytes);
      if (room > largest_small_text)
        require_host_memory(3 * static_cast<double>(room), "a text that -U matches whole");
      bytes.resize(room);
    }
    count = text.read_some(std::span(bytes).subspan(size));
  }
  bytes.resize(size);
  held.member = text.member();
  held.lines = count_lines(held.text(), arguments_.delimiter());
  held.nuls.first = text.first_nul();
  if (held.nuls.first) held.nuls.judge(held.text());
  // The line break that would be added would hide its last CR from the rules.
  return size < most_bytes && (whole_ || !held.text().ends_with('\r'));
}

void TextFeed::read_together(std::span<const TextPath> paths) {
  std::vector<std::optional<HeldText>> texts(paths.size());
  run_tasks(std::ssize(paths), context_.threads(), [&](std::int64_t i, int /*worker*/) {
    try {
      io::for_each_text(paths[i].path, text_options_, [&](io::Text& text) {
        // One that expands might not fit beside the others.
        const std::int64_t room = paths[i].size.value_or(0) + 1;
        if (!text.member().empty() || !read_start(text, room, texts[i].emplace(&paths[i]))) throw Enough();
      });
    } catch (const std::exception&) {
      // It is read again in its turn, and then tells any fault.
      texts[i].reset();
    }
  });
  for (std::size_t i = 0; i < paths.size() && !selector_.has_its_answer(); ++i) {
    std::optional<HeldText>& text = texts[i];
    text ? hold(std::move(*text)) : read_alone(paths[i]);
  }
}

void TextFeed::read_alone(const TextPath& path) {
  if (!path.fault.empty()) return report(path.fault);
  io::TextOptions options = text_options_;
  if (context_.is_gpu() && !is_small(path))
    options.threads = std::min(gpu_reading_threads, context_.threads());
  const std::int64_t memory = arguments_.rule_options.memory;
  try {
    io::for_each_text(path.path, options, [&](io::Text& text) {
      HeldText held = {&path, text.member()};
      const std::int64_t most_bytes = !whole_ ? most_small_bytes_ : memory > 0 ? memory / 4 : INT64_MAX / 4;
      const bool may_be_small = path.size && (is_small(path) || !text.member().empty());
      if ((whole_ || may_be_small) && read_start(text, most_bytes, held)) return hold(std::move(held));
      if (whole_) {
        throw InputError(fmt::format("{}: -U matches a text whole, and it may take a quarter of --memory",
                                     name_of_text(io::input_name(path.path), text.member())));
      }
      scan_held();
      if (!selector_.has_its_answer()) stream(text, held);
      if (selector_.has_its_answer()) throw Enough();
    });
  } catch (const InputError& error) {
    report(error.what());
  } catch (const Enough&) {
    return;
  }
}

void TextFeed::stream(io::Text& text, const HeldText& start) {
  const TextPath& path = *start.path;
  selector_.start_text(path.path, text.member());
  std::string_view unread = start.text();
  const auto read = [&](std::span<char> buffer) {
    const std::size_t count = unread.copy(buffer.data(), buffer.size());
    unread.remove_prefix(count);
    return count > 0 ? count : text.read_some(buffer);
  };
  Nuls nuls;
  std::int64_t lines = 0;
  const auto receive = [&](const LineBatch& batch) {
    nuls.first = text.first_nul();
    if (nuls.first && lines == 0) nuls.judge(batch.text);
    lines += batch.lines;
    const bool wants_more = selector_.take(batch, nuls);
    selector_.flush();
    if (path.size && all_bytes_ > 0)
      progress_.update((done_bytes_ + text.fraction_read() * static_cast<double>(*path.size)) / all_bytes_);
    if (wants_more) return;
    if (!path.size && (selector_.has_its_answer() || (&path == last_path_ && text.member().empty()))) {
      selector_.end_text(nuls);
      callbacks_.leave();
    }
    throw Enough();
  };
  try {
    matcher_.scan_stream(read, receive, arguments_.delimiter());
  } catch (const RecordTooLong& error) {
    throw InputError(fmt::format("{}, line {}: {}", name_of_text(io::input_name(path.path), text.member()),
                                 lines + 1, error.what()));
  } catch (const Enough&) {  // NOLINT(bugprone-empty-catch)
  }
  progress_.hide();
  selector_.end_text(nuls);
  selector_.flush();
}

void TextFeed::hold(HeldText text) {
  held_bytes_ += std::ssize(text.bytes) + bytes_per_text;
  held_.push_back(std::move(text));
  if (held_bytes_ >= most_held_bytes_) scan_held();
}

void TextFeed::scan_held() {
  const std::vector<HeldText> texts = std::exchange(held_, {});
  held_bytes_ = 0;
  if (texts.empty() || selector_.has_its_answer()) return;
  joined_.clear();
  if (!arguments_.lists_lines()) progress_.hide();
  whole_ ? scan_held_wholes(*whole_, texts) : scan_held_lines(texts);
  selector_.flush();
}

void TextFeed::scan_held_lines(std::span<const HeldText> texts) {
  for (const HeldText& held : texts) {
    joined_.insert(joined_.end(), held.bytes.begin(), held.bytes.end());
    if (!held.bytes.empty() && held.bytes.back() != arguments_.delimiter())
      joined_.push_back(arguments_.delimiter());
  }
  // Of the first of the texts: what has been passed on, and whether more is wanted.
  std::int64_t done_lines = 0;
  std::int64_t done_bytes = 0;
  bool is_wanted = true;
  const auto move_past_ends = [&] {
    while (!texts.empty() && done_lines == texts[0].lines) {
      selector_.end_text(texts[0].nuls);
      texts = texts.subspan(1);
      done_lines = done_bytes = 0;
      is_wanted = true;
      if (!texts.empty()) selector_.start_text(texts[0].path->path, texts[0].member);
    }
  };
  selector_.start_text(texts[0].path->path, texts[0].member);
  move_past_ends();
  std::vector<MatchedLine> matched;
  const auto receive = [&](const LineBatch& batch) {
    for (std::int64_t line = 0, byte = 0; line < batch.lines; move_past_ends()) {
      const std::int64_t lines = std::min(texts[0].lines - done_lines, batch.lines - line);
      const std::int64_t bytes =
          std::min(std::ssize(texts[0].bytes) - done_bytes, std::ssize(batch.text) - byte);
      LineBatch part = part_of(batch, {byte, byte + bytes}, {line, line + lines}, matched);
      part.first_line = done_lines;
      is_wanted = is_wanted && selector_.take(part, texts[0].nuls);
      done_lines += lines;
      done_bytes += bytes;
      line += lines;
      byte += bytes + (part.text.ends_with(arguments_.delimiter()) ? 0 : 1);
    }
  };
  matcher_.scan_lines({joined_.data(), joined_.size()}, receive, arguments_.delimiter());
}

void TextFeed::scan_held_wholes(WholeText& whole, std::span<const HeldText> texts) {
  std::vector<std::int64_t> offsets = {0};
  for (const HeldText& held : texts) {
    whole.append_record(held.text(), joined_);
    offsets.push_back(std::ssize(joined_));
  }
  const Matches matches = matcher_.scan({joined_.data(), joined_.size()}, offsets);
  for (const HeldText& held : texts) {
    selector_.start_text(held.path->path, held.member);
    selector_.take(whole.lines_of(held.text(), held.lines, matches, &held - texts.data()), held.nuls);
    selector_.end_text(held.nuls);
  }
}

// After what came before it.
void TextFeed::report(const std::string& fault) {
  scan_held();
  selector_.flush();
  progress_.hide();
  if (!selector_.has_its_answer()) callbacks_.on_bad_file(fault);
}

}  // namespace headrace::cli
