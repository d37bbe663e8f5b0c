#include "io/output.hpp"

#include <algorithm>
#include <filesystem>
#include <new>
#include <vector>

#include "base/tasks.hpp"
#include "io/compressor.hpp"
#include "io/numbers.hpp"
#include "io/output_file.hpp"
#include "io/streamed_input.hpp"

namespace headrace::io {
namespace {

// Any other extension, such as .out or .step3, is the user's own.
constexpr std::string_view extensions_of_formats =
    // Matrices and arrays.
    ".mtx .mm .npy .npz .petsc .rb .hb .rua .rsa .rra .rza .pua .psa .cua .csa .mat .h5 .hdf .hdf4 .hdf5 "
    ".he5 .nc .nc4 .cdf "
    ".netcdf .zarr .fits .bin .raw .pkl .pickle .joblib .pt .pth .safetensors .onnx .jld .jld2 .rds .rda "
    ".rdata .sav .dta "
    // Tables and documents.
    ".csv .tsv .xls .xlsx .xlsm .xlsb .ods .numbers .parquet .pq .feather .arrow .ipc .orc .avro .db .sqlite "
    ".sqlite3 .json "
    ".jsonl .ndjson .msgpack .cbor .bson .yaml .yml .toml .xml .htm .html .xhtml .ipynb .pdf .doc .docx .odt "
    ".rtf .ppt .pptx "
    // Meshes and fields.
    ".vtk .vtu .vtp .vts .vtr .vti .vtm .vtkhdf .pvtu .pvd .xdmf .xmf .msh .pos .mesh .meshb .med .exo .ex2 "
    ".cgns .unv .inp .odb "
    ".op2 .op4 .bdf .nas .frd .plt .szplt .tec .case .foam .silo .bp .stl .ply .obj .off .gltf .glb .nii "
    ".nrrd .mha "
    // Pictures.
    ".png .jpg .jpeg .gif .bmp .tif .tiff .webp .svg .eps .ps .mp4 .avi "
    // Archives, and compression that is not written or is asked for twice.
    ".zip .tar .tgz .tbz .tbz2 .txz .tzst .7z .rar .z .lz .lz4 .lzma .lzo .br .zstd .gzip .bzip2 .gz .xz "
    ".bz2 .zst "
    // Headrace's own.
    ".hrdb ";

}  // namespace

std::string format_extension(const std::string& path) {
  const std::filesystem::path name = lower_case(path);
  return (Compressor::knows(name.extension().native()) ? name.stem() : name).extension();
}

void refuse_other_format(const std::string& path, std::initializer_list<std::string_view> own,
                         std::string_view what, std::string_view advice) {
  const std::string extension = format_extension(path);
  if (extension.empty() || extensions_of_formats.find(extension + ' ') == std::string_view::npos ||
      std::ranges::find(own, extension) != own.end())
    return;
  throw InputError(
      fmt::format("{}: Headrace does not write {} as {}; it writes {}", path, what, extension, advice));
}

void refuse_other_kind(const std::string& path, std::string_view magic, std::string_view kind) {
  std::error_code absent;
  if (!OutputFile::is_replaced(path) || std::filesystem::file_size(path, absent) == 0 || absent) return;
  if (StreamedInput(path, true).read(magic.size()) != magic)
    throw InputError(fmt::format(
        "{}: this file is not {}, and would be lost; give another name, or remove it", path, kind));
}

void write_file(const std::string& path, const std::function<void(const Write&)>& produce) try {
  const std::string extension = std::filesystem::path(lower_case(path)).extension();
  OutputFile file(path);
  if (Compressor::knows(extension)) {
    Compressor compressor(file, extension);
    produce([&](std::string_view bytes) { compressor.write(bytes); });
    compressor.finish();
  } else {
    produce([&](std::string_view bytes) { file.write(bytes); });
  }
  file.commit();
} catch (const std::bad_alloc&) {
  throw OutOfMemory(fmt::format("{}: out of host memory", path));
}

// In rounds, so that only a few megabytes of text exist at a time.
void write_text(std::int64_t count, int threads, const Write& write,
                const std::function<void(std::int64_t, std::int64_t, HostArray<char>&)>& format) {
  const Blocks blocks{.size = count, .length = 1 << 14};
  std::vector<HostArray<char>> texts(4 * threads);
  for (std::int64_t first = 0; first < blocks.count(); first += std::ssize(texts)) {
    const std::int64_t round = std::min(std::ssize(texts), blocks.count() - first);
    run_tasks(round, threads, [&](std::int64_t i, int /*worker*/) {
      format(blocks.begin(first + i), blocks.end(first + i), texts[i]);
    });
    for (std::int64_t i = 0; i < round; ++i) write({texts[i].data(), texts[i].size()});
  }
}

}  // namespace headrace::io
