// Hyperscan at its best for this job: block mode, a call a line, one report a rule, and a scratch a thread.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/portable.hpp"

struct hs_database;

namespace headrace::bench {

// A sum that does not depend on the order of the pairs, and changes if any pair does.
struct PairDigest {
  std::int64_t pairs = 0;
  std::uint64_t sum = 0;

  // `place` is where the line starts in the whole text.
  void add(std::int64_t place, std::int32_t rule) {
    ++pairs;
    sum += scramble(static_cast<std::uint64_t>(place) << 24 | rule);
  }
  bool operator==(const PairDigest&) const = default;
};

class HyperscanPeer {
 public:
  // On bytes. An empty pattern is no rule, and it goes without those that it cannot compile.
  explicit HyperscanPeer(const std::vector<std::string>& patterns);

  bool has(std::int32_t rule) const { return has_[rule] != 0; }
  // Of the attempt that succeeded.
  double compile_seconds() const { return compile_seconds_; }

  PairDigest scan_lines(std::string_view text, int threads) const;

 private:
  std::shared_ptr<hs_database> database_;
  std::vector<char> has_;
  double compile_seconds_ = 0;
};

}  // namespace headrace::bench
