#include "data/import/corpus_folder.h"

#include <algorithm>
#include <filesystem>

#include "base/file_kind.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/import/audio_paths.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// "a/b/" gives "a/".
std::string ParentOf(const std::string &folder) {
  return FolderOf(folder.substr(0, folder.size() - 1));
}

}  // namespace

std::string FolderOf(const std::string &path) { return path.substr(0, path.rfind('/') + 1); }

std::string FolderNameOf(const std::string &path) {
  return fs::path(path).parent_path().filename();
}

std::string StemOf(const std::string &path) { return fs::path(path).stem(); }

CorpusFolder::CorpusFolder(const std::string &top)
    : top_(EndsWith(top, "/") ? top : top + "/"), absolute_top_(AbsoluteFolder(top_)) {
  std::vector<std::string> files = FilesBelow(top_);
  std::sort(files.begin(), files.end());
  for (std::string &file : files)
    (HasAudioExtension(file) ? audio_ : other_files_).push_back(std::move(file));
  for (Index i = 0; i < Size(audio_); ++i) {
    places_[StemOf(audio_[i])].push_back(i);
    places_[FolderNameOf(audio_[i]) + "/" + StemOf(audio_[i])].push_back(i);
  }
}

bool CorpusFolder::HasAudioIn(const std::string &folder) const {
  const auto first = std::lower_bound(audio_.begin(), audio_.end(), folder);
  return first != audio_.end() && StartsWith(*first, folder);
}

std::vector<std::string> CorpusFolder::FindAudio(const std::string &folder,
                                                 const std::string &name) const {
  if (StartsWith(name, "./") && !StartsWith(name, "././")) return FindAudio(folder, name.substr(2));
  if (!HasAudioExtension(name)) return FindStem(folder, name);
  // The audio may have been converted since its name was written down.
  std::vector<std::string> found = FindStem(folder, name.substr(0, name.rfind('.')));
  for (const std::string &path : found) {
    if (EndsWith(path, name)) return {path};
  }
  return found.empty() ? FindStem(folder, name) : found;
}

std::vector<std::string> CorpusFolder::FindStem(const std::string &folder,
                                                const std::string &stem) const {
  std::vector<std::string> found = FindBelow(folder, stem);
  // Each folder on the way to `folder` in turn is taken for the top of the transcripts' tree.
  for (std::string tree = folder; found.empty() && !tree.empty() && !HasAudioIn(tree);
       tree = ParentOf(tree))
    found = FindBelow(ParentOf(tree), folder.substr(tree.size()) + stem);
  if (!found.empty() && FolderOf(found.front()) != FolderOf(found.back())) found.clear();
  return found;
}

std::vector<std::string> CorpusFolder::FindBelow(const std::string &folder,
                                                 const std::string &stem) const {
  const auto places = places_.find(stem.substr(ParentOf(FolderOf(stem)).size()));
  if (places == places_.end()) return {};
  const auto precedes = [&](Index place, const std::string &path) { return audio_[place] < path; };
  std::vector<std::string> exact, deeper;
  for (auto place =
           std::lower_bound(places->second.begin(), places->second.end(), folder, precedes);
       place != places->second.end() && StartsWith(audio_[*place], folder); ++place) {
    const std::string &path = audio_[*place];
    const std::string_view rest =
        std::string_view{path}.substr(folder.size(), path.rfind('.') - folder.size());
    if (rest == stem) exact.push_back(path);
    if (EndsWith(rest, "/" + stem)) deeper.push_back(path);
  }
  return exact.empty() ? deeper : exact;
}

}  // namespace jebena
