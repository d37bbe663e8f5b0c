#include "io/collection_archive.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <utility>

#include "io/archive_source.hpp"
#include "io/numbers.hpp"

namespace headrace::io {
namespace {

// What follows NAME in a member's name.
std::string_view suffix_for(Wanted wanted) {
  if (wanted == Wanted::matrix) return "";
  if (wanted == Wanted::guess) return "_guess";
  return wanted == Wanted::coordinates ? "_coord" : "_b";
}

// The folder gives NAME. Someone who packs the files again may leave it out or rename it.
std::string suffix_of(const std::filesystem::path& member) {
  const std::string stem = member.stem(), folder = member.parent_path().filename();
  if (stem == folder || (!folder.empty() && stem.starts_with(folder + '_')))
    return stem.substr(folder.size());
  for (const char* suffix : {"_b", "_x", "_guess", "_coord"}) {
    if (stem.ends_with(suffix)) return suffix;
  }
  return "";
}

bool holds_numbers(const std::filesystem::path& member) {
  constexpr std::array extensions = {".mtx", ".rb",  ".hb",  ".rua", ".rsa", ".rra", ".rza",
                                     ".pua", ".psa", ".cua", ".csa", ".cha", ".cra", ".cza"};
  // macOS packs a file's attributes as ._NAME.
  return std::ranges::find(extensions, lower_case(member.extension().native())) != extensions.end() &&
         !member.filename().native().starts_with("._");
}

}  // namespace

bool is_tar(std::string_view start) {
  constexpr std::size_t magic_offset = 257;
  return start.size() > magic_offset && start.substr(magic_offset).starts_with("ustar") &&
         start.find('\0') != std::string_view::npos;
}

Content read_collection_archive(Input& input, Wanted wanted, const std::function<Content()>& read) {
  ArchiveSource archive(input.content(), ArchiveKind::tar);
  std::optional<Content> content;
  std::string chosen;
  std::string others;
  while (const auto name = archive.next_member()) {
    input.report_progress();
    if (name->ends_with('/')) continue;
    if (!holds_numbers(*name) || suffix_of(*name) != suffix_for(wanted)) {
      constexpr std::size_t longest_list = 200;
      if (others.size() < longest_list) others += (others.empty() ? "; it has " : ", ") + excerpt(*name);
      continue;
    }
    if (content) {
      refuse("both {} and {} could be the {}; unpack the archive, and give one of them", chosen,
             excerpt(*name), name_of(wanted));
    }
    chosen = excerpt(*name);
    try {
      const Input::Member member(input, archive);
      content = read();
    } catch (FormatError& error) {
      error.member = chosen;
      throw;
    }
  }
  input.finish();
  if (!content) {
    refuse("the archive has no {0}, which would be NAME/NAME{1}.mtx or NAME/NAME{1}.rb{2}", name_of(wanted),
           suffix_for(wanted), others);
  }
  return std::move(*content);
}

}  // namespace headrace::io
