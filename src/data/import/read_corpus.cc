#include "data/import/read_corpus.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/counted.h"
#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"
#include "data/import/resolve_entries.h"
#include "data/import/unread_transcripts.h"
#include "data/import/word_folders.h"

namespace jebena {
namespace {

using Scope = CorpusFormat::Scope;

#define JEBENA_FORMAT_ADDRESS(format) &(format),
constexpr std::array kFormats = {JEBENA_CORPUS_FORMATS(JEBENA_FORMAT_ADDRESS)};
#undef JEBENA_FORMAT_ADDRESS

// A file that has been read, and the place of its format in kFormats.
struct Origin {
  std::string path;
  Index format = 0;

  // Whether the two add to each other, where they are about one recording.
  bool Complements(const Origin &other) const {
    return path == other.path ||
           (format == other.format && kFormats[format]->scope != Scope::kRecording);
  }
};

std::string SpokenLetters(const std::string &text) {
  TextNormalizer normalizer = TextNormalizer::ForScoring();
  normalizer.tags = "remove";
  return Join(SplitWords(normalizer(text)), "");
}

class FolderReader {
 public:
  explicit FolderReader(SourceCorpus *corpus) : corpus_(corpus), unread_(corpus->Files()) {}

  void Read() {
    ReadFiles([](Scope scope) { return scope == Scope::kRecording; });
    // A manifest may be of other audio, or of an earlier state of this.
    if (corpus_->entries.empty() || !corpus_->UntranscribedAudio().empty()) {
      ReadFiles([](Scope scope) { return scope != Scope::kRecording; });
    } else {
      ReadFiles([](Scope scope) { return scope == Scope::kList; });
    }
    for (const auto &[format, count] : counts_)
      JEBENA_LOG << "Read " << Counted(count, "file") << " as " << kFormats[format]->name << ".";
    KeepOneTranscriptEach();
    if (origins_.empty()) ReadWordFolders(corpus_);
    if (corpus_->AudioFolder().Audio().empty() && corpus_->entries.empty())
      JEBENA_ERROR << corpus_->Source() << " holds no audio files that can be imported. If they "
                   << "are elsewhere, give their folder with --audio-dir.";
    CheckNoneIsUnread(unread_, corpus_);
    AddUntranscribedAudio();
    if (corpus_->Options().folders_are_speakers) TakeFoldersForSpeakers();
  }

 private:
  void ReadFiles(bool (*is_wanted)(Scope)) {
    std::vector<std::string> left;
    std::map<std::string, std::map<std::string, Index>> manifests;  // By folder.
    for (const std::string &relative : unread_) {
      SourceFile file = corpus_->Open(relative);
      bool is_taken = true;  // Also if it is skipped for a fault.
      corpus_->TryRow(file.Path(), [&] {
        const Index format = Identify(&file, is_wanted);
        is_taken = format >= 0;
        if (is_taken && kFormats[format]->scope == Scope::kManifest) {
          manifests[file.Folder()].emplace(relative, format);
        } else if (is_taken) {
          ReadFile(&file, format);
        }
      });
      if (!is_taken) left.push_back(relative);
    }
    unread_ = std::move(left);
    for (const auto &[folder, formats] : manifests) ReadOneManifest(folder, formats);
  }

  // `formats` has those of a folder's manifests, by their paths.
  void ReadOneManifest(const std::string &folder, const std::map<std::string, Index> &formats) {
    auto chosen = formats.begin();
    std::vector<std::string> paths;
    for (auto some = formats.begin(); some != formats.end(); ++some) {
      if (WithoutCompression(some->first) == folder + "validated.tsv") chosen = some;
      paths.push_back(corpus_->Open(some->first).Path());
    }
    SourceFile file = corpus_->Open(chosen->first);
    if (Size(paths) > 1) {
      // Common Voice's other tables are parts of that one, or clips that listeners have not passed.
      if (file.Name() != "validated.tsv")
        JEBENA_ERROR << "There are several manifests, which may be different sets: "
                     << FirstFew(paths) << ". Name one in place of the folder.";
      JEBENA_WARN << "Of " << FirstFew(paths) << ", reading only " << file.Name()
                  << ". To import another, name it in place of the folder.";
    }
    ReadFile(&file, chosen->second);
  }

  // -1 if the file has none of these formats.
  Index Identify(SourceFile *file, bool (*is_wanted)(Scope)) const {
    const bool may_be_list = corpus_->AreFilesChosen() || !IsProseAboutCorpus(*file);
    for (Index i = 0; i < Size(kFormats); ++i) {
      const Scope scope = kFormats[i]->scope;
      if (is_wanted(scope) && (scope == Scope::kRecording || may_be_list) &&
          kFormats[i]->matches(file, corpus_))
        return i;
    }
    return -1;
  }

  void ReadFile(SourceFile *file, Index format) {
    corpus_->CheckSurvives(file->Path());
    const Index first = Size(corpus_->entries);
    origins_.push_back({file->Path(), format});
    try {
      kFormats[format]->read(file, corpus_);
    } catch (const Error &) {
      corpus_->entries.resize(first);
      throw;
    }
    ResolveEntries(file->Path(), first, corpus_);
    origin_of_entry_.resize(corpus_->entries.size(), Size(origins_) - 1);
    if (Size(corpus_->entries) > first) ++counts_[format];
  }

  // Tools often write the same transcript in several formats.
  void KeepOneTranscriptEach() {
    std::vector<ManifestEntry> &entries = corpus_->entries;
    std::unordered_map<std::string, Index> chosen;  // The origin, by audio.
    for (Index i = 0; i < Size(entries); ++i) {
      Index &best = chosen.emplace(entries[i].audio, origin_of_entry_[i]).first->second;
      if (origins_[origin_of_entry_[i]].format < origins_[best].format) best = origin_of_entry_[i];
    }
    std::vector<ManifestEntry> kept;
    std::map<std::string, std::map<Index, std::string>> others;  // Words, by audio and origin.
    for (Index i = 0; i < Size(entries); ++i) {
      if (origins_[origin_of_entry_[i]].Complements(origins_[chosen.at(entries[i].audio)])) {
        kept.push_back(std::move(entries[i]));
      } else if (entries[i].text) {
        others[entries[i].audio][origin_of_entry_[i]] += *entries[i].text + " ";
      }
    }
    entries = std::move(kept);
    CompareWithChosen(others, chosen);
  }

  void CompareWithChosen(const std::map<std::string, std::map<Index, std::string>> &others,
                         const std::unordered_map<std::string, Index> &chosen) const {
    std::unordered_map<std::string, std::string> words;
    for (const ManifestEntry &entry : corpus_->entries) {
      if (others.count(entry.audio) > 0) words[entry.audio] += entry.text.value_or("") + " ";
    }
    std::vector<std::string> repeats, overridden;
    for (const auto &[audio, texts] : others) {
      const Origin &used = origins_[chosen.at(audio)];
      const std::string letters = SpokenLetters(words[audio]);
      for (const auto &[place, text] : texts) {
        const Origin &other = origins_[place];
        if (SpokenLetters(text) == letters) {
          repeats.push_back(other.path);
        } else if (kFormats[used.format] == &kTextTable && kFormats[other.format] == &kPlainText) {
          overridden.push_back(other.path);  // A list is made from such files, and then corrected.
        } else {
          corpus_->TryRow(other.path, [&, &path = audio] {
            JEBENA_ERROR << used.path << " gives other words for " << path
                         << ". Choose by the end of the name, as with --transcripts=.srt.";
          });
        }
      }
    }
    if (!repeats.empty())
      JEBENA_LOG << "Passed over " << Counted(Size(repeats), "transcript")
                 << " with the same words as another, such as " << repeats[0]
                 << ". --transcripts=ENDING chooses among them.";
    if (!overridden.empty())
      JEBENA_WARN << "Lines of 'NAME words' take the place of the different words in "
                  << FirstFew(overridden) << ". --transcripts=.txt reads those files alone.";
  }

  void AddUntranscribedAudio() {
    const Index first = Size(corpus_->entries);
    for (const std::string &audio : corpus_->UntranscribedAudio()) {
      ManifestEntry entry;
      entry.where = corpus_->AudioFolder().Path(audio);
      corpus_->Add(entry, {audio});
    }
    if (first == 0 || corpus_->Options().KeepsUntranscribed())
      ResolveEntries(corpus_->Source(), first, corpus_);
  }

  void TakeFoldersForSpeakers() {
    const std::string top = corpus_->AudioFolder().Absolute("");
    for (ManifestEntry &entry : corpus_->entries) {
      const std::size_t slash = entry.audio.find('/', top.size());
      if (StartsWith(entry.audio, top) && slash != std::string::npos)
        entry.speaker = entry.audio.substr(top.size(), slash - top.size());
    }
  }

  SourceCorpus *corpus_;
  std::vector<std::string> unread_;
  std::vector<Origin> origins_;
  std::vector<Index> origin_of_entry_;
  std::map<Index, Index> counts_;  // Of files that gave utterances, by format.
};

}  // namespace

void ReadEntries(SourceFile *file, SourceCorpus *corpus) {
  file->PeekLine(0);  // That it is missing matters more than what its name suggests.
  const auto format = std::find_if(kFormats.begin(), kFormats.end(),
                                   [&](const auto *some) { return some->matches(file, corpus); });
  if (format == kFormats.end()) JEBENA_ERROR << WhyUnread({file->Path()});
  if ((*format)->scope != Scope::kRecording) return (*format)->read(file, corpus);
  corpus->TryRow(file->Path(), [&] { (*format)->read(file, corpus); });
}

void ReadCorpus(SourceCorpus *corpus) {
  if (corpus->IsFolder()) {
    FolderReader(corpus).Read();
  } else {
    if (!corpus->Options().transcripts.empty())
      JEBENA_ERROR << "--transcripts chooses among the files of a folder, but " << corpus->Source()
                   << " is none. To leave out a manifest's text, give --columns=text=.";
    SourceFile file(corpus->Source());
    corpus->CheckSurvives(file.Path());
    ReadEntries(&file, corpus);
    CheckNoneIsUnread({}, corpus);
    if (corpus->entries.empty()) JEBENA_ERROR << file.Path() << " has no utterances to import.";
    ResolveEntries(file.Path(), 0, corpus);
  }
  if (const auto &shared = corpus->SharedTranscripts(); !shared.empty())
    JEBENA_WARN << "Some audio files have the same transcript file as another, such as "
                << shared[0]
                << ". All are imported; if they are copies in other formats, keep only one.";
}

}  // namespace jebena
