#include "files.hpp"

#include <limits>

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "callbacks.hpp"
#include "choices.hpp"
#include "headrace/gallery.hpp"
#include "headrace/io.hpp"
#include "host_arrays.hpp"
#include "io/output.hpp"
#include "io/streamed_input.hpp"

namespace headrace::python {
namespace {

nb::tuple read_csr(const nb::bytes& path, const std::string& format, std::string_view triangle, int threads) {
  Watch watch{nb::none()};
  const ReadOptions options = {.threads = threads,
                               .progress =
                                   [&](double) {
                                     if (!watch({})) watch.rethrow();
                                   },
                               .triangle = parse("triangle", triangle, up_to(Triangle::hermitian)),
                               .format = format,
                               .allow_complex = true};
  const std::string source = string_of(path);
  HostCsr a = unlocked([&] {
    const std::optional<GallerySpec> spec = parse_gallery_spec(source);
    return spec ? gallery_matrix(spec->name, spec->side, threads) : read_matrix(source, options);
  });
  return nb::make_tuple(a.rows, a.columns, numpy_of(std::move(a.row_offsets)),
                        numpy_of(std::move(a.column_indices)), numpy_of(std::move(a.values)), a.is_complex);
}

nb::bytes read_bytes(const nb::bytes& path) {
  const std::string name = string_of(path);
  const std::string content =
      unlocked([&] { return io::StreamedInput(name).read_all(std::numeric_limits<std::int64_t>::max()); });
  return nb::bytes(content.data(), content.size());
}

void write_bytes(const nb::bytes& path, const nb::bytes& content) {
  const std::string name = string_of(path);
  const std::string_view bytes(content.c_str(), content.size());
  unlocked([&] { io::write_file(name, [&](const io::Write& write) { write(bytes); }); });
}

}  // namespace

void bind_files(nb::module_& module) {
  module.def("read_csr", &read_csr);
  module.def("read_bytes", &read_bytes);
  module.def("write_bytes", &write_bytes);
}

}  // namespace headrace::python
