#include "job.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "base/stopwatch.hpp"
#include "console.hpp"

namespace headrace::cli {

Job::Job(const CommonArguments& common, std::initializer_list<std::optional<std::string>> inputs)
    : common_(common) {
  if (std::ranges::count(inputs, std::optional<std::string>("-")) > 1) {
    throw InputError("only one input can be -, standard input");
  }
  if (common.device != "auto") context(0);
}

void Job::check_output(const std::string& path,
                       std::initializer_list<std::optional<std::string>> kept) const {
  if (path == "-") {
    if (common_.json) throw InputError("--json takes standard output, so give -o a file");
    return;
  }
  for (const auto& input : kept) {
    std::error_code absent;
    if (input && std::filesystem::equivalent(*input, path, absent)) {
      throw InputError(fmt::format("the output {} would overwrite the input {}", path, *input));
    }
  }
  check_output_path(path);
}

HostCsr Job::read_matrix(const std::string& source) {
  Stopwatch stopwatch;
  ProgressBar bar("reading", common_.quiet);
  const auto spec = parse_gallery_spec(source);
  HostCsr matrix =
      spec ? gallery_matrix(spec->name, spec->side, common_.threads)
           : headrace::read_matrix(source, {common_.threads, [&](double done) { bar.update(done); }});
  read_seconds_ += stopwatch.lap();
  return matrix;
}

HostDense Job::read_table(const std::string& path) {
  Stopwatch stopwatch;
  ProgressBar bar("reading", common_.quiet);
  HostDense table = headrace::read_vectors(path, {common_.threads, [&](double done) { bar.update(done); }});
  read_seconds_ += stopwatch.lap();
  return table;
}

HostDense Job::read_vectors(const std::string& path, std::string_view name, std::int64_t length,
                            std::string_view dimension) {
  HostDense vectors = read_table(path);
  // One row of the right length can only be one vector.
  if (vectors.rows == 1 && vectors.columns == length) std::swap(vectors.rows, vectors.columns);
  if (vectors.rows != length) {
    throw InputError(fmt::format("{}: {} has the wrong length: {} rows, but the matrix has {} {}{}",
                                 name_of(path), name, vectors.rows, length, dimension,
                                 vectors.columns == length ? "; each vector must be a column" : ""));
  }
  if (vectors.columns == 0 && length > 0)
    throw InputError(fmt::format("{}: {} has no columns", name_of(path), name));
  vectors.columns = std::max<std::int64_t>(vectors.columns, 1);
  return vectors;
}

void Job::write_vectors(const std::string& path, const HostDense& vectors) const {
  headrace::write_vectors(path, vectors, {.threads = common_.threads});
}

const Context& Job::context(double expected_traffic) {
  if (context_) return *context_;
  return context_.emplace(ContextOptions{
      .device = common_.device, .threads = common_.threads, .expected_traffic = expected_traffic});
}

std::string name_of(const std::string& path) { return path == "-" ? "standard input" : path; }

std::string describe_device(const Context& context) {
  return fmt::format("{} ({})", context.device_id(), context.device_name());
}

std::string describe_layout(const Matrix& matrix) {
  return fmt::format("{} ({})", to_string(matrix.layout()), matrix.layout_detail());
}

}  // namespace headrace::cli
