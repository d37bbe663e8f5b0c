// Text comes to the device a chunk at a time, and a chunk's records go through the stages a slice at a time.
#include <algorithm>

#include "match/scan/scanner.hpp"
#include "match/scan/uploader.hpp"
#include "match/stages/line_splitter.hpp"
#include "match/stages/stages.hpp"

namespace headrace::match {
namespace {

class StagedScanner final : public Scanner {
 public:
  StagedScanner(const Context& context, std::shared_ptr<const RuleSetData> rules, const ScanPlan& plan)
      : Scanner(context, std::move(rules), plan), device_(*device_of(context)), uploader_(device_) {
    const DeviceScope scope(device_);
    for_each_array(
        [&](auto& there, const auto& array) { there = {device_, array.data(), std::ssize(array)}; }, arrays_,
        this->rules().program);
    program_ = view_of(this->rules().program);
    for_each_array([](auto& start, const auto& there) { start = there.data(); }, program_, arrays_);
  }

  void scan(Input input, const Matcher::Receive& receive) override {
    if (input.empty()) return;
    const DeviceScope scope(device_);
    chunk_bytes_ = plan().chunk_bytes_for(input.size());
    if (!plan().copies_text) {
      while (!input.empty()) {
        const Input chunk = take_chunk(input);
        scan_chunk(chunk, bytes_in(chunk.text()).begin, receive);
      }
      return;
    }
    try {
      upload_and_scan(input, receive);
    } catch (...) {
      uploader_.abandon();
      throw;
    }
  }

 private:
  Input take_chunk(Input& input) const { return input.take_up_to(chunk_bytes_, plan().slice_records); }

  void upload_and_scan(Input input, const Matcher::Receive& receive) {
    const auto fits = [&](const Input& chunk) { return chunk.size() <= plan().longest_record; };
    Input chunk = take_chunk(input);
    if (!fits(chunk)) refuse_long_record(plan().longest_record);
    const std::uint8_t* text = uploader_.upload_now(chunk.text());
    while (!input.empty()) {
      const Input next = take_chunk(input);
      if (fits(next)) uploader_.start(next.text());
      scan_chunk(chunk, text, receive);
      if (!fits(next)) refuse_long_record(plan().longest_record);
      chunk = next;
      text = uploader_.finish();
    }
    scan_chunk(chunk, text, receive);
  }

  void scan_chunk(const Input& chunk, const std::uint8_t* text, const Matcher::Receive& receive) {
    if (!chunk.is_lines()) {
      const Count count = std::ssize(chunk.offsets()) - 1;
      const DeviceInput<Count> offsets(device_, chunk.offsets().data(), count + 1);
      return scan_slice({text, offsets.data(), chunk.offsets()[0], count, {}}, chunk.text(), receive);
    }
    const LineSplitter lines(device_, {text, text + chunk.size()}, chunk.text().back(),
                             chunk.ending().delimiter);
    for (Count first = 0; first < lines.count(); first += plan().slice_records) {
      const Count count = std::min(plan().slice_records, lines.count() - first);
      const Buffer<Count> offsets = lines.offsets(first, count);
      scan_slice({text, offsets.data(), 0, count, chunk.ending()}, chunk.text(), receive);
    }
  }

  void scan_slice(const Records& records, std::string_view text, const Matcher::Receive& receive) {
    const Count mean_bytes = std::ssize(text) / records.count + 1;
    const ScanPlan fitted = plan().for_records_of(mean_bytes);
    const Slice slice = {device_,   fitted, program_, records, LongRecords(device_, fitted, records),
                         mean_bytes};
    const PairSet matches =
        rules().is_raw ? match_tables(slice, rules().program) : match_patterns(slice, rules().program);
    gather_matches(slice, matches, text, results_, receive);
  }

  Device& device_;
  ProgramOf<DeviceInput> arrays_;
  ProgramView program_;
  Uploader uploader_;
  GatheredMatches results_;
  Count chunk_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Scanner> make_staged_scanner(const Context& context, std::shared_ptr<const RuleSetData> rules,
                                             const ScanPlan& plan) {
  return std::make_unique<StagedScanner>(context, std::move(rules), plan);
}

}  // namespace headrace::match
