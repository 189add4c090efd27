#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/index.h"

namespace jebena {

// The parts of a path: "a/b/c.wav" has the folder "a/b/", whose name is "b", and the stem "c".
std::string FolderOf(const std::string &path);
std::string FolderNameOf(const std::string &path);
std::string StemOf(const std::string &path);

// The files in and below a folder, hidden ones aside, as sorted paths from it.
class CorpusFolder {
 public:
  explicit CorpusFolder(const std::string &top);

  const std::vector<std::string> &Audio() const { return audio_; }
  const std::vector<std::string> &OtherFiles() const { return other_files_; }
  // A file's path as the user would write it, and as wav.scp has it.
  std::string Path(const std::string &relative) const { return top_ + relative; }
  std::string Absolute(const std::string &relative) const { return absolute_top_ + relative; }
  // Whether audio lies in or below `folder`.
  bool HasAudioIn(const std::string &folder) const;

  // The audio that a transcript in `folder` means by `name`, which is a path with or without its
  // extension. It lies in or below `folder`. If none does, it may lie in a parallel tree, as
  // wav/ann/1.wav does for txt/ann/1.txt. Several files differ only in their extensions. There are
  // none if the name could mean files in several folders.
  std::vector<std::string> FindAudio(const std::string &folder, const std::string &name) const;

 private:
  std::vector<std::string> FindStem(const std::string &folder, const std::string &stem) const;
  std::vector<std::string> FindBelow(const std::string &folder, const std::string &stem) const;

  std::string top_, absolute_top_;
  std::vector<std::string> audio_, other_files_;
  // Places in audio_, by "STEM" and by "FOLDER/STEM", since thousands of speakers may have a 1.wav.
  std::unordered_map<std::string, std::vector<Index>> places_;
};

}  // namespace jebena
