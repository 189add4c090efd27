#include "data/import/word_folders.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/resolve_entries.h"

namespace jebena {
namespace {

// Speech Commands names a clip SPEAKER_nohash_TAKE.wav.
constexpr std::string_view kSpeakerEnd = "_nohash_";

std::string WordsOfFolder(std::string name) {
  std::replace(name.begin(), name.end(), '_', ' ');
  return std::string(Trim(name));
}

// Those that would hardly name a speaker or a kind of sound.
bool IsCommandWord(const std::string &word) {
  static const std::vector<std::string> words = SplitWords(
      "zero one two three four five six seven eight nine ten yes no up down left right on off stop "
      "go start forward backward back next previous open close play pause hello help cancel");
  return std::count(words.begin(), words.end(), Lowercase(word)) > 0;
}

bool IsShortClip(const std::string &audio, SourceCorpus *corpus) {
  constexpr double kMaxSeconds = 5;
  bool is_short = false;
  corpus->TryRow(corpus->AudioFolder().Path(audio), [&] {
    is_short = corpus->ShapeOf(corpus->AudioFolder().Absolute(audio)).Seconds() <= kMaxSeconds;
  });
  return is_short;
}

// `clips` has one for each folder's name.
bool AreWords(const std::map<std::string, std::string> &clips, SourceCorpus *corpus) {
  const auto is_from_speech_commands = [](const auto &clip) {
    return clip.first == "_background_noise_" ||
           StemOf(clip.second).find(kSpeakerEnd) != std::string::npos;
  };
  if (Size(clips) < 2) return false;
  if (std::any_of(clips.begin(), clips.end(), is_from_speech_commands)) return true;
  const Index num_commands = std::count_if(
      clips.begin(), clips.end(), [](const auto &clip) { return IsCommandWord(clip.first); });
  return 2 * num_commands > Size(clips) &&
         std::all_of(clips.begin(), clips.end(), [&](const auto &clip) {
           return !IsCommandWord(clip.first) || IsShortClip(clip.second, corpus);
         });
}

void AddClip(const std::string &audio, SourceCorpus *corpus) {
  const std::string folder = FolderNameOf(audio), stem = StemOf(audio);
  if (StartsWith(folder, "_") && folder != "_silence_") {
    corpus->PassOver(audio);
    corpus->Note("Leaving out " + corpus->AudioFolder().Path(FolderOf(audio)) +
                 ", which names no word. asr-train --noise takes a folder of noise.");
    return;
  }
  ManifestEntry entry;
  entry.where = corpus->AudioFolder().Path(audio);
  entry.recording = folder + "-" + stem;
  entry.text = folder == "_silence_" ? "" : WordsOfFolder(folder);
  if (const std::size_t end = stem.find(kSpeakerEnd); end != std::string::npos)
    entry.speaker = stem.substr(0, end);
  corpus->Add(entry, {audio});
}

}  // namespace

void ReadWordFolders(SourceCorpus *corpus) {
  const ImportOptions &options = corpus->Options();
  const bool is_asked_for = Lowercase(options.transcripts) == "folders";
  if (!is_asked_for && (!options.transcripts.empty() || options.folders_are_speakers)) return;
  std::map<std::string, std::string> clips;
  for (const std::string &audio : corpus->AudioFolder().Audio()) {
    if (!FolderOf(audio).empty()) clips.emplace(FolderNameOf(audio), audio);
  }
  if (is_asked_for && clips.empty())
    JEBENA_ERROR << "--transcripts=folders needs a folder of audio for each word within "
                 << corpus->Source() << ".";
  if (!is_asked_for && !AreWords(clips, corpus)) {
    if (Size(clips) > 1)
      JEBENA_LOG << "If folders such as " << Quoted(clips.rbegin()->first)
                 << " name what is said in them, give --transcripts=folders; if they name "
                 << "speakers, --folders-are-speakers.";
    return;
  }
  JEBENA_LOG << "Taking the names of folders, such as " << Quoted(clips.rbegin()->first)
             << ", for what is said in them. --transcripts=none imports the audio alone.";
  for (const std::string &audio : corpus->AudioFolder().Audio()) {
    if (!FolderOf(audio).empty()) AddClip(audio, corpus);
  }
  ResolveEntries(corpus->Source(), 0, corpus);
}

}  // namespace jebena
