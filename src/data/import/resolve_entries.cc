#include "data/import/resolve_entries.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/import/audio_paths.h"

namespace jebena {
namespace {

// Where the relative paths of the file `path` may start.
std::vector<std::string> SearchPath(const std::string &path, const SourceCorpus &corpus) {
  if (!corpus.Options().audio_dir.empty()) return {corpus.Options().audio_dir};
  const std::string beside = FolderOf(path).empty() ? "./" : FolderOf(path);
  std::vector<std::string> folders = {beside};
  for (const char *name : {"clips", "wavs", "wav", "audio"}) {
    if (IsDirectory(beside + name)) folders.push_back(beside + name);
  }
  if (corpus.IsFolder() && !AreOneFile(beside, corpus.Source())) folders.push_back(corpus.Source());
  if (beside != "./") folders.emplace_back("./");
  return folders;
}

std::string ReadTextFile(const std::string &name, std::vector<std::string> folders,
                         const std::string &manifest, const SourceCorpus &corpus) {
  folders.insert(folders.end(), {FolderOf(manifest) + ".", "."});
  const std::string path = FindFile(name, folders);
  if (path.empty()) JEBENA_ERROR << "There is no transcript file " << Quoted(name) << ".";
  corpus.CheckSurvives(path);
  return SourceFile(path).ReadAsTranscript();
}

// SpeechBrain's tables count samples under the same headers as others count seconds.
bool CountsSamples(const Segment &times, double duration, const SourceCorpus::AudioShape &audio) {
  const auto is_duration = [&](double seconds) {
    return std::abs(seconds - duration) <= 0.06 + 0.01 * duration;
  };
  const bool are_whole =
      times.start == std::floor(times.start) && times.end == std::floor(times.end);
  if (are_whole && duration > 0 && is_duration((times.end - times.start) / audio.sample_rate))
    return true;
  if (times.end <= audio.Seconds() + Segment::kMaxOvershootSeconds) return false;
  // Some give each piece the duration of its whole recording.
  if (duration == 0 || (are_whole && is_duration(audio.Seconds()))) return true;
  JEBENA_ERROR << "The utterance runs from " << NumberToText(times.start) << " to "
               << NumberToText(times.end) << " and lasts " << duration << " s, which fits neither "
               << "seconds nor samples at " << audio.sample_rate << " Hz. If those are "
               << "milliseconds, end their headers in _ms.";
}

void ConvertSamples(ManifestEntry *entry, SourceCorpus *corpus) {
  if (entry->unit == ManifestEntry::Unit::kSeconds || !entry->segment) return;
  const Segment times = *entry->segment;
  const SourceCorpus::AudioShape &audio = corpus->ShapeOf(entry->audio);
  if (entry->unit == ManifestEntry::Unit::kUnknown && !CountsSamples(times, entry->duration, audio))
    return;
  corpus->Note("The starts and ends count samples, at each recording's own rate.");
  const double start = times.start / audio.sample_rate;
  double end = times.end < 0 ? -1 : times.end / audio.sample_rate;
  if (entry->lacks_end && entry->duration > 0) end = start + entry->duration;
  entry->lacks_end &= end < 0;
  entry->duration = 0;
  entry->segment = CheckedSegment(start, end, times.channel);
  if (start == 0 && times.end == audio.num_samples && times.channel < 0) entry->segment.reset();
}

}  // namespace

void ResolveEntries(const std::string &path, Index first, SourceCorpus *corpus) {
  std::vector<ManifestEntry> &entries = corpus->entries;
  const auto has_text = [](const ManifestEntry &entry) {
    return entry.text || !entry.text_file.empty();
  };
  const bool is_transcribed = std::any_of(entries.begin() + first, entries.end(), has_text);
  const std::vector<std::string> folders = SearchPath(path, *corpus);
  Index num_kept = first;
  for (Index i = first; i < Size(entries); ++i) {
    ManifestEntry entry = std::move(entries[i]);
    corpus->TryRow(entry.where, [&] {
      // One that will be left out needs no audio.
      if (has_text(entry) || !is_transcribed || corpus->Options().KeepsUntranscribed()) {
        entry.audio = FindAudio(entry.audio, folders);
        if (!entry.text_file.empty())
          entry.text = ReadTextFile(entry.text_file, folders, path, *corpus);
        ConvertSamples(&entry, corpus);
      }
      entries[num_kept++] = std::move(entry);
    });
  }
  entries.resize(num_kept);
}

}  // namespace jebena
