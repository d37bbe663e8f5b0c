// Host memory for downloads. It is kept, so that its pages are touched once.
#pragma once

#include <span>

#include "base/memory_limit.hpp"
#include "headrace/host_array.hpp"
#include "runtime/dialect.hpp"

namespace headrace::queens {

class Landing {
 public:
  std::span<Word> room_for(Count words) {
    if (words > std::ssize(words_)) {
      require_host_memory(static_cast<double>(sizeof(Word) * words), "the boards");
      words_ = HostArray<Word>();
      words_.resize(words);
    }
    return std::span(words_).first(words);
  }

 private:
  HostArray<Word> words_;
};

}  // namespace headrace::queens
