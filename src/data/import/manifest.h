#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/index.h"
#include "data/dir/segment.h"

namespace jebena {

// An utterance as its source describes it. What is not given is empty.
struct ManifestEntry {
  // Of the segment's times. If it is unknown, the audio shows which of the two it is.
  enum class Unit { kSeconds, kSamples, kUnknown };

  std::string where;  // "FILE:LINE", for messages.
  std::string id, recording, speaker;
  std::string audio;  // A path as written, and never a command.
  std::optional<std::string> text;
  std::string text_file;  // A path as written, in place of the text.
  std::optional<Segment> segment;
  Unit unit = Unit::kSeconds;
  double duration = 0;              // In seconds.
  bool duration_cuts = false;       // As in NeMo, which reads no more of a file than that.
  bool lacks_end = false;           // Whether its row leaves unsaid where it ends.
  bool has_channel_number = false;  // Whether its row has one, which may have been counted from 1.
};

// The utterances of a source of any format, and the policy on those that are faulty.
class Manifest {
 public:
  explicit Manifest(bool skips_bad_rows) : skips_bad_rows_(skips_bad_rows) {}

  // Runs `action`, which deals with one row. Its Error is given `where`, and is thrown on or, if
  // bad rows are skipped, logged. Calls may nest. A MachineError always passes.
  void TryRow(const std::string &where, const std::function<void()> &action);
  Index NumSkipped() const { return num_skipped_; }

  std::vector<ManifestEntry> entries;

 private:
  bool skips_bad_rows_;
  Index num_skipped_ = 0;
};

// Throws unless the times are in order and in range.
Segment CheckedSegment(double start, double end, int channel);

// For messages: "a, b, c and 7 more".
std::string FirstFew(const std::vector<std::string> &items);

}  // namespace jebena
