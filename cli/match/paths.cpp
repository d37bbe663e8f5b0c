#include "paths.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>
#include <fnmatch.h>
#include <unistd.h>

#include "../overwriting.hpp"
#include "io/input_file.hpp"

namespace headrace::cli {
namespace {

namespace fs = std::filesystem;

bool fits_any(const std::vector<std::string>& globs, const std::string& name) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return fnmatch(glob.c_str(), name.c_str(), 0) == 0; });
}

class PathWalk {
 public:
  explicit PathWalk(const NameFilters& names) : names_(names) {
    static_cast<void>(fstat(STDOUT_FILENO, &output_));
  }

  std::vector<TextPath> take() && { return std::move(paths_); }

  void add_file(const std::string& path, bool is_named) {
    const std::optional<struct stat> status = status_of_input(path);
    const bool is_output = status && status->st_dev == output_.st_dev && status->st_ino == output_.st_ino;
    if (is_output && !is_named) return;
    paths_.push_back({path, status ? std::optional(status->st_size) : std::nullopt,
                      is_output ? io::input_name(path) + ": it is also the output" : ""});
  }

  void add_fault(const std::string& path, std::string_view cause) {
    paths_.push_back({path, {}, fmt::format("{}: {}", path, cause)});
  }

  // `prefix` is what its files' paths start with.
  void add_directory(const std::string& path, const std::string& prefix) {
    std::vector<std::pair<std::string, bool>> entries;
    std::error_code error;
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error)) {
      std::error_code ignored;
      if (!entry->is_symlink(ignored) && (entry->is_directory(ignored) || entry->is_regular_file(ignored)))
        entries.emplace_back(entry->path().filename(), entry->is_directory(ignored));
    }
    if (error) add_fault(path, error.message());
    std::ranges::sort(entries);
    for (const auto& [name, is_directory] : entries) {
      // A bare dash would be standard input.
      const std::string own = (prefix.empty() && name == "-" ? "./" : prefix) + name;
      if (is_directory) {
        if (!fits_any(names_.excluded_directories, name)) add_directory(own, own + '/');
      } else if ((names_.included.empty() || fits_any(names_.included, name)) &&
                 !fits_any(names_.excluded, name)) {
        add_file(own, false);
      }
    }
  }

 private:
  const NameFilters& names_;
  struct stat output_{};
  std::vector<TextPath> paths_;
};

}  // namespace

TextPaths list_paths(const MatchArguments& arguments, bool is_directory_implied) {
  PathWalk walk(arguments.names);
  bool has_directory = false;
  for (const std::string& path : arguments.files) {
    std::error_code ignored;
    if (path == "-" || !fs::is_directory(path, ignored)) {
      walk.add_file(path, true);
    } else if (arguments.is_recursive) {
      has_directory = true;
      walk.add_directory(path,
                         is_directory_implied ? "" : path.substr(0, path.find_last_not_of('/') + 1) + '/');
    } else {
      walk.add_fault(path, "it is a directory; -r reads the files in it");
    }
  }
  return {std::move(walk).take(), has_directory};
}

}  // namespace headrace::cli
