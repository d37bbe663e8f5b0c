// Finds the rules that are worth running on a record.
#pragma once

#include "match/program.hpp"
#include "match/walk/stride.hpp"

namespace headrace::match {

// Triggers wait for the end of the record, when its signature is known. Calls wake(rule), perhaps several
// times for a rule.
template <class Wake>
class Findings {
 public:
  HEADRACE_HD Findings(const ProgramView& program, Signature known, const Wake& wake)
      : findings_(program.findings), triggers_(program.triggers), wake_(wake), signature_(known) {}

  HEADRACE_HD void add(std::uint32_t number) {
    if (number == latest_) return;
    latest_ = number;
    const Finding& finding = findings_[number];
    signature_ |= finding.signature;
    if (!finding.has_triggers()) return;
    if (count_ == most_waiting) fire(Signature::full());
    waiting_[count_++] = number;
  }

  HEADRACE_HD void finish() { fire(signature_); }

 private:
  static constexpr int most_waiting = 32;

  HEADRACE_HD void fire(Signature signature) {
    while (count_ > 0) {
      for (Count number = waiting_[--count_]; number != 0; number = findings_[number].also) {
        const Finding& finding = findings_[number];
        for (Index i = finding.first_trigger; i < finding.last_trigger; ++i) {
          if (signature.has(triggers_[i].needs)) wake_(triggers_[i].rule);
        }
      }
    }
  }

  const Finding* findings_;
  const Trigger* triggers_;
  const Wake& wake_;
  Signature signature_;
  std::uint32_t latest_ = 0;
  int count_ = 0;
  std::uint32_t waiting_[most_waiting];
};

// `known` is empty for a whole record, and full for a part, which cannot tell what the other parts hold.
template <class Wake>
HEADRACE_HD void run_filter(const ProgramView& program, const Filter filter, Bytes text, Signature known,
                            const Wake& wake) {
  const std::uint32_t* table = program.wide + filter.table;
  const std::uint8_t* classes = program.byte_classes + filter.classes;
  Findings<Wake> findings(program, known, wake);
  std::uint32_t state = filter.start;
  findings.add(table[state + filter.class_count]);
  for_each_byte(text, [&](unsigned byte) {
    // The column first, which leaves one load between a state and the next.
    state = (table + classes[byte])[state];
    if (state >= filter.first_with_finding) findings.add(table[state + filter.class_count]);
  });
  findings.add(table[state + filter.class_count + 1]);
  findings.finish();
}

}  // namespace headrace::match
