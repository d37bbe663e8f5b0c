// A file that appears whole or not at all: it is written without a name, and takes its place by a rename.
// Devices, pipes and open descriptors such as /dev/stdout cannot be replaced, and are written through. A
// symbolic link stays, and the file that it points to is replaced.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"

namespace headrace::io {

class OutputFile {
 public:
  // Throws where the constructor would, without opening anything: a FIFO's reader would see that.
  static void check(const std::string& path);
  // As opposed to written through.
  static bool is_replaced(const std::string& path);
  // Whether both names lead to one place, which need not exist yet.
  static bool are_same(const std::string& first, const std::string& second);

  explicit OutputFile(const std::string& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  // Of bytes that have been written. A pipe refuses.
  void overwrite_start(std::string_view bytes);

  // Without this call, an earlier file stays as it was.
  void commit();

  const std::string& name() const { return name_; }

 private:
  void open_replacement();

  std::string name_;                 // for messages
  std::filesystem::path target_;     // empty when writing through
  std::filesystem::path temporary_;  // empty while the new file has no name
  Descriptor descriptor_;
};

}  // namespace headrace::io
