#include "data/import/speakers.h"

#include <regex.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/audio_paths.h"
#include "data/import/corpus_folder.h"

namespace jebena {
namespace {

class SpeakerPattern {
 public:
  explicit SpeakerPattern(const std::string &pattern) {
    if (const int code = regcomp(&regex_, pattern.c_str(), REG_EXTENDED)) {
      std::array<char, 200> reason{};
      regerror(code, &regex_, reason.data(), reason.size());
      JEBENA_ERROR << "--speaker-pattern " << Quoted(pattern)
                   << " is no regular expression: " << reason.data() << ".";
    }
    if (regex_.re_nsub > 0) return;
    regfree(&regex_);
    JEBENA_ERROR << "--speaker-pattern " << Quoted(pattern)
                 << " has no group. Put the part that names the speaker in parentheses.";
  }
  ~SpeakerPattern() { regfree(&regex_); }
  SpeakerPattern(const SpeakerPattern &) = delete;
  SpeakerPattern &operator=(const SpeakerPattern &) = delete;

  // Empty if the group does not match.
  std::string SpeakerIn(const std::string &path) const {
    std::array<regmatch_t, 2> groups{};
    if (regexec(&regex_, path.c_str(), groups.size(), groups.data(), 0) != 0 || groups[1].rm_so < 0)
      return "";
    return path.substr(groups[1].rm_so, groups[1].rm_eo - groups[1].rm_so);
  }

 private:
  regex_t regex_{};
};

std::string AudioPathOf(const DataTables &data, std::string_view utterance) {
  const std::string_view recording = data.IdOf(Subject::kRecording, utterance);
  return std::string(data.ValueOf("wav.scp", recording).value_or(""));
}

void SetSpeakers(const std::function<std::string(const std::string &path)> &speaker_of,
                 DataTables *data) {
  KeyedFile utt2spk("utt2spk");
  for (const KeyedFile::Line &line : data->Listing()->Lines()) {
    const std::string speaker = ToId(speaker_of(AudioPathOf(*data, line.Key())));
    utt2spk.Add(line.Key(), speaker.empty() ? line.Key() : speaker);
  }
  data->Table("utt2spk") = std::move(utt2spk);
}

// The path up to its slash number `depth`, or else its last.
std::string FolderAtDepth(const std::string &path, Index depth) {
  std::size_t size = 0;
  for (; depth > 0 && path.find('/', size) != std::string::npos; --depth)
    size = path.find('/', size) + 1;
  return path.substr(0, size);
}

struct FolderTexts {
  std::string_view first;
  bool are_varied = false;
};
using FolderLevel = std::map<std::string, FolderTexts>;

FolderLevel FoldersAtDepth(const DataTables &data, Index depth) {
  FolderLevel folders;
  for (const KeyedFile::Line &line : data.Listing()->Lines()) {
    const std::string_view text = data.ValueOf("text", line.Key()).value_or("");
    const std::string folder = FolderAtDepth(AudioPathOf(data, line.Key()), depth);
    FolderTexts &texts = folders.try_emplace(folder, FolderTexts{text}).first->second;
    // A recording with a long transcript, or with none, is no example of a word or phrase.
    constexpr Index kMaxPhraseBytes = 300;
    texts.are_varied |= text != texts.first || text.empty() || Size(text) > kMaxPhraseBytes;
  }
  return folders;
}

// A folder of one word or phrase holds a single transcript.
bool MostHoldOneText(const FolderLevel &folders) {
  const Index num_varied = std::count_if(
      folders.begin(), folders.end(), [](const auto &folder) { return folder.second.are_varied; });
  return 2 * num_varied <= Size(folders);
}

bool IsInTrainDevOrTest(const std::string &folder) {
  const std::string parent = Lowercase(FolderNameOf(folder.substr(0, folder.size() - 1)));
  constexpr std::array kSets = {"train", "dev", "valid", "test", "eval"};
  return std::any_of(kSets.begin(), kSets.end(),
                     [&](const char *set) { return StartsWith(parent, set); });
}

// ann/day1 and bob/day1 leave it open whether the names are of speakers or of sessions. But one
// speaker may well have a folder in each of train, dev and test.
bool MostNamesRecur(const FolderLevel &folders) {
  std::map<std::string, Index> uses;
  for (const auto &[folder, texts] : folders) {
    if (!IsInTrainDevOrTest(folder)) ++uses[FolderNameOf(folder)];
  }
  Index num_recurring = 0;
  for (const auto &[name, count] : uses) num_recurring += count > 1 ? count : 0;
  return 2 * num_recurring > Size(folders);
}

}  // namespace

void CheckSpeakerPattern(const std::string &pattern) { const SpeakerPattern compiled(pattern); }

void MatchSpeakers(const std::string &pattern, DataTables *data) {
  const SpeakerPattern compiled(pattern);
  const auto speaker_of = [&](const std::string &path) {
    std::string speaker = compiled.SpeakerIn(path);
    if (speaker.empty())
      JEBENA_ERROR << "--speaker-pattern " << Quoted(pattern) << " finds no speaker in " << path
                   << ".";
    return speaker;
  };
  SetSpeakers(speaker_of, data);
}

void GuessSpeakers(DataTables *data) {
  constexpr Index kMinSpeakers = 5;
  if (data->Count(Subject::kSpeaker) < Size(data->Listing()->Lines())) return;
  Index max_depth = 0;
  for (const KeyedFile::Line &line : data->Table("wav.scp").Lines()) {
    const std::string_view path = line.Value();
    max_depth = std::max<Index>(max_depth, std::count(path.begin(), path.end(), '/'));
  }
  for (Index depth = 1; depth <= max_depth; ++depth) {
    const FolderLevel folders = FoldersAtDepth(*data, depth);
    if (Size(folders) < kMinSpeakers) continue;
    if (MostHoldOneText(folders) || MostNamesRecur(folders)) return;
    SetSpeakers([&](const std::string &path) { return FolderNameOf(FolderAtDepth(path, depth)); },
                data);
    JEBENA_LOG << "Taking folders such as " << Quoted(FolderNameOf(folders.rbegin()->first))
               << " for speakers. --speaker-pattern names them otherwise.";
    return;
  }
}

}  // namespace jebena
