#include "data/import/import_data.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <unordered_map>

#include "audio/audio_file.h"
#include "base/counted.h"
#include "base/error.h"
#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/strings.h"
#include "data/import/audio_paths.h"
#include "data/import/read_corpus.h"

namespace jebena {
namespace {

using Entries = std::vector<ManifestEntry>;

// If any entry has a transcript, all need one.
Entries Normalized(Manifest *manifest, const ImportOptions &options) {
  const TextNormalizer &normalizer = options.normalizer;
  const bool is_transcribed =
      !options.KeepsUntranscribed() &&
      std::any_of(manifest->entries.begin(), manifest->entries.end(),
                  [](const ManifestEntry &entry) { return entry.text.has_value(); });
  Entries normalized;
  std::vector<std::string> untranscribed;
  for (ManifestEntry &entry : manifest->entries) {
    if (is_transcribed && !entry.text) {
      untranscribed.push_back(entry.where);
      continue;
    }
    manifest->TryRow(entry.where, [&] {
      if (entry.text) entry.text = normalizer(*entry.text);
      normalized.push_back(std::move(entry));
    });
  }
  if (!untranscribed.empty())
    JEBENA_WARN << "Skipping " << FirstFew(untranscribed)
                << (Size(untranscribed) == 1 ? ": It has" : ": They have") << " no transcript.";
  return normalized;
}

// Whether the row has a duration, but neither a start nor an end.
bool HasDurationAlone(const ManifestEntry &entry) {
  return (entry.lacks_end || !entry.segment) && entry.duration >= 1e-3 &&
         entry.duration < Segment::kMaxSeconds;
}

void CutAtDuration(ManifestEntry *entry) {
  entry->segment = Segment{0, entry->duration, entry->segment.value_or(Segment()).channel};
  entry->lacks_end = false;
}

// NeMo leaves out the offset of a recording's first segment.
void CompleteSegments(Entries *entries) {
  std::unordered_map<std::string_view, bool> is_cut;
  for (const ManifestEntry &entry : *entries)
    is_cut[entry.audio] |= entry.segment && entry.segment->start > 0;
  for (ManifestEntry &entry : *entries) {
    if (HasDurationAlone(entry) && is_cut[entry.audio]) CutAtDuration(&entry);
  }
}

// The seconds of audio of the entries that have a duration alone, and 0 for the others.
std::vector<double> MeasureWholeFiles(const Entries &entries) {
  std::vector<double> seconds(entries.size());
  Progress progress("Measuring the audio", Size(entries));
  ParallelFor(Size(entries), 1, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i, progress.Advance()) {
      try {
        if (HasDurationAlone(entries[i]))
          seconds[i] = AudioFile::FromPath(entries[i].audio).Seconds();
      } catch (const MachineError &) {
        throw;
      } catch (const Error &) {
        // Unreadable audio is for --check and validate-data-dir to report.
      }
    }
  });
  return seconds;
}

// A duration well short of its file is the file's beginning in NeMo. Elsewhere it may as well be
// wrong, or of a part that lies anywhere.
Entries WithDurationsApplied(Entries entries, SourceCorpus *corpus) {
  const std::vector<double> seconds = MeasureWholeFiles(entries);
  Entries kept;
  for (Index i = 0; i < Size(entries); ++i) {
    ManifestEntry &entry = entries[i];
    // Durations are rounded, and decoders differ in the padding that they count.
    const bool is_coarse = !entry.duration_cuts && entry.duration == std::floor(entry.duration);
    const double rounding = is_coarse ? 1 : 0.25;
    corpus->TryRow(entry.where, [&] {
      if (seconds[i] >= entry.duration + rounding) {
        if (!entry.duration_cuts)
          JEBENA_ERROR << fmt::format("The row lasts {:g} s, but its audio {:.2f} s. ",
                                      entry.duration, seconds[i])
                       << "Give it a start if it is a part of the file, or take whole files with "
                       << "--columns=duration=.";
        corpus->Note(
            "Where a duration is shorter than its file, taking the file's beginning, as NeMo does. "
            "--columns=duration= takes whole files.");
        CutAtDuration(&entry);
      }
      kept.push_back(std::move(entry));
    });
  }
  return kept;
}

// One with no end runs to the end of its recording, which is hardly meant if another follows it.
Entries WithoutOpenOverlaps(Entries entries, Manifest *manifest) {
  struct Start {
    double time = 0;
    std::string where;
  };
  std::map<std::pair<std::string, int>, Start> last_starts;  // By audio and channel.
  for (const ManifestEntry &entry : entries) {
    if (!entry.segment) continue;
    Start &last = last_starts[{entry.audio, entry.segment->channel}];
    if (entry.segment->start > last.time) last = {entry.segment->start, entry.where};
  }
  Entries kept;
  for (ManifestEntry &entry : entries) {
    manifest->TryRow(entry.where, [&] {
      const Segment segment = entry.segment.value_or(Segment());
      const auto last = last_starts.find({entry.audio, segment.channel});
      if (entry.lacks_end && last != last_starts.end() && last->second.time > segment.start)
        JEBENA_ERROR << "The utterance has no end or duration, so it would run over the one at "
                     << last->second.where
                     << ". Give it either, or the end -1 if it does last as long as the recording.";
      kept.push_back(std::move(entry));
    });
  }
  return kept;
}

// Many corpora call the sides of a stereo file 1 and 2.
void CheckChannelsCountFromZero(const Entries &entries) {
  std::map<int, const ManifestEntry *> first_uses;
  for (const ManifestEntry &entry : entries) {
    if (entry.has_channel_number && entry.segment)
      first_uses.emplace(entry.segment->channel, &entry);
  }
  if (Size(first_uses) == 2 && first_uses.count(1) > 0 && first_uses.count(2) > 0)
    JEBENA_ERROR << first_uses.at(2)->where
                 << ": The channels are 1 and 2, and never 0, but here they count from 0. Write A "
                 << "and B, or 0 and 1, for the first two; or B and C for the second and third.";
}

// With a segment's channel, and its times in milliseconds, so that ids sort by time.
std::string DefaultId(const ManifestEntry &entry) {
  if (!entry.segment) return entry.recording;
  const auto [start, end, channel] = *entry.segment;
  std::string id = entry.recording + (channel < 0 ? "" : "-" + NumberToText(channel));
  if (start == 0 && end < 0) return id;
  return id + fmt::format("-{:08.0f}-", 1000 * start) +
         (end < 0 ? "end" : fmt::format("{:08.0f}", 1000 * end));
}

void AssignIds(Entries *entries) {
  std::map<std::string, std::string> names;
  for (const ManifestEntry &entry : *entries) names.emplace(entry.audio, entry.recording);
  NameRecordings(&names);
  std::unordered_map<std::string, std::string> first_speakers;  // By a segment's default id.
  for (ManifestEntry &entry : *entries) {
    entry.recording = names.at(entry.audio);
    entry.id = ToId(entry.id);
    if (entry.id.empty()) {
      entry.id = DefaultId(entry);
      // Two may speak at once.
      if (entry.id != entry.recording && !ToId(entry.speaker).empty() &&
          first_speakers.emplace(entry.id, entry.speaker).first->second != entry.speaker)
        entry.id += "-" + ToId(entry.speaker);
    }
    entry.speaker = ToId(entry.speaker).empty() ? entry.id : ToId(entry.speaker);
  }
}

bool IsSame(const ManifestEntry &a, const ManifestEntry &b) {
  return a.audio == b.audio && a.text == b.text && a.speaker == b.speaker &&
         a.segment.value_or(Segment()).ToText() == b.segment.value_or(Segment()).ToText();
}

DataTables ToTables(const Entries &entries, Manifest *manifest) {
  const bool is_segmented =
      std::any_of(entries.begin(), entries.end(),
                  [](const ManifestEntry &entry) { return entry.segment.has_value(); });
  DataTables data;
  KeyedFile &recordings = data.Table("wav.scp"), &speakers = data.Table("utt2spk");
  Index num_repeats = 0;
  for (const ManifestEntry &entry : entries) {
    // A line's number stands for its entry.
    if (const KeyedFile::Line *line = speakers.Find(entry.id)) {
      const ManifestEntry &first = entries[line->Number()];
      manifest->TryRow(entry.where, [&] {
        if (!IsSame(entry, first))
          JEBENA_ERROR << "The utterance " << Quoted(entry.id) << " is also at " << first.where
                       << ", with other audio, text or speaker.";
        ++num_repeats;
      });
      continue;
    }
    speakers.Add(entry.id, entry.speaker, &entry - entries.data());
    const std::string &recording = is_segmented ? entry.recording : entry.id;
    if (recordings.Find(recording) == nullptr) recordings.Add(recording, entry.audio);
    if (is_segmented)
      data.Table("segments")
          .Add(entry.id, recording + " " + entry.segment.value_or(Segment()).ToText());
    if (entry.text) data.Table("text").Add(entry.id, *entry.text);
  }
  if (num_repeats > 0)
    JEBENA_WARN << "Leaving out " << Counted(num_repeats, "exact repeat") << " of an earlier row.";
  return data;
}

}  // namespace

bool IsDataDirSource(const std::string &source, const std::string &destination) {
  return FileExists(source + "/wav.scp") &&
         !(AreOneFile(source, destination) && FileExists(source + "/" + kNormalizationFile));
}

DataTables ImportData(const std::string &source, const std::string &destination,
                      const ImportOptions &options) {
  const auto refuse_if_data_dir = [&] {
    if (FileExists(source + "/wav.scp"))
      JEBENA_ERROR << source
                   << " has a wav.scp, so it is a data directory already. Use it as it is.";
  };
  if (IsDataDirSource(source, destination)) refuse_if_data_dir();
  SourceCorpus corpus(source, destination, options);
  ReadCorpus(&corpus);
  CheckChannelsCountFromZero(corpus.entries);
  Entries entries = Normalized(&corpus, options);
  CompleteSegments(&entries);
  entries = WithDurationsApplied(std::move(entries), &corpus);
  entries = WithoutOpenOverlaps(std::move(entries), &corpus);
  if (entries.empty()) JEBENA_ERROR << "No utterance of " << source << " can be imported.";
  AssignIds(&entries);
  DataTables data = ToTables(entries, &corpus);
  if (corpus.NumSkipped() > 0)
    JEBENA_WARN << "Skipped " << Counted(corpus.NumSkipped(), "bad row") << ".";
  if (data.Find("text") == nullptr) {
    refuse_if_data_dir();
    if (!options.KeepsUntranscribed())
      JEBENA_WARN << source << " gives no transcripts, so the directory is for decoding only.";
  } else {
    const std::string settings = options.normalizer.ToConfigText();
    data.settings[kNormalizationFile] =
        "# What import-data did to the transcripts. Its --config reads this file.\n" + settings;
    if (std::all_of(entries.begin(), entries.end(),
                    [](const auto &entry) { return entry.text == ""; }))
      JEBENA_WARN << "Every transcript of " << source << " is empty.";
    if (settings != TextNormalizer().ToConfigText())
      JEBENA_LOG << "Normalised the transcripts with " << Join(SplitWords(settings)) << ".";
  }
  return data;
}

}  // namespace jebena
