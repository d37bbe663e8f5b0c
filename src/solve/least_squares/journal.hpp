// Counts a fit's iterations, and tells the user of them.
#pragma once

#include "headrace/lstsq.hpp"
#include "runtime/portable.hpp"

namespace headrace::fit {

class Journal {
 public:
  // Both outlive this.
  Journal(const LstsqOptions& options, LstsqResult& result) : options_(options), result_(result) {}

  double tolerance() const { return 100 * options_.rtol; }

  void begin(LstsqMethod method, std::string detail, std::string_view reason) {
    result_.method = method;
    result_.method_detail = std::move(detail);
    if (options_.log)
      options_.log(std::string(to_string(method)) + ", " + result_.method_detail + ": " +
                   std::string(reason));
  }

  void add(Count iterations, double gradient) {
    result_.iterations += iterations;
    result_.history.push_back({result_.iterations, gradient, result_.method});
    if (options_.monitor && !options_.monitor(result_.history.back())) result_.status = Status::stopped;
  }

  // Each run of the iteration has the whole limit.
  Count limit() const { return options_.max_iterations.value_or(200'000); }
  void reach_limit() { result_.status = Status::max_iterations; }
  bool has_ended() const { return !result_.converged(); }
  bool is_stopped() const { return result_.status == Status::stopped; }

 private:
  const LstsqOptions& options_;
  LstsqResult& result_;
};

}  // namespace headrace::fit
