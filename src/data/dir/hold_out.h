#pragma once

#include <string>
#include <vector>

// Dev and test sets that hold nothing which has been trained on.

namespace jebena {

class OptionSet;

struct HistoryOptions {
  std::string path;  // Of a SplitHistory, or empty.
  bool has_trained = true;

  void Register(OptionSet *options);
};

struct HoldOutOptions {
  struct Part {
    std::string directory, speakers;
  };

  Part dev, test;
  HistoryOptions history;

  void Register(OptionSet *options);
};

// Divides a data directory into OUT/{train,dev,test}. A set that the options do not name takes
// whole speakers if there are enough, else whole recordings, else utterances. It keeps what it had
// before, and takes nothing that was in training. Audio that a set holds is left out of training.
// Where enough of the directory has transcripts, the sets take no model-labelled utterances.
void HoldOut(const std::string &source, const HoldOutOptions &options, const std::string &out);

// Adds a split that was made otherwise to the history: the directories of training, dev and any
// test sets. Throws if one of the latter has audio that was in training before.
void RecordSplit(const std::vector<std::string> &directories, const HistoryOptions &options);

}  // namespace jebena
