// The data lines of a Matrix Market file. The common spelling of an entry takes a short path; everything
// else, errors included, is kept out of that path's way.
#include "io/matrix_market.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <iterator>
#include <ranges>
#include <vector>

#include "io/assembler.hpp"
#include "io/matrix_market_header.hpp"
#include "io/pieces.hpp"
#include "io/row_exchange.hpp"

namespace headrace::io {
namespace {

// Reads the fields of a chunk's lines. Each call moves `at` to the next field.
class FieldScanner {
 public:
  FieldScanner(const MatrixMarketHeader& header, NonFinite non_finite, const Chunk& chunk)
      : header_(header), must_be_finite_(non_finite == NonFinite::refuse), limit_(chunk.limit()) {}

  // From 0.
  std::int32_t index(const char*& at, std::int64_t count, const char* role) const {
    constexpr int most_digits = 10;
    std::uint64_t number = 0;
    const char* end = at;
    for (; is_digit(*end); ++end) number = 10 * number + (*end - '0');
    if (number - 1 >= static_cast<std::uint64_t>(count) || end - at > most_digits || !ends_word(*end))
        [[unlikely]] {
      const std::string_view word = word_at(at);
      number = unusual_index(word, count, role);
      end = at + word.size();
    }
    at = skip_blanks(end);
    return static_cast<std::int32_t>(number - 1);
  }

  // A real value, or one part of a complex one.
  double part(const char*& at) const {
    if (*at == '\n') refuse_field_count("few");
    const double number = scan_real(at, limit_);
    if (must_be_finite_ && !std::isfinite(number)) refuse_non_finite(number);
    at = skip_blanks(at);
    return number;
  }

  void expect_end(const char* at) const {
    if (*at != '\n' && *at != '%') refuse_field_count("many");
  }

 private:
  [[gnu::noinline]] std::int64_t unusual_index(std::string_view word, std::int64_t count,
                                               const char* role) const {
    if (word.empty()) refuse_field_count("few");
    const auto number = parse_integer(word);
    if (!number) refuse("the {} index {} is not a whole number", role, excerpt(word));
    if (*number == 0) {
      refuse(
          "the {} index is 0, out of range: Matrix Market counts from 1, so add 1 to indices that count from "
          "0",
          role);
    }
    if (*number < 0 || *number > count)
      refuse("the {} index {} is out of range: 1 to {}", role, *number, count);
    return *number;
  }

  [[noreturn, gnu::noinline]] void refuse_field_count(const char* too) const {
    const char* indices = header_.is_array ? "" : header_.is_vector ? " ROW" : " ROW COLUMN";
    refuse("the entry has too {} fields; by the banner, a line is:{}{}", too, indices,
           header_.is_pattern   ? ""
           : header_.is_complex ? " REAL IMAGINARY"
                                : " VALUE");
  }

  const MatrixMarketHeader& header_;
  bool must_be_finite_;
  const char* limit_;
};

void parse_entries(TextReader& text, const MatrixMarketHeader& header,
                   const std::function<ChunkTally(const Chunk&)>& parse) {
  const std::int64_t found = text.parse_rest(header.entries, parse);
  if (found == header.entries) return;
  throw FormatError(
      found > header.entries
          ? fmt::format("the file has more entries than the {} declared here", header.entries)
          : fmt::format("the file has fewer entries than the {} declared here: it ends after {}",
                        header.entries, found),
      header.size_line);
}

HostCsr read_coordinates(TextReader& text, const MatrixMarketHeader& header, NonFinite non_finite,
                         const Input& input) {
  const int threads = input.threads();
  Assembler assembler(header.rows, header.columns, threads, header.is_complex);
  std::vector<HostArray<Entry>> batches(threads);
  std::atomic<bool> has_lower = false;
  std::atomic<bool> has_upper = false;

  parse_entries(text, header, [&](const Chunk& chunk) {
    // Room for the densest text: "2 1\n" and its mirror image, or twice that if complex. Only the pages that
    // get used cost anything.
    HostArray<Entry>& batch = batches[chunk.worker];
    if (batch.size() < chunk.text.size() / 2) batch = HostArray<Entry>(chunk.text.size() * 3 / 4);
    Entry* next = batch.data();
    bool saw_lower = false;
    bool saw_upper = false;
    const bool is_complex = header.is_complex;
    const Symmetry symmetry = header.symmetry;

    const FieldScanner scan(header, non_finite, chunk);
    const ChunkTally tally = parse_lines(chunk, [&](const char*& at) {
      if (*at == '%') return false;
      const std::int32_t row = scan.index(at, header.rows, "row");
      const std::int32_t column = header.is_vector ? 0 : scan.index(at, header.columns, "column");
      const double real = header.is_pattern ? 1 : scan.part(at);
      const double imaginary = is_complex ? scan.part(at) : 0;
      scan.expect_end(at);
      const Entry* first = next;
      next = put_entry(next, row, column, {real, imaginary}, is_complex, symmetry);
      if (symmetry != Symmetry::general && next != first) {
        saw_lower |= row > column;
        saw_upper |= row < column;
      }
      return true;
    });
    assembler.add(chunk.sequence, chunk.worker, {batch.data(), next});
    if (saw_lower) has_lower = true;
    if (saw_upper) has_upper = true;
    return tally;
  });

  return finish_mirrored_rows(assembler, input, has_lower, has_upper, "the banner",
                              "declare the matrix 'general'");
}

// An array goes column after column. With a symmetry it has the lower triangle, and if skew no diagonal.
std::int64_t first_stored_row(const MatrixMarketHeader& header, std::int64_t column) {
  return header.symmetry == Symmetry::general ? 0 : column + (header.symmetry == Symmetry::skew ? 1 : 0);
}

std::int64_t values_before(const MatrixMarketHeader& header, std::int64_t column) {
  if (header.symmetry == Symmetry::general) return column * header.rows;
  return column * (header.rows - first_stored_row(header, 0)) - column * (column - 1) / 2;
}

HostDense mirror_triangle(const HostArray<double>& stored, const MatrixMarketHeader& header, int threads) {
  const std::int64_t size = header.rows;
  const Scalars values{stored.data(), header.is_complex};
  const auto lower = [&](std::int64_t row, std::int64_t column) {
    const std::int64_t place = row - first_stored_row(header, column);
    return place < 0 ? Scalar() : values[values_before(header, column) + place];
  };
  HostDense dense = allocate_dense(size, size, header.is_complex);
  run_blocks({.size = size, .length = 64}, threads, [&](std::int64_t begin, std::int64_t end) {
    for (auto j = begin; j < end; ++j) {
      check_diagonal(j, lower(j, j), header.symmetry);
      for (std::int64_t i = 0; i < size; ++i)
        set_scalar(dense, j * size + i, i >= j ? lower(i, j) : mirror_value(lower(j, i), header.symmetry));
    }
  });
  return dense;
}

// A value's place is known only once all readers have counted theirs.
HostCsr own_rows_of_array(Pieces<double>& values, const TextReader& text, const MatrixMarketHeader& header,
                          const Input& input) {
  Assembler assembler(header.rows, header.columns, input.threads(), header.is_complex);
  const auto pieces = values.in_order();
  run_tasks(std::ssize(pieces), input.threads(), [&](std::int64_t piece, int worker) {
    const std::int64_t first = text.records_before(pieces[piece].sequence);
    const auto ends_before = [&](std::int32_t column) { return values_before(header, column + 1) <= first; };
    const auto columns = std::views::iota(0, static_cast<std::int32_t>(header.columns));
    std::int32_t column = *std::ranges::partition_point(columns, ends_before);
    std::int64_t row = first_stored_row(header, column) + first - values_before(header, column);
    std::vector<Entry> batch;
    const Scalars stored{pieces[piece].items.data(), header.is_complex};
    const std::int64_t count = std::ssize(pieces[piece].items) / doubles_per_number(header.is_complex);
    for (std::int64_t i = 0; i < count; ++i) {
      if (row == header.rows) row = first_stored_row(header, ++column);
      put_entry(std::back_inserter(batch), static_cast<std::int32_t>(row++), column, stored[i],
                header.is_complex, header.symmetry);
    }
    assembler.add(pieces[piece].sequence, worker, batch);
  });
  values.release();
  return finish_own_rows(assembler, input);
}

Content read_array(TextReader& text, const MatrixMarketHeader& header, NonFinite non_finite,
                   const Input& input) {
  const int threads = input.threads();
  Pieces<double> pieces(threads);
  parse_entries(text, header, [&](const Chunk& chunk) {
    std::vector<double> values;
    const FieldScanner scan(header, non_finite, chunk);
    const ChunkTally tally = parse_lines(chunk, [&](const char*& at) {
      if (*at == '%') return false;
      values.push_back(scan.part(at));
      if (header.is_complex) values.push_back(scan.part(at));
      scan.expect_end(at);
      return true;
    });
    pieces.add_copy(chunk.sequence, chunk.worker, values);
    return tally;
  });
  if (input.is_shared()) return own_rows_of_array(pieces, text, header, input);
  if (header.symmetry == Symmetry::general)
    return HostDense{header.rows, header.columns, pieces.concatenate(), header.is_complex};
  return mirror_triangle(pieces.concatenate(), header, threads);
}

}  // namespace

Content read_matrix_market(Input& input, NonFinite non_finite) {
  TextReader text(input);
  const MatrixMarketHeader header = read_matrix_market_header(text, input.options().allow_complex);
  if (header.is_array) return read_array(text, header, non_finite, input);
  return read_coordinates(text, header, non_finite, input);
}

}  // namespace headrace::io
