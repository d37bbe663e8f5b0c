// Several readers of one file, each on a thread, against read_matrix.
#include "io/shared_read.hpp"

#include <algorithm>
#include <atomic>
#include <barrier>
#include <random>
#include <thread>

#include <sys/stat.h>

#include "io/fixtures.hpp"
#include "io/limits.hpp"
#include "io/numpy_files.hpp"
#include "support/test_data.hpp"

namespace headrace::testing {
namespace {

using ::testing::HasSubstr;

struct AnotherReaderFailed {};

// A reader for each path. Throws what the lowest failing one threw.
std::vector<HostCsr> read_parts(const std::vector<std::string>& paths, int block = 0,
                                Triangle triangle = {}) {
  const int count = static_cast<int>(paths.size());
  std::vector<HostCsr> parts(count);
  std::vector<std::exception_ptr> failures(count);
  std::vector<std::vector<HostArray<char>>> posted(count);
  std::atomic<bool> has_failed = false;
  bool must_stop = false;
  std::barrier meeting(count, [&]() noexcept { must_stop = has_failed; });
  const auto read = [&](int rank) {
    const auto exchange = [&](std::vector<HostArray<char>> parcels) {
      posted[rank] = std::move(parcels);
      meeting.arrive_and_wait();
      if (must_stop) throw AnotherReaderFailed();
      std::vector<HostArray<char>> received(count);
      for (int sender = 0; sender < count; ++sender) received[sender] = std::move(posted[sender].at(rank));
      meeting.arrive_and_wait();
      return received;
    };
    try {
      parts[rank] = read_matrix_part(paths[rank], {rank, count, exchange}, block,
                                     {.threads = 1 + rank % 2, .triangle = triangle, .allow_complex = true});
    } catch (const AnotherReaderFailed&) {
      EXPECT_TRUE(has_failed);
    } catch (...) {
      failures[rank] = std::current_exception();
      has_failed = true;
    }
    meeting.arrive_and_drop();
  };
  std::vector<std::thread> threads(count);
  for (int rank = 0; rank < count; ++rank) threads[rank] = std::thread(read, rank);
  for (std::thread& thread : threads) thread.join();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return parts;
}

HostCsr concatenate(const std::vector<HostCsr>& parts) {
  HostCsr whole{.columns = parts[0].columns, .is_complex = parts[0].is_complex};
  for (const HostCsr& part : parts) {
    EXPECT_EQ(part.columns, whole.columns);
    EXPECT_EQ(part.is_complex, whole.is_complex);
    for (std::int64_t row = 1; row <= part.rows; ++row)
      whole.row_offsets.push_back(whole.nonzeros() + part.row_offsets[row]);
    whole.rows += part.rows;
    whole.column_indices.insert(whole.column_indices.end(), part.column_indices.begin(),
                                part.column_indices.end());
    whole.values.insert(whole.values.end(), part.values.begin(), part.values.end());
  }
  return whole;
}

// Expects read_matrix's matrix or message from any count of readers. Returns the message, or "read".
std::string compare_readers(const std::string& path, const std::vector<int>& counts = {1, 2, 3, 4, 8},
                            Triangle triangle = {}) {
  const auto attempt = [](const auto& read) -> std::pair<HostCsr, std::string> {
    try {
      return {read(), "read"};
    } catch (const InputError& error) {
      return {{}, error.what()};
    }
  };
  const auto [whole, message] =
      attempt([&] { return read_matrix(path, {.triangle = triangle, .allow_complex = true}); });
  for (const int count : counts) {
    const auto [joined, shared_message] =
        attempt([&] { return concatenate(read_parts(std::vector(count, path), 0, triangle)); });
    EXPECT_EQ(shared_message, message) << count << " readers";
    EXPECT_TRUE(same_bits(joined, whole)) << count << " readers of " << path;
  }
  return message;
}

class SharedRead : public FileTest {
 protected:
  std::string compare(std::string_view bytes) const { return compare_readers(file(bytes)); }

  // A fifth are zero, and the sum of the others depends on their order.
  std::vector<double> values(int count) {
    std::vector<double> all(count);
    for (double& value : all) value = random_() % 5 == 0 ? 0 : std::normal_distribution<double>()(random_);
    return all;
  }

  std::vector<std::int32_t> indices(int count, int limit) {
    std::vector<std::int32_t> all(count);
    for (std::int32_t& index : all) index = static_cast<std::int32_t>(random_() % limit);
    return all;
  }

  std::vector<std::int32_t> offsets(int lines, int entries) {
    std::vector<std::int32_t> all = indices(lines + 1, entries);
    std::ranges::sort(all);
    all.front() = 0;
    return all;
  }

  // Below the diagonal of 200 rows, in random order and with many duplicates.
  std::string entry_lines(int count, bool is_complex = false) {
    std::string text;
    for (const double value : values(count)) {
      const auto row = 2 + random_() % 199;
      text += fmt::format("{} {} {}", row, 1 + random_() % (row - 1), value);
      text += is_complex ? fmt::format(" {}\n", values(1)[0]) : "\n";
    }
    return text;
  }

 private:
  std::seed_seq seed_{11};
  std::mt19937 random_{seed_};
};

std::string coordinates(std::string_view symmetry, int size, int entries, const std::string& lines) {
  return fmt::format("%%MatrixMarket matrix coordinate real {0}\n% note\n{1} {1} {2}\n{3}", symmetry, size,
                     entries, lines);
}

TEST_F(SharedRead, SumsCoordinatesInTheOrderOfTheFile) {
  const std::string lines = entry_lines(60'000);
  for (const char* symmetry : {"general", "symmetric", "skew-symmetric"}) {
    EXPECT_EQ(compare(coordinates(symmetry, 200, 60'000, lines)), "read");
  }
  std::string text = coordinates("symmetric", 200, 60'000, lines);
  for (const char* method : {"gzip", "zstd"}) EXPECT_EQ(compare(compress(text, method)), "read");
  std::ranges::replace(text, '\n', '\r');
  text.pop_back();
  EXPECT_EQ(compare(text), "read");
}

TEST_F(SharedRead, SettlesOneTriangleTogether) {
  const std::string lower = coordinates("general", 200, 30'000, entry_lines(30'000));
  EXPECT_EQ(compare_readers(file(lower), {2, 3, 8}, Triangle::mirror), "read");
  EXPECT_THAT(compare_readers(file(lower), {2, 3, 8}, Triangle::refuse),
              HasSubstr("only its lower triangle"));
  // Each reader's own rows are on one side.
  EXPECT_EQ(compare_readers(file("4 1\n2 3\n"), {2, 3}, Triangle::refuse), "read");
}

TEST_F(SharedRead, ReadsTablesAlike) {
  const std::string lines = entry_lines(30'000);
  std::string abaqus = "1,1, 1,1, 1\n";
  std::string dense = "0";
  for (int column = 1; column < 170; ++column) dense += fmt::format(",{}", column);
  int count = 0;
  for (const double value : values(170 * 170)) {
    abaqus += fmt::format("{},{}, {},1, {}\n", 400 + count % 301, 1 + count % 3, count % 97, value);
    dense += fmt::format("{}{}", count++ % 170 == 0 ? '\n' : ',', value);
  }
  for (const std::string& text :
       {lines, "200 200 30000\n" + lines, lines + "0 0 1\n", compress(lines, "gzip"), abaqus,
        abaqus + "0,1, 400,1, 5\n400,1, 0,1, 6\n", dense})
    EXPECT_EQ(compare(text), "read") << text.substr(0, 40);
  EXPECT_THAT(compare(lines + "1 1.5 1\n"), HasSubstr("entry 30001"));
}

TEST_F(SharedRead, PlacesTheValuesOfAnArray) {
  const std::map<std::string, int> counts = {
      {"general\n300 170", 51'000}, {"symmetric\n300 300", 45'150}, {"skew-symmetric\n300 300", 44'850}};
  for (const auto& [header, count] : counts) {
    std::string text = "%%MatrixMarket matrix array real " + header;
    for (const double value : values(count))
      text += fmt::format("\n{}{}", value, value > 2 ? "\n% note" : "");
    EXPECT_EQ(compare(text), "read");
    EXPECT_EQ(compare(compress(text, "zstd")), "read");
  }
}

TEST_F(SharedRead, LeavesPartsEmptyWhereRowsAreFew) {
  EXPECT_EQ(compare(coordinates("general", 3, 2, "1 1 1\n3 2 5\n")), "read");
  EXPECT_EQ(compare(coordinates("general", 5, 0, "")), "read");
  EXPECT_EQ(compare(coordinates("general", 0, 0, "")), "read");
  EXPECT_EQ(compare(npy("<f8", "3, 0", "")), "read");
}

TEST_F(SharedRead, NamesTheSameLineAndCause) {
  const std::string lines = entry_lines(20'000);
  const std::map<std::string, std::string> texts = {
      {"line 3: the file has more entries", coordinates("general", 200, 39'999, lines + lines)},
      {"it ends after 40000", coordinates("general", 200, 40'001, lines + lines)},
      {"line 20004: the row index 201",
       coordinates("general", 200, 40'002, lines + "201 1 1\n" + lines + "1 1 x\n")},
      {"both (201, 202) and (202, 201)",
       coordinates("symmetric", 203, 20'004, "202 201 1\n203 202 1\n" + lines + "201 202 1\n202 203 1\n")},
      {"a line is longer",
       coordinates("general", 200, 20'001, lines + std::string(io::max_line_bytes + 500'000, '1'))},
      {"only 0 entries", coordinates("general", 2'000'000'000, 0, "")},
  };
  for (const auto& [cause, text] : texts) {
    EXPECT_THAT(compare(text), HasSubstr(cause));
    EXPECT_THAT(compare(compress(text, "zstd")), HasSubstr(cause));
  }
  EXPECT_THAT(compare_readers(path("missing")), HasSubstr("cannot open"));
}

TEST_F(SharedRead, BlamesDamageRatherThanWhatItDecodesTo) {
  const std::string lines = entry_lines(12'000);
  std::string bytes =
      compress(coordinates("general", 200, 72'001, lines + "x\n" + entry_lines(60'000)), "gzip");
  bytes[bytes.size() - 6] ^= 1;  // in the checksum
  const std::string name = file(bytes);
  for (const int count : {2, 3, 8})
    EXPECT_THAT([&] { read_parts(std::vector(count, name)); }, fails_with("damaged"));
}

TEST_F(SharedRead, ReadsNpyInEitherOrder) {
  for (const bool is_fortran : {false, true}) {
    const std::string bytes = npy("<f8", "31, 17", bytes_of(values(31 * 17)), is_fortran);
    EXPECT_EQ(compare(bytes), "read");
    EXPECT_EQ(compare(compress(bytes, "xz")), "read");
    EXPECT_THAT(compare(compress(bytes.substr(0, 3000), "bzip2")), HasSubstr("cut short"));
  }
  EXPECT_EQ(compare(ints(indices(50, 4))), "read");
}

TEST_F(SharedRead, ReadsEveryKindOfNpz) {
  constexpr int rows = 60, columns = 45, count = 5000;
  const auto check = [&](const char* format, Members members, const char* outcome = "read") {
    SCOPED_TRACE(format);
    members.insert({{"format.npy", npy("|S3", "", format)},
                    {"shape.npy", longs({rows, columns})},
                    {"data.npy", reals(values(count))}});
    for (const std::string& bytes :
         {savez(members), zip(members, "compression=deflate"), compress(savez(members), "gzip")}) {
      EXPECT_THAT(compare(bytes), ::testing::EndsWith(outcome));
    }
  };
  check("csr", {{"indptr.npy", ints(offsets(rows, count))}, {"indices.npy", ints(indices(count, columns))}});
  check("csc",
        {{"indptr.npy", ints(offsets(columns, count / 2))}, {"indices.npy", ints(indices(count, rows))}});
  check("coo", {{"row.npy", ints(indices(count, rows))}, {"col.npy", ints(indices(count, columns))}});
  for (const bool is_fortran : {false, true}) {
    check("bsr", {{"indptr.npy", ints(offsets(rows / 2, 501))},
                  {"indices.npy", ints(indices(501, columns / 3))},
                  {"data.npy", npy("<f8", "501, 2, 3", bytes_of(values(501 * 6)), is_fortran)}});
    check("dia", {{"offsets.npy", ints({-20, 0, 3, 0, 0})},
                  {"data.npy", npy("<f8", "5, 47", bytes_of(values(5 * 47)), is_fortran)}});
  }

  std::vector<std::int32_t> flawed = indices(count, columns);
  flawed[3000] = 77;
  flawed[4900] = 88;
  check("coo", {{"row.npy", ints(indices(count, rows))}, {"col.npy", ints(flawed)}},
        "77 is out of range: 0 to 44");
  check("csr",
        {{"indptr.npy", ints(offsets(rows, count))}, {"indices.npy", ints(indices(count - 1, columns))}},
        "has length 4999, but data.npy 5000");
}

TEST_F(SharedRead, ReadsHarwellBoeing) {
  constexpr int size = 90, count = 40'000;
  std::vector<std::int32_t> pointers = offsets(size, count);
  pointers.back() = count;
  std::string data;
  for (const std::int32_t pointer : pointers) data += fmt::format("{:6}\n", pointer + 1);
  for (int column = 0; column < size; ++column) {
    for (const std::int32_t below : indices(pointers[column + 1] - pointers[column], size - column))
      data += fmt::format("{:6}\n", column + below + 1);
  }
  const auto header = [&](const char* type) {
    return fmt::format("title\n1 1 1 1\n{0} {1} {1} {2} 0\n(1I6) (1I6) (1E25.16)\n", type, size, count);
  };
  EXPECT_EQ(compare(header("psa") + data), "read");
  for (const double value : values(count)) data += fmt::format("{:25.16E}\n", value);
  EXPECT_EQ(compare(header("rua") + data), "read");
  EXPECT_EQ(compare(compress(header("rsa") + data, "zstd")), "read");
  EXPECT_THAT(compare(header("rza") + data), HasSubstr("zero diagonal"));
  EXPECT_THAT(compare(header("rua") + data.substr(0, data.size() - 26)), HasSubstr("ends after 39999"));
}

TEST_F(SharedRead, ReadsPetsc) {
  constexpr int rows = 400, columns = 30, length = 100;
  std::vector<std::int64_t> integers = {petsc_matrix, rows, columns, rows * length};
  integers.insert(integers.end(), rows, length);
  std::ranges::copy(indices(rows * length, columns), std::back_inserter(integers));
  for (const int width : {4, 8}) {
    const std::string bytes = petsc(width, integers, values(rows * length));
    EXPECT_EQ(compare(bytes + petsc(width, {petsc_vector, 1}, {2})), "read");
    EXPECT_EQ(compare(compress(bytes, "gzip")), "read");
    EXPECT_THAT(compare(bytes.substr(0, bytes.size() - 9)), HasSubstr("cut short"));
    EXPECT_EQ(compare(petsc(width, {petsc_matrix, 31, 17, -1}, values(31 * 17))), "read");
  }
}

TEST_F(SharedRead, KeepsThePartsOfComplexTextTogether) {
  const std::string banner = "%%MatrixMarket matrix ";
  const std::string body = "\n200 200 12000\n" + entry_lines(12'000, true);
  EXPECT_EQ(compare(banner + "coordinate complex hermitian" + body), "read");
  EXPECT_EQ(compare_readers(file(compress(banner + "coordinate complex general" + body, "zstd")), {3},
                            Triangle::hermitian),
            "read");

  std::string array = "\n200 200";
  for (const double value : values(19'900)) array += fmt::format("\n{} {}", value, values(1)[0]);
  EXPECT_EQ(compare(banner + "array complex skew-symmetric" + array), "read");
  EXPECT_THAT(compare(banner + "array complex hermitian\n2 2\n1 0\n2 3\n4 5\n"),
              HasSubstr("(2, 2) has the imaginary part 5"));

  std::string boeing = "title\n1 1 1 1\ncua 9 1 101 0\n(2I6) (1I6) (1E25.16)\n1 102\n";
  for (const std::int32_t row : indices(101, 9)) boeing += fmt::format("{}\n", row + 1);
  for (const double value : values(202)) boeing += fmt::format("{:25.16E}\n", value);
  EXPECT_EQ(compare(boeing), "read");
}

TEST_F(SharedRead, KeepsThePartsOfComplexArraysTogether) {
  for (const bool is_fortran : {false, true}) {
    EXPECT_EQ(compare(npy("<c16", "31, 17", bytes_of(values(2 * 31 * 17)), is_fortran)), "read");
    EXPECT_EQ(
        compare(savez({{"format.npy", npy("|S3", "", "bsr")},
                       {"shape.npy", longs({60, 45})},
                       {"indptr.npy", ints(offsets(30, 101))},
                       {"indices.npy", ints(indices(101, 15))},
                       {"data.npy", npy("<c16", "101, 2, 3", bytes_of(values(2 * 101 * 6)), is_fortran)}})),
        "read");
  }
  std::vector<std::int64_t> integers = {petsc_matrix, 7, 30, 77};
  integers.insert(integers.end(), 7, 11);
  std::ranges::copy(indices(77, 30), std::back_inserter(integers));
  EXPECT_EQ(compare(petsc(4, {petsc_vector, 1}, {1, 0}) + petsc(4, integers, values(2 * 77))), "read");
  EXPECT_EQ(compare(compress(petsc(8, {petsc_matrix, 31, 17, -1}, values(2 * 31 * 17)), "gzip")), "read");
  EXPECT_EQ(compare(petsc(4, {petsc_matrix, 1, 3, -1}, {1, 0, 2, 0, 0, 3})), "read");
}

TEST_F(SharedRead, ReadsTheCollectionsArchives) {
  const std::string lines = entry_lines(40'000);
  const std::string bytes =
      tar({{"m/m_b.mtx", "b"}, {"m/m.mtx", coordinates("symmetric", 200, 40'000, lines)}});
  EXPECT_EQ(compare(bytes), "read");
  EXPECT_EQ(compare(compress(bytes, "gzip")), "read");
  EXPECT_THAT(compare(tar({{"m/m.mtx", coordinates("general", 200, 40'001, lines + "x\n")}})),
              HasSubstr("member 'm/m.mtx', line 40004"));
}

TEST_F(SharedRead, BalancesEntriesThatCrowdIntoFewRows) {
  // They lie unevenly in a few bins of the first histogram, which is then too coarse.
  constexpr int size = 2'400'000, count = 600'000, block = 3;
  std::vector<std::int32_t> rows(count), columns(count);
  for (int i = 0; i < count; ++i) {
    rows[i] = size / 2 + 300 + i % 900;
    columns[i] = i;
  }
  const std::string name = file(savez({{"format.npy", npy("|S3", "", "coo")},
                                       {"shape.npy", longs({size, size})},
                                       {"row.npy", ints(rows)},
                                       {"col.npy", ints(columns)},
                                       {"data.npy", reals(std::vector(count, 1.0))}}));
  for (const int readers : {2, 3, 4, 8}) {
    const double share = static_cast<double>(size + count) / readers;
    for (const HostCsr& part : read_parts(std::vector(readers, name), block)) {
      EXPECT_NEAR(part.rows + part.nonzeros(), share, share / 100) << readers;
      EXPECT_EQ(part.rows % block, 0);
    }
  }
}

TEST_F(SharedRead, RefusesWhatNotEveryReaderCanOpen) {
  ASSERT_EQ(mkfifo(path("fifo").c_str(), 0600), 0);
  for (const std::string& name : {std::string("-"), path("fifo")}) {
    EXPECT_THAT([&] { read_parts({name, name}); }, fails_with("give a regular file"));
  }
}

TEST_F(SharedRead, RefusesCopiesThatDiffer) {
  std::filesystem::rename(file(coordinates("general", 3, 1, "1 1 1\n")), path("first"));
  for (const std::string& other :
       {coordinates("general", 3, 1, "1 1 1.5\n"), coordinates("general", 4, 1, "1 1 1\n")}) {
    EXPECT_THAT([&] { read_parts({path("first"), file(other)}); },
                fails_with("ranks 0 and 1 see different files"));
  }
}

TEST_F(SharedRead, AgreesOnThePublicFiles) {
  SKIP_WITHOUT_TEST_DATA();
  const auto formats = test_data() / "matrix-market", matrices = test_data() / "matrices";
  for (const ManifestRow& row : read_manifest(formats)) compare_readers(formats / row.at("file"));
  for (const ManifestRow& row : read_manifest(matrices)) compare_readers(matrices / row.at("file"), {3});
}

}  // namespace
}  // namespace headrace::testing
