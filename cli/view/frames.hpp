// A folder of numbered PNG files.
#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace headrace::cli {

// A file's content. `pixels` are RGB from the top row down.
std::string png_of(int width, int height, std::span<const std::uint8_t> pixels);

class FrameFolder {
 public:
  // Makes the folder where it is missing, and throws where its first frame could not be written, or a frame
  // would replace a file that is no picture.
  FrameFolder(const std::string& folder, int frames);

  // The file appears whole or not at all.
  void write(int frame, int width, int height, std::span<const std::uint8_t> pixels) const;

  // From 1.
  std::string path_of(int frame) const;

 private:
  std::filesystem::path folder_;
  int digits_;
};

}  // namespace headrace::cli
