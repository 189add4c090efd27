#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "data/dir/utterance_list.h"

namespace jebena {

// A stretch of audio, known by its recording's name and by how that sounds, so that it is found
// again when the file has been edited, converted, renamed, copied or cut differently.
struct Stretch {
  std::uint64_t name = 0;   // A hash of the location, without its extension.
  std::uint64_t sound = 0;  // Of the length and the middle samples; 0 if they could not be read.
  Segment segment;

  // By more than the margin that neighbouring segments often share.
  bool Overlaps(const Stretch &other) const;
};

// Opens each recording once.
std::vector<Stretch> StretchesOf(const UtteranceList &utterances);

class StretchSet {
 public:
  enum class By { kName, kSound };

  // Does nothing if it is there already.
  void Add(const Stretch &stretch);
  bool Overlaps(const Stretch &stretch, By by) const;
  bool Overlaps(const Stretch &stretch) const {
    return Overlaps(stretch, By::kName) || Overlaps(stretch, By::kSound);
  }
  const std::vector<Stretch> &All() const { return all_; }

 private:
  // The stretches of one recording, which may have thousands.
  struct Timeline {
    std::multimap<double, Index> by_start;
    double longest = 0;
  };

  std::vector<Stretch> all_;
  std::unordered_map<std::uint64_t, Timeline> by_name_, by_sound_;
};

// All audio that has ever been in a work folder's training set, and its latest dev and test sets.
struct SplitHistory {
  StretchSet train, dev, test;

  // Empty if there is no such file.
  static SplitHistory Read(const std::string &path);
  // Replaces the file, whole or not at all.
  void Write(const std::string &path) const;

  // Whether holding it out would move it from training. What was held out all along does not move,
  // even if training had a copy.
  bool WouldLeak(const Stretch &stretch) const;
};

}  // namespace jebena
