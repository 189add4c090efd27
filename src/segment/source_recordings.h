#pragma once

#include <string>
#include <vector>

#include "audio/channel_choice.h"
#include "data/dir/data_tables.h"
#include "data/dir/utterance_list.h"
#include "data/import/import_options.h"

namespace jebena {

// One signal to cut up: a recording's channel with all its text, or a part of one that has none.
struct SourceRecording {
  // A cue, a segment or the whole, in order.
  struct Part {
    std::string text;
    std::string speaker;  // Empty if the source names none.
  };

  bool HasText() const { return !parts.front().text.empty(); }

  // Its `recording` is the id in wav.scp. Its segment has the channel, if segments must name it.
  Utterance audio;
  std::vector<Part> parts;
  std::string labeller{};  // A model that wrote some of the text, if the source names one.
};

// The tables of a data directory, in which `text` may lack ids, or of what import-data takes.
DataTables ReadLooseSource(const std::string &source, const std::string &destination,
                           ImportOptions options);

std::vector<SourceRecording> ListRecordings(const DataTables &source, const ChannelChoice &channel);

}  // namespace jebena
