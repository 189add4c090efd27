#pragma once

#include <map>
#include <string>

#include "segment/cutting.h"

namespace jebena {

// Gathers the utterances of a data directory, and the account of what is left out.
class SegmentTables {
 public:
  // The arguments must outlive it. `labeller` names the model.
  SegmentTables(const DataTables &source, const ImportOptions &options, std::string labeller)
      : source_(source), options_(options), labeller_(std::move(labeller)) {}

  void Add(const SourceRecording &recording, const Labelling &labelling,
           const std::vector<Cut> &cuts);

  bool IsEmpty() const { return tables_.Find("segments") == nullptr; }
  std::string Report() const;
  // With the file `dropped`, which is all if nothing is kept.
  void Write(const std::string &directory);

 private:
  void AddUtterance(const SourceRecording &recording, const Labelling &labelling, const Cut &cut);
  void NameSpeakers();

  const DataTables &source_;
  const ImportOptions &options_;
  std::string labeller_;
  DataTables tables_;
  std::map<std::string, std::string> stand_in_speakers_;  // Of utterances for which none is named.
  std::string dropped_;
  std::map<Flaw, double> seconds_;
  double total_seconds_ = 0, model_labelled_seconds_ = 0;
  Index num_written_ = 0, num_written_kept_ = 0;
};

}  // namespace jebena
