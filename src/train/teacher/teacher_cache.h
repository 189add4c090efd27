#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/matrix.h"
#include "data/dir/data_dir.h"

namespace jebena {

// What a teacher makes of one utterance.
struct TeacherResult {
  std::string key;       // TeacherCache's.
  std::string words;     // As it writes them.
  float confidence = 0;  // The words' mean; 0 if some speech has none.
  Matrix encoded{};      // The encoder's output, [frames, dim]; empty unless it is to be kept.
};

// The results of one teacher, in a folder. They are filed under a hash of the audio, so they follow
// an utterance that is renamed or moved, and never stand for audio that has changed. Each block of
// results has files of its own, which appear whole, so ranks and runs may add to one folder.
class TeacherCache {
 public:
  struct Entry {
    std::string words;
    float confidence = 0;
    std::string encoded{};  // A location for ReadObject; empty if it was not kept.
  };

  // Hashes the model file.
  TeacherCache(const std::string &folder, const std::string &model_path);

  const std::string &ModelHash() const { return model_hash_; }
  // One for each utterance of a directory that was read as audio; empty if that cannot be read.
  // With `remembers`, the next call for this `set` hashes only the files that have changed.
  std::vector<std::string> KeysOf(const DataDir &audio, const std::string &set,
                                  bool remembers) const;

  // Find sees what was in the folder at the last Reload. Null if there is no result.
  void Reload();
  const Entry *Find(const std::string &key) const;
  void AddBlock(const std::vector<TeacherResult> &results) const;

 private:
  void ReadBlock(const std::string &stem);

  std::string model_hash_, folder_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace jebena
