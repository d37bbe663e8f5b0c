// Text comes to the device a chunk at a time, and a chunk's records go through the stages a slice at a time.
#include <algorithm>

#include "match/scan/courier.hpp"
#include "match/scan/scanner.hpp"
#include "match/scan/uploader.hpp"
#include "match/stages/line_splitter.hpp"
#include "match/stages/stages.hpp"

namespace headrace::match {
namespace {

class StagedScanner final : public Scanner {
 public:
  StagedScanner(const Context& context, std::shared_ptr<const RuleSetData> rules, const ScanPlan& plan)
      : Scanner(context, std::move(rules), plan),
        device_(*device_of(context)),
        uploader_(device_),
        courier_(device_) {
    const DeviceScope scope(device_);
    const auto bring = [&](auto& start, auto& there, const auto& array) {
      there = {device_, array.data(), std::ssize(array)};
      start = there.data();
    };
    program_ = view_of(this->rules().program);
    for_each_array(bring, program_, arrays_, this->rules().program);
    if (!plan.searches) return;
    searches_ = plan.searches->view();
    for_each_search_array(bring, searches_, search_arrays_, *plan.searches);
  }

  void scan(Input input, const Matcher::Receive& receive) override {
    if (input.empty()) return;
    const DeviceScope scope(device_);
    chunk_bytes_ = plan().chunk_bytes_for(input.size());
    const auto work = [&](const PassOn& pass_on) { scan_chunks(input, pass_on); };
    if (plan().copies_text && input.size() > chunk_bytes_) return courier_.deliver_meanwhile(work, receive);
    courier_.deliver_in_turn(work, receive);
  }

 private:
  void scan_chunks(Input input, const PassOn& pass_on) {
    if (!plan().copies_text) {
      while (!input.empty()) {
        const Input chunk = take_chunk(input);
        scan_chunk(chunk, bytes_in(chunk.text()).begin, pass_on);
      }
      return;
    }
    try {
      upload_and_scan(input, pass_on);
    } catch (...) {
      uploader_.abandon();
      throw;
    }
  }

  Input take_chunk(Input& input) const { return input.take_up_to(chunk_bytes_, plan().slice_records); }

  void upload_and_scan(Input input, const PassOn& pass_on) {
    const auto fits = [&](const Input& chunk) { return chunk.size() <= plan().longest_record; };
    Input chunk = take_chunk(input);
    if (!fits(chunk)) refuse_long_record(plan().longest_record);
    const std::uint8_t* text = uploader_.upload_now(chunk.text());
    while (!input.empty()) {
      const Input next = take_chunk(input);
      if (fits(next)) uploader_.start(next.text());
      scan_chunk(chunk, text, pass_on);
      if (!fits(next)) refuse_long_record(plan().longest_record);
      chunk = next;
      text = uploader_.finish();
    }
    scan_chunk(chunk, text, pass_on);
  }

  void scan_chunk(const Input& chunk, const std::uint8_t* text, const PassOn& pass_on) {
    if (!chunk.is_lines()) {
      const Count count = std::ssize(chunk.offsets()) - 1;
      const DeviceInput<Count> offsets(device_, chunk.offsets().data(), count + 1);
      return scan_slice({text, offsets.data(), chunk.offsets()[0], count, {}}, chunk.text(), pass_on);
    }
    const LineSplitter lines(device_, {text, text + chunk.size()}, chunk.text().back(),
                             chunk.ending().delimiter);
    for (Count first = 0; first < lines.count(); first += plan().slice_records) {
      const Count count = std::min(plan().slice_records, lines.count() - first);
      const Buffer<Count> offsets = lines.offsets(first, count);
      scan_slice({text, offsets.data(), 0, count, chunk.ending()}, chunk.text(), pass_on);
    }
  }

  void scan_slice(const Records& records, std::string_view text, const PassOn& pass_on) {
    const Count mean_bytes = std::ssize(text) / records.count + 1;
    const ScanPlan fitted = plan().for_records_of(mean_bytes);
    const Slice slice = {
        device_, fitted, program_, searches_, records, LongRecords(device_, fitted, records), mean_bytes};
    PairSet matches =
        rules().is_raw ? match_tables(slice, rules().program) : match_patterns(slice, rules().program);
    if (plan().confirms_words) matches = confirm_words(slice, matches);
    gather_matches(slice, matches, text, pass_on);
  }

  Device& device_;
  ProgramOf<DeviceInput> arrays_;
  ProgramView program_;
  SearchesOf<DeviceInput> search_arrays_;
  SearchesView searches_;
  Uploader uploader_;
  Courier courier_;
  Count chunk_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Scanner> make_staged_scanner(const Context& context, std::shared_ptr<const RuleSetData> rules,
                                             const ScanPlan& plan) {
  return std::make_unique<StagedScanner>(context, std::move(rules), plan);
}

}  // namespace headrace::match
