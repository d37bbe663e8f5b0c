// A rule set at work on a device.
#pragma once

#include <memory>

#include "match/scan/input.hpp"
#include "match/scan/plan.hpp"

namespace headrace::match {

class Scanner {
 public:
  Scanner(const Scanner&) = delete;
  Scanner& operator=(const Scanner&) = delete;
  virtual ~Scanner() = default;

  // Passes on every record, in order. It leaves `first_line` to the caller.
  virtual void scan(Input input, const Matcher::Receive& receive) = 0;

  const RuleSetData& rules() const { return *rules_; }
  const Context& context() const { return context_; }
  const ScanPlan& plan() const { return plan_; }

 protected:
  Scanner(Context context, std::shared_ptr<const RuleSetData> rules, const ScanPlan& plan)
      : context_(std::move(context)), rules_(std::move(rules)), plan_(plan) {}

 private:
  Context context_;
  std::shared_ptr<const RuleSetData> rules_;
  ScanPlan plan_;
};

// Takes many records through one stage after another, on either device.
std::unique_ptr<Scanner> make_staged_scanner(const Context& context, std::shared_ptr<const RuleSetData> rules,
                                             const ScanPlan& plan);
// For patterns on the CPU: a thread takes a record through all stages while it is in the cache.
std::unique_ptr<Scanner> make_cpu_scanner(const Context& context, std::shared_ptr<const RuleSetData> rules,
                                          const ScanPlan& plan);

}  // namespace headrace::match
