// New matrices from old ones.
#include "sparse/algebra.hpp"

#include <algorithm>

#include "sparse/import.hpp"
#include "support/devices.hpp"
#include "support/matrices.hpp"

namespace headrace::testing {
namespace {

class Algebra : public OnEachDevice {
 protected:
  Device& device() const { return *device_of(context()); }

  DeviceCsr upload(const HostCsr& a) const {
    DeviceCsr csr = import_csr(device(), a.view()).csr;
    csr.own(device());
    return csr;
  }

  // Duplicates among the triplets are summed.
  void expect_matrix(const DeviceCsr& got, std::int64_t rows, std::int64_t columns,
                     std::vector<Triplet> triplets) const {
    const HostCsr expected =
        from_triplets(static_cast<int>(rows), static_cast<int>(columns), std::move(triplets));
    ASSERT_EQ(got.rows, rows);
    ASSERT_EQ(got.columns, columns);
    ASSERT_TRUE(std::ranges::equal(to_host(device(), got.offsets.data(), rows + 1), expected.row_offsets));
    ASSERT_TRUE(
        std::ranges::equal(to_host(device(), got.indices.data(), got.entries), expected.column_indices));
    const Vector values = to_host(device(), got.values.data(), got.entries);
    for (std::size_t k = 0; k < values.size(); ++k) ASSERT_NEAR(values[k], expected.values[k], 1e-11);
  }
};
RUN_ON_EACH_DEVICE(Algebra);

// With no rows, with no entries, with empty rows, and with long ones.
std::vector<HostCsr> shapes() {
  return {from_triplets(0, 5, {}), from_triplets(4, 3, {}), random_matrix(5000, 300, 6),
          random_matrix(40, 3000, 900)};
}

TEST_P(Algebra, Transpose) {
  for (const HostCsr& a : shapes()) {
    std::vector<Triplet> triplets = triplets_of(a);
    for (Triplet& entry : triplets) std::swap(entry.row, entry.column);
    expect_matrix(transpose(device(), upload(a).arrays()), a.columns, a.rows, triplets);
  }
}

TEST_P(Algebra, Submatrix) {
  for (const HostCsr& a : shapes()) {
    std::vector<Index> rows;
    std::vector<Index> columns;
    for (auto row = static_cast<Index>(a.rows - 1); row >= 0; row -= 2) rows.push_back(row);
    for (Index column = 1; column < a.columns; column += 3) columns.push_back(column);
    std::vector<Triplet> triplets;
    for (const auto [row, column, value] : triplets_of(a)) {
      const auto from_end = static_cast<int>(a.rows - 1 - row);
      if (from_end % 2 == 0 && column % 3 == 1) triplets.push_back({from_end / 2, column / 3, value});
    }
    expect_matrix(
        submatrix(device(), upload(a).arrays(), buffer_of(device(), rows), buffer_of(device(), columns)),
        std::ssize(rows), std::ssize(columns), triplets);
  }
}

TEST_P(Algebra, SumKeepsEntriesThatCancel) {
  for (const HostCsr& a : shapes()) {
    std::vector<Triplet> others;
    for (const auto [row, column, value] : triplets_of(a)) others.push_back({row, column / 2 * 2, value});
    const HostCsr b = from_triplets(static_cast<int>(a.rows), static_cast<int>(a.columns), others);
    std::vector<Triplet> triplets = triplets_of(scaled(a, 2));
    for (const Triplet& entry : triplets_of(scaled(b, -2))) triplets.push_back(entry);
    expect_matrix(add(device(), 2, upload(a).arrays(), -2, upload(b).arrays()), a.rows, a.columns, triplets);
  }
}

TEST_P(Algebra, Product) {
  for (const HostCsr& a : shapes()) {
    for (const int longest : {2, 24}) {
      const HostCsr b = random_matrix(static_cast<int>(a.columns), 700, longest);
      std::vector<Triplet> terms;
      for (const auto [row, inner, value] : triplets_of(a)) {
        for (std::int64_t k = b.row_offsets[inner]; k < b.row_offsets[inner + 1]; ++k)
          terms.push_back({row, b.column_indices[k], value * b.values[k]});
      }
      expect_matrix(multiply(device(), upload(a).arrays(), upload(b).arrays()), a.rows, b.columns, terms);
    }
  }
}

}  // namespace
}  // namespace headrace::testing
