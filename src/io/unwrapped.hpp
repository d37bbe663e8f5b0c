// The content of a file or of an archive's member, with its layers taken off: compression, and an encoding.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "io/stream.hpp"

namespace headrace::io {

class Unwrapped {
 public:
  explicit Unwrapped(Source& stored) { streams_.emplace_back(stored); }

  // Each tells by the first bytes whether there is such a layer, and waits for no more than a line.
  void decompress();
  void decode_unicode();
  // Puts a source that reads `content` in its place. Null changes nothing.
  void pass_through(std::unique_ptr<Source> layer);

  Stream& content() { return streams_.back(); }
  bool is_as_stored() const { return layers_.empty(); }

 private:
  std::deque<Stream> streams_;
  std::vector<std::unique_ptr<Source>> layers_;
};

}  // namespace headrace::io
