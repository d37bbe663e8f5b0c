#include "io/harwell_boeing_header.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "headrace/csr.hpp"
#include "io/limits.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

using Words = std::vector<std::string>;

// In lower case.
Words words_of(std::string_view line) {
  Words words;
  for (line = trim(line); !line.empty(); line = trim(line.substr(words.back().size()))) {
    words.push_back(lower_case(line.substr(0, line.find_first_of(" \t"))));
  }
  return words;
}

bool is_one_of(char letter, std::string_view letters) { return letters.find(letter) != not_found; }

// Such as "RSA 48 48 224 0".
bool describes_matrix(const Words& words) {
  return words.size() >= 4 && words[0].size() == 3 && is_one_of(words[0][0], "rcipq") &&
         is_one_of(words[0][1], "suhzr") && is_one_of(words[0][2], "ae") && parse_integer(words[1]);
}

// Such as "rhsrd CASE r 48 1 48": right-hand sides, solutions, estimates or coordinates.
bool describes_vectors(const Words& words) {
  constexpr std::array kinds = {"rhs", "sln", "est", "geo"};
  return words.size() >= 5 && words[0].size() <= 5 && parse_integer(words.back()) &&
         std::ranges::any_of(kinds, [&](const char* kind) { return words[0].starts_with(kind); });
}

std::int64_t count_in(const std::string& word, const char* what) {
  const std::int64_t count = parse_integer(word).value_or(-1);
  if (count < 0) refuse("the count of {} is {}; it must be a whole number, 0 or more", what, excerpt(word));
  if (count > max_entries) refuse("the count of {} is {}, which no file can hold", what, count);
  return count;
}

// The formats of a line, found by their parentheses, since they often stray from their columns.
class Formats {
 public:
  explicit Formats(std::string_view line) {
    int depth = 0;
    for (const char c : trim(line)) {
      if (c == '(' && depth++ == 0) texts_.emplace_back();
      if (depth > 0) texts_.back() += c;
      if (c == ')' && depth > 0) --depth;
    }
  }

  FortranFormat at(std::size_t place, const char* what) const {
    if (place >= texts_.size()) refuse("the line of formats has none for the {}", what);
    return parse_fortran_format(texts_[place]);
  }

  FortranFormat whole_at(std::size_t place, const char* what) const {
    FortranFormat format = at(place, what);
    if (!format.is_integer) refuse("the {} have the format {}, and must be whole numbers", what, format.text);
    return format;
  }

  // Some writers leave out the right-hand sides' where it is that of the values.
  std::size_t last_up_to(std::size_t place) const {
    return std::clamp<std::size_t>(texts_.size(), 3, place + 1) - 1;
  }

 private:
  Words texts_;
};

void next_filled_line(TextReader& text) {
  do text.next_line();
  while (!text.line().empty() && trim(text.line()).empty());
}

[[noreturn]] void refuse_elemental() {
  refuse("the file is elemental, a list of finite elements; Headrace reads assembled matrices only");
}

BoeingArray parse_matrix_line(const Words& words) {
  const std::string& type = words[0];
  if (type[2] == 'e') refuse_elemental();
  if (type[0] == 'q') refuse("the type {} says that the values are in another file", excerpt(type));
  BoeingArray matrix{count_in(words[1], "rows"), count_in(words[2], "columns"),
                     count_in(words[3], "entries")};
  matrix.is_complex = type[0] == 'c';
  if (is_one_of(type[1], "shz")) {
    matrix.symmetry = type[1] == 'z'   ? Symmetry::skew
                      : type[1] == 'h' ? Symmetry::hermitian
                                       : Symmetry::symmetric;
    if (matrix.rows != matrix.columns) {
      refuse("the type declares a symmetry, but {} x {} is not square", matrix.rows, matrix.columns);
    }
  }
  check_shape(matrix.rows, matrix.columns, matrix.entries);
  return matrix;
}

BoeingArray vectors_of(std::int64_t rows, std::int64_t columns, bool is_sparse, const std::string& entries) {
  const std::int64_t stored = is_sparse ? count_in(entries, "the vectors' entries") : 0;
  check_shape(rows, columns, is_sparse ? stored : std::min(rows, columns) > 0 ? max_dimension : 0);
  if (rows * columns > max_entries) refuse("the vectors are {} x {}, which no file can hold", rows, columns);
  return {rows, columns, is_sparse ? stored : rows * columns, is_sparse};
}

void read_index_formats(const Formats& formats, BoeingArray& array) {
  array.pointer_format = formats.whole_at(0, "column pointers");
  array.index_format = formats.whole_at(1, "row indices");
}

// Harwell-Boeing's fifth line, such as "FGX 2 0": F for full or M for sparse, G for guesses, X for solutions.
void parse_vectors_line(std::string_view line, const Formats& formats, const BoeingArray& matrix,
                        BoeingHeader& header) {
  const std::size_t digit = std::min(line.find_first_of("-0123456789"), line.size());
  const std::string type = lower_case(trim(line.substr(0, digit)));
  Words counts = words_of(line.substr(digit));
  counts.resize(2, "0");
  const std::int64_t columns = count_in(counts[0], "right-hand sides");
  if (columns == 0) return;
  if (!is_one_of(type[0], "fm"))
    refuse("the right-hand sides' type is {}; it must start with F or M", excerpt(type));
  BoeingArray& vectors = header.vectors.emplace(vectors_of(matrix.rows, columns, type[0] == 'm', counts[1]));
  vectors.is_complex = matrix.is_complex;
  read_index_formats(formats, vectors);
  vectors.value_format = formats.at(formats.last_up_to(3), "right-hand sides");
  header.has_guess = type.find('g') == 1;
  header.has_more = type.find_first_of("gx") != not_found;
}

BoeingHeader read_matrix_lines(TextReader& text, const Words& words, bool allow_complex) {
  BoeingHeader header;
  BoeingArray& matrix = header.matrix.emplace(parse_matrix_line(words));
  if (matrix.is_complex) admit_complex(allow_complex);
  next_filled_line(text);
  const Formats formats(text.line());
  read_index_formats(formats, matrix);
  if (words[0][0] != 'p' && matrix.entries > 0) matrix.value_format = formats.at(2, "values");
  next_filled_line(text);
  if (const std::string line = lower_case(trim(text.line()));
      !line.empty() && line[0] >= 'a' && line[0] <= 'z') {
    parse_vectors_line(line, formats, matrix, header);
    next_filled_line(text);
  }
  return header;
}

BoeingHeader read_vector_lines(TextReader& text, const Words& words, bool allow_complex) {
  const auto from_end = words.rbegin();  // the case's name may be blank, or several words
  const char storage = words[0].starts_with("rhs") && words[0].size() == 5 ? words[0][4] : 'd';
  if (storage == 'e') refuse_elemental();
  BoeingArray vectors = vectors_of(count_in(from_end[2], "rows"), count_in(from_end[1], "vectors"),
                                   storage == 's', from_end[0]);
  vectors.is_complex = from_end[3] == "c";
  if (vectors.is_complex) admit_complex(allow_complex);
  next_filled_line(text);
  const Formats formats(text.line());
  if (vectors.is_sparse) read_index_formats(formats, vectors);
  vectors.value_format = formats.at(vectors.is_sparse ? 2 : 0, "values");
  next_filled_line(text);
  return {.vectors = vectors};
}

// The line that says what the file holds. A title may look like one, but has no formats under it.
bool starts_with_description(std::string_view text) {
  const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
  if (!trim(text.substr(end)).starts_with('(')) return false;
  const Words words = words_of(text.substr(0, end));
  return describes_matrix(words) || describes_vectors(words);
}

}  // namespace

bool has_boeing_header(std::string_view start) {
  for (std::size_t end = 0; end != not_found; end = start.find_first_of("\r\n", end + 1)) {
    if (starts_with_description(trim(start.substr(end)))) return true;
  }
  return false;
}

BoeingHeader read_boeing_header(TextReader& text, bool allow_complex) try {
  for (; !text.line().empty(); text.next_line()) {
    if (!starts_with_description(text.look_ahead())) continue;
    const Words words = words_of(text.line());
    return describes_matrix(words) ? read_matrix_lines(text, words, allow_complex)
                                   : read_vector_lines(text, words, allow_complex);
  }
  refuse("the Harwell-Boeing header is malformed");
} catch (FormatError& error) {
  error.line = text.line_number();
  throw;
}

}  // namespace headrace::io
