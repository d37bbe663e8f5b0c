#include "frames.hpp"

#include <charconv>

#include <fmt/format.h>
#include <png.h>

#include "headrace/error.hpp"
#include "io/output.hpp"
#include "io/output_file.hpp"

namespace headrace::cli {
namespace {

constexpr std::string_view frame_prefix = "frame-";

}  // namespace

FrameFolder::FrameFolder(const std::string& folder, int frames)
    : folder_(folder), digits_(std::max(4, static_cast<int>(std::to_string(frames).size()))) {
  if (folder.empty() || folder == "-") throw InputError("--frames takes a folder");
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error == std::errc::no_space_on_device) throw IoError(fmt::format("{}: {}", folder, error.message()));
  if (error) throw InputError(fmt::format("{}: could not make this folder: {}", folder, error.message()));
  io::OutputFile::check(path_of(1));
  for (const auto& entry : std::filesystem::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    int frame = 0;
    std::from_chars(name.data() + std::min(name.size(), frame_prefix.size()), name.data() + name.size(),
                    frame);
    // No input is a PNG file, so this keeps them all.
    if (frame >= 1 && frame <= frames && entry.path() == path_of(frame))
      io::refuse_other_kind(path_of(frame), "\x89PNG", "a picture");
  }
}

std::string FrameFolder::path_of(int frame) const {
  return folder_ / fmt::format("{}{:0{}}.png", frame_prefix, frame, digits_);
}

void FrameFolder::write(int frame, int width, int height, std::span<const std::uint8_t> pixels) const {
  io::write_file(path_of(frame), [&](const io::Write& write) { write(png_of(width, height, pixels)); });
}

std::string png_of(int width, int height, std::span<const std::uint8_t> pixels) {
  png_image image = {.version = PNG_IMAGE_VERSION,
                     .width = static_cast<png_uint_32>(width),
                     .height = static_cast<png_uint_32>(height),
                     .format = PNG_FORMAT_RGB,
                     .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
  HostArray<char> file(bytes);
  if (png_image_write_to_memory(&image, file.data(), &bytes, 0, pixels.data(), 0, nullptr) == 0)
    throw IoError(fmt::format("a picture could not be made a PNG: {}", image.message));
  return {file.data(), bytes};
}

}  // namespace headrace::cli
