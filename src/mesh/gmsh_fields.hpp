// The words and numbers of a Gmsh file, as text or as bytes.
#pragma once

#include <algorithm>
#include <cstring>

#include "io/format_error.hpp"
#include "io/numbers.hpp"

namespace headrace::mesh {

class GmshFields {
 public:
  // The content ends with a newline that is not the file's.
  explicit GmshFields(std::string_view content) : content_(content), at_(content.data()) {}

  void expect_bytes(int size_bytes) { size_bytes_ = size_bytes; }
  bool is_binary() const { return size_bytes_ > 0; }

  // Empty at the end of the file.
  std::string_view word() {
    while (at_ < end() && io::ends_word(*at_)) ++at_;
    const std::string_view found = io::word_at(at_);
    at_ += found.size();
    return found;
  }

  std::string_view rest_of_line() {
    const std::string_view rest(at_, io::end_of_line(at_));
    at_ = std::min(at_ + rest.size() + 1, end());
    return io::trim(rest);
  }

  // That has something in it.
  std::string_view next_line() {
    at_ = needed_word().data();
    return rest_of_line();
  }

  // These two are text in every file.
  std::int64_t written_count() {
    const std::string_view text = needed_word();
    std::int64_t value = 0;
    if (const auto [last, error] = std::from_chars(text.begin(), text.end(), value);
        error != std::errc() || last != text.end())
      io::refuse("{} stands where a whole number should", io::excerpt(text));
    return value;
  }
  double written_real() {
    at_ = needed_word().data();
    return io::scan_real(at_, end() + 1);
  }

  std::int64_t integer() { return is_binary() ? bytes_as<std::int32_t>() : written_count(); }
  std::int64_t size() { return size_bytes_ == 8 ? bytes_as<std::int64_t>() : integer(); }
  double real() { return is_binary() ? bytes_as<double>() : written_real(); }

  std::string_view unread() const { return {at_, end()}; }

  // Returns whether that came next.
  bool skip(std::string_view text) {
    if (text.empty() || !unread().starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  void skip_to(std::string_view mark) {
    const std::size_t found = content_.find(mark, at_ - content_.data());
    if (found == io::not_found) io::refuse("the file ends before {}", io::excerpt(mark));
    at_ = content_.data() + found;
  }

  // The error, with where reading has got to.
  io::FormatError placed(const io::FormatError& error) const {
    if (is_binary())
      return io::FormatError(fmt::format("at byte {}: {}", at_ - content_.data(), error.what()));
    return io::FormatError(error.what(), 1 + std::count(content_.data(), at_, '\n'));
  }

 private:
  const char* end() const { return &content_.back(); }

  std::string_view needed_word() {
    const std::string_view text = word();
    if (text.empty()) io::refuse("the file ends early");
    if (text.starts_with('$'))
      io::refuse("{} comes before all that the section announced", io::excerpt(text));
    return text;
  }

  template <class T>
  T bytes_as() {
    if (std::cmp_less(end() - at_, sizeof(T))) io::refuse("the file ends early");
    T value;
    std::memcpy(&value, at_, sizeof value);
    at_ += sizeof value;
    return value;
  }

  std::string_view content_;
  const char* at_;
  // Of a size_t. It is 0 for text.
  int size_bytes_ = 0;
};

}  // namespace headrace::mesh
