#include "io/output_file.hpp"

#include <optional>
#include <random>

#include <fcntl.h>
#include <sys/stat.h>

namespace headrace::io {
namespace {

namespace fs = std::filesystem;

constexpr const char* own_descriptors = "/proc/self/fd";

struct Destination {
  fs::path path;                  // with symbolic links followed
  std::optional<int> descriptor;  // of this process, if the path stands for one
  bool is_replaced = false;
};

std::string output_name(const std::string& path) { return path == "-" ? "standard output" : path; }

fs::path folder_of(const fs::path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

// By hand, because /dev/stdout leads on to the file that the shell has opened, which must not be replaced.
Destination follow_links(const std::string& path) {
  constexpr int most_links = 40;
  fs::path target = path;
  std::error_code error;
  for (int links = 0; fs::is_symlink(target, error); ++links) {
    if (fs::equivalent(folder_of(target), own_descriptors, error)) {
      return {.descriptor = std::stoi(target.filename().string())};
    }
    if (links == most_links) throw_system_error(path, "write", ELOOP);
    target = folder_of(target) / fs::read_symlink(target, error);
  }
  return {.path = target};
}

Destination find_destination(const std::string& path) {
  if (path.empty()) throw InputError("the name of the output file is empty");
  if (path == "-") return {.descriptor = STDOUT_FILENO};
  Destination destination = follow_links(path);
  if (destination.descriptor) return destination;

  struct stat status{};
  const bool exists = stat(destination.path.c_str(), &status) == 0;
  if (!exists && errno != ENOENT) throw_system_error(path, "write");
  if (exists && S_ISDIR(status.st_mode)) throw_system_error(path, "write", EISDIR);
  if (exists && access(destination.path.c_str(), W_OK) != 0) throw_system_error(path, "write");
  destination.is_replaced = !exists || S_ISREG(status.st_mode);
  const fs::path folder = folder_of(destination.path);
  if (destination.is_replaced && access(folder.c_str(), W_OK | X_OK) != 0) {
    const int code = errno;
    throw_system_error(path, fmt::format("write in the folder {}", folder.string()), code);
  }
  return destination;
}

fs::path temporary_beside(const fs::path& target) {
  std::random_device random;
  return folder_of(target) / fmt::format(".headrace-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

void OutputFile::check(const std::string& path) { find_destination(path); }

bool OutputFile::is_replaced(const std::string& path) { return find_destination(path).is_replaced; }

bool OutputFile::are_same(const std::string& first, const std::string& second) {
  const auto place_of = [](const std::string& path) {
    const Destination destination = find_destination(path);
    return destination.descriptor ? fs::path(std::to_string(*destination.descriptor))
                                  : fs::weakly_canonical(fs::absolute(destination.path));
  };
  return place_of(first) == place_of(second);
}

OutputFile::OutputFile(const std::string& path) : name_(output_name(path)) {
  const Destination destination = find_destination(path);
  if (destination.descriptor) {
    descriptor_ = Descriptor(fcntl(*destination.descriptor, F_DUPFD_CLOEXEC, 0));
  } else if (destination.is_replaced) {
    target_ = destination.path;
    open_replacement();
  } else {
    descriptor_ = Descriptor(open(destination.path.c_str(), O_WRONLY | O_CLOEXEC));
  }
  if (!descriptor_.is_open()) throw_system_error(name_, "write");
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::open_replacement() {
  constexpr mode_t anyone = 0666;
  // A file with no name leaves nothing behind even if the process is killed. NFS, for one, has none.
  if (access(own_descriptors, X_OK) == 0) {
    descriptor_ = Descriptor(open(folder_of(target_).c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, anyone));
  }
  if (!descriptor_.is_open()) {
    temporary_ = temporary_beside(target_);
    descriptor_ = Descriptor(open(temporary_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, anyone));
  }
  if (struct stat earlier{}; descriptor_.is_open() && stat(target_.c_str(), &earlier) == 0) {
    fchmod(descriptor_.number(), earlier.st_mode & ACCESSPERMS);
  }
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = TEMP_FAILURE_RETRY(::write(descriptor_.number(), bytes.data(), bytes.size()));
    if (count < 0) throw_system_error(name_, "write");
    bytes.remove_prefix(count);
  }
}

void OutputFile::overwrite_start(std::string_view bytes) {
  if (TEMP_FAILURE_RETRY(pwrite(descriptor_.number(), bytes.data(), bytes.size(), 0)) != std::ssize(bytes))
    throw_system_error(name_, "write");
}

void OutputFile::commit() {
  if (target_.empty()) return;
  // Some file systems report a full disk only now. It also keeps a crash from leaving an empty file.
  if (fdatasync(descriptor_.number()) != 0 && errno != EINVAL) throw_system_error(name_, "write");
  if (temporary_.empty()) {
    // A link cannot replace a file, so it takes a passing name first.
    temporary_ = temporary_beside(target_);
    const std::string self = fmt::format("{}/{}", own_descriptors, descriptor_.number());
    if (linkat(AT_FDCWD, self.c_str(), AT_FDCWD, temporary_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw_system_error(name_, "write");
    }
  }
  if (rename(temporary_.c_str(), target_.c_str()) != 0) throw_system_error(name_, "write");
  temporary_.clear();
}

}  // namespace headrace::io
