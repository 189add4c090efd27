#include "report/decodes.h"

#include <algorithm>
#include <filesystem>

#include "base/files.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

// A folder that a running recipe removes meanwhile counts as empty.
std::vector<fs::path> SortedEntries(const fs::path &folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename().native()[0] != '.') entries.push_back(entry->path());
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

fs::path DataDirOf(const fs::path &set, const std::vector<std::string> &data_folders) {
  for (const std::string &folder : data_folders) {
    if (IsDirectory(folder / set)) return folder / set;
  }
  return data_folders.front() / set;
}

}  // namespace

std::vector<DecodeFiles> FindDecodes(const std::string &experiment,
                                     const std::vector<std::string> &data_folders) {
  std::vector<DecodeFiles> decodes;
  const auto add = [&](const fs::path &path, const fs::path &subfolder) {
    if (path.extension() != ".hyp" || IsDirectory(path)) return;
    if (!subfolder.empty() && !FileExists(fs::path(path).replace_extension(".wer"))) return;
    const fs::path data = DataDirOf(path.stem(), data_folders);
    fs::path references = fs::path(path).replace_extension(".ref");
    if (!FileExists(references)) references = data / "text";
    decodes.push_back(
        {subfolder, path.stem(), path, references, data / "utt2spk", data / "utt2labeller"});
  };
  const std::vector<fs::path> entries = SortedEntries(experiment);
  for (const fs::path &path : entries) add(path, "");
  for (const fs::path &folder : entries) {
    for (const fs::path &path : SortedEntries(folder)) add(path, folder.filename());
  }
  return decodes;
}

}  // namespace jebena
