#include "data/extract_segments.h"

#include <fmt/format.h>

#include <map>
#include <optional>

#include "audio/audio_file.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/progress.h"
#include "data/recordings.h"
#include "io/table_lookup.h"

namespace jebena {
namespace {

// The recordings of a table. A script's go through the cache, so that segments in any order are
// exact and decode nothing twice.
class RecordingTable {
 public:
  RecordingTable(const std::string &rspecifier, Index cache_bytes)
      : specifier_(ReadSpecifier::Parse(rspecifier)), recordings_(cache_bytes) {
    if (!specifier_.is_script) {
      archive_.emplace(rspecifier);
      return;
    }
    for (const TextLine &line : ReadTextLines(specifier_.name)) script_[line.key] = line;
  }

  // Selects the recording for Read. Nothing if there is none.
  std::optional<RecordingInfo> Open(const std::string &id) {
    if (archive_) {
      file_ = archive_->Find(id);
      return file_ != nullptr ? std::optional(RecordingInfo::Of(*file_)) : std::nullopt;
    }
    const auto entry = script_.find(id);
    if (entry == script_.end()) return std::nullopt;
    utterance_.id = id;
    utterance_.location = entry->second.value;
    utterance_.segment = Segment();
    try {
      if (utterance_.location.empty()) JEBENA_ERROR << "No file name follows the id.";
      return recordings_.Describe(utterance_);
    } catch (const Error &error) {
      ReportUnreadableEntry(specifier_, entry->second, error);
      script_.erase(entry);
      return std::nullopt;
    }
  }

  // With all channels.
  Wave Read(const Segment &segment) {
    if (archive_) {
      const auto [begin, end] = RecordingInfo::Of(*file_).SampleRange(segment, file_->Name());
      return file_->Read(begin, end);
    }
    utterance_.segment = segment;
    return recordings_.Read(utterance_);
  }

 private:
  ReadSpecifier specifier_;
  std::optional<TableLookup<AudioFile>> archive_;
  const AudioFile *file_ = nullptr;
  std::map<std::string, TextLine> script_;
  Recordings recordings_;
  Utterance utterance_;
};

// Why the segment is to be skipped, or "". Ends it within the recording.
std::string Objection(const ExtractOptions &options, const RecordingInfo &recording,
                      Segment *segment) {
  const double seconds = recording.Seconds();
  if (segment->start >= seconds || segment->end > seconds + options.max_overshoot)
    return fmt::format("its recording lasts only {:g} s", seconds);
  if (segment->end < 0 || segment->end > seconds) segment->end = seconds;
  if (segment->end - segment->start < options.min_length)
    return "it is shorter than --min-segment-length";
  if (segment->channel >= recording.num_channels)
    return "its recording's last channel is " + NumberToText(recording.num_channels - 1);
  return "";
}

// Nothing, after a warning, if the line is skipped. `where` begins messages.
std::optional<Wave> Extract(const ExtractOptions &options, const TextLine &line,
                            const std::string &where, RecordingTable *recordings) {
  const auto skip = [&](const std::string &reason) {
    JEBENA_WARN << where << "Skipping utterance " << line.key << ": " << reason << ".";
    return std::nullopt;
  };
  const std::string id = line.value.empty() ? "" : SplitWords(line.value)[0];
  std::optional<Segment> segment = Segment::Parse(line.value.substr(id.size()));
  if (!segment)
    return skip(Quoted(line.value) +
                " is not a recording, a start, a later end and perhaps a channel");
  const std::optional<RecordingInfo> recording = recordings->Open(id);
  if (!recording) return skip("there is no recording " + Quoted(id));
  if (const std::string objection = Objection(options, *recording, &*segment); !objection.empty())
    return skip(objection);
  if (recording->num_channels > 1 && segment->channel < 0 && !options.mix_channels)
    JEBENA_ERROR << where << "The recording has " << recording->num_channels
                 << " channels. Name one in a fifth field, or add --mix-channels.";
  const Wave wave = recordings->Read(*segment);
  return segment->channel < 0 ? MixChannels(wave) : SelectChannel(wave, segment->channel);
}

}  // namespace

void ExtractOptions::Register(OptionSet *options) {
  options->Register("min-segment-length", &min_length, "Skip segments of fewer seconds");
  options->Register("max-overshoot", &max_overshoot,
                    "Skip segments that end more seconds after their recording; cut the others");
  options->Register("mix-channels", &mix_channels,
                    "For a segment with no channel, mix them, as the asr- tools do");
  options->Register("audio-cache-gb", &audio_cache_gb,
                    "Disk space in $TMPDIR for decoded MP3s, pipes and the like");
}

void ExtractSegments(const ExtractOptions &options, const std::string &rspecifier,
                     const std::string &segments, const std::string &wspecifier) {
  CheckOptionRange("min-segment-length", options.min_length, 0, 1e9);
  CheckOptionRange("max-overshoot", options.max_overshoot, 0, 1e9);
  CheckOptionRange("audio-cache-gb", options.audio_cache_gb, 0, 1e6);

  const std::vector<TextLine> lines = ReadTextLines(segments);
  if (lines.empty()) JEBENA_ERROR << segments << " has no segments.";
  RecordingTable recordings(rspecifier, static_cast<Index>(options.audio_cache_gb * 1e9));
  TableWriter<Wave> output(wspecifier);
  Progress progress("Segments", Size(lines));
  Index num_written = 0;
  for (const TextLine &line : lines) {
    progress.Advance();
    const std::string where = segments + ":" + NumberToText(line.number) + ": ";
    const std::optional<Wave> wave = Extract(options, line, where, &recordings);
    if (!wave) continue;
    output.Write(line.key, *wave);
    ++num_written;
  }
  output.Close();
  JEBENA_LOG << "Extracted " << num_written << " of " << lines.size() << " segments.";
}

}  // namespace jebena
