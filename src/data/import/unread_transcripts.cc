#include "data/import/unread_transcripts.h"

#include <algorithm>
#include <set>

#include "base/counted.h"
#include "base/error.h"
#include "base/file_kind.h"
#include "base/strings.h"
#include "data/audio_listing.h"

namespace jebena {
namespace {

constexpr Index kNumSampledLines = 200;

bool ContainsAny(const std::string &text, std::string_view parts) {
  const std::vector<std::string> list = Split(parts, ' ');
  return std::any_of(list.begin(), list.end(),
                     [&](const std::string &part) { return text.find(part) != std::string::npos; });
}

bool IsBeyondAscii(char c) { return (c & 0x80) != 0; }

bool IsAboutCorpus(const SourceFile &file) {
  static const std::set<std::string> topics = [] {
    const std::vector<std::string> words = SplitWords(
        "about attribution attributions authors books changelog changes chapters "
        "citation contributors copying copyright credits description dict dictionary hotwords info "
        "lexicon licence license log md5sum md5sums note notes notice readme requirements "
        "sha256sums "
        "source sources speaker speakers spk2gender spk2utt spkrinfo terms todo tokens update "
        "utt2spk version vocab");
    return std::set<std::string>(words.begin(), words.end());
  }();
  std::string name = Lowercase(file.Stem());
  const std::string folder = "/" + Lowercase(file.Folder());
  if (ContainsAny(folder, "/doc/ /docs/")) return true;
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == '_' || c == '-' || c == '.'; }, ' ');
  const std::vector<std::string> words = SplitWords(name);
  // speaker_1.txt and note-2.txt are transcripts.
  return !words.empty() && (topics.count(words.front()) > 0 || topics.count(words.back()) > 0) &&
         !ContainsAny(name, "transcri") &&
         (Size(words) == 1 || name.find_first_of("0123456789") == std::string::npos);
}

bool IsTable(const SourceFile &file) { return file.EndsIn(".csv .tsv .json .jsonl .list"); }

// None if it is not text.
std::vector<std::string> SampleOf(SourceFile *file) {
  try {
    return file->PeekLines(kNumSampledLines);
  } catch (const MachineError &) {
    throw;
  } catch (const Error &) {
    return {};
  }
}

class TranscriptDetector {
 public:
  explicit TranscriptDetector(SourceCorpus *corpus) : corpus_(corpus) {
    for (const std::string &audio : corpus->UntranscribedAudio()) {
      untranscribed_.insert(audio);
      untranscribed_stems_.insert(StemOf(audio));
    }
  }

  bool IsAllTranscribed() const { return untranscribed_.empty(); }

  // Whether it has the name of audio that has a transcript.
  bool IsCompanion(const SourceFile &file) const {
    const std::vector<std::string> audio = corpus_->AudioOf(file, /*may_have_language=*/true);
    return !audio.empty() && untranscribed_.count(audio[0]) == 0;
  }

  bool HoldsTranscripts(SourceFile *file) const {
    if (IsCompanion(*file)) return false;
    if (!corpus_->AudioOf(*file, /*may_have_language=*/true).empty()) return IsTranscript(file);
    if (HasTranscriptExtension(*file)) return true;
    if (IsProseAboutCorpus(*file)) return false;
    if (file->EndsIn(".txt"))
      return (!IsAllTranscribed() || HasPairs(file->Folder())) && !IsListOfNames(file);
    if (IsAllTranscribed()) return false;
    if (MayBeList(*file) && NamesAudioBesideWords(file)) return true;
    // Such as a spreadsheet.
    return ContainsAny(Lowercase(file->Name()), "transcri") && !file->EndsIn(".py .sh .log .conf");
  }

 private:
  static bool MayBeList(const SourceFile &file) {
    return file.Name().find('.') == std::string::npos || IsTable(file) ||
           file.EndsIn(".psv .tab .xml .yaml .lst .data .dat .text .trans .ref .utf8");
  }

  // Of a file that has the name of audio.
  static bool IsTranscript(SourceFile *file) {
    if (HasTranscriptExtension(*file) || file->EndsIn(".txt .text .doc .docx .odt .rtf"))
      return true;
    if (file->EndsIn(".info.json .description .log .cue .rttm .md5 .sh .py .conf .html"))
      return false;
    const std::vector<std::string> lines = SampleOf(file);
    if (!IsTable(*file) && !file->EndsIn(".xml .yaml .yml"))
      return std::any_of(lines.begin(), lines.end(), IsPhrase);
    return ContainsAny(Lowercase(Join(lines)),
                       "\"text\" \"word <text <word transcript sentence \ttext ,text");
  }

  static bool IsListOfNames(SourceFile *file) {
    const std::vector<std::string> lines = SampleOf(file);
    const auto is_name = [&](const std::string &line) {
      return HasAudioExtension(line) || (Size(lines) > 1 && Size(SplitWords(line)) == 1 &&
                                         std::none_of(line.begin(), line.end(), IsBeyondAscii));
    };
    return !lines.empty() && std::all_of(lines.begin(), lines.end(), is_name);
  }

  // Whether other .txt files of this folder have audio.
  bool HasPairs(const std::string &folder) const {
    if (!paired_folders_) {
      paired_folders_.emplace();
      for (const std::string &relative : corpus_->Files()) {
        const SourceFile file = corpus_->Open(relative);
        if (file.EndsIn(".txt") && IsCompanion(file)) paired_folders_->insert(file.Folder());
      }
    }
    return paired_folders_->count(folder) > 0;
  }

  // Whether a line names audio with no transcript, and has a phrase, which a label would not be.
  bool NamesAudioBesideWords(SourceFile *file) const {
    for (std::string line : SampleOf(file)) {
      for (char &c : line) {
        if (std::string_view(",;|\t\"(){}[]<>=:").find(c) != std::string_view::npos) c = '\n';
      }
      bool names_audio = false, has_phrase = false;
      for (const std::string &cell : Split(line, '\n')) {
        std::vector<std::string> words = SplitWords(cell);
        if (!words.empty() && untranscribed_stems_.count(NameIn(words[0])) > 0) {
          names_audio = true;
          words.erase(words.begin());
        }
        has_phrase |= IsPhrase(Join(words));
      }
      if (names_audio && has_phrase) return true;
    }
    return false;
  }

  static std::string NameIn(const std::string &path) {
    return HasAudioExtension(path) ? StemOf(path) : path.substr(FolderOf(path).size());
  }

  SourceCorpus *corpus_;
  std::set<std::string> untranscribed_, untranscribed_stems_;
  mutable std::optional<std::set<std::string>> paired_folders_;
};

void CheckLinesHaveAudio(SourceCorpus *corpus) {
  const std::vector<std::string> &lines = corpus->LinesWithoutAudio();
  if (lines.empty()) return;
  const std::string facts = "No one audio file has the name in " + Counted(Size(lines), "line") +
                            " of transcripts: " + FirstFew(lines) + ".";
  // A whole corpus's list is often kept with a part of its audio.
  if (!corpus->entries.empty() && corpus->UntranscribedAudio().empty()) {
    JEBENA_WARN << facts;
    return;
  }
  corpus->TryRow(corpus->Source(), [&] {
    JEBENA_ERROR << facts << " Correct the names, or give the audio's folder with --audio-dir.";
  });
}

}  // namespace

bool IsProseAboutCorpus(const SourceFile &file) { return IsAboutCorpus(file) && !IsTable(file); }

bool HasTranscriptExtension(const SourceFile &file) {
  return file.EndsIn(
      ".textgrid .srt .vtt .stm .lab .wrd .phn .trn .transcription .ctm .mlf .eaf .trs .cha .exb "
      ".ass .ssa .sbv .smi .ttml .dfxp .lrc");
}

std::string WhyUnread(const std::vector<std::string> &paths) {
  return "Transcripts were not read from " + Counted(Size(paths), "file") + ": " + FirstFew(paths) +
         ". Either no one audio file has the same name, or the format is not one that "
         "import-data --help lists. Give the audio's folder with --audio-dir, name a manifest in "
         "place of the folder, or import audio alone with --transcripts=none.";
}

void CheckNoneIsUnread(const std::vector<std::string> &files, SourceCorpus *corpus) {
  CheckLinesHaveAudio(corpus);
  if (files.empty()) return;
  const TranscriptDetector detector(corpus);
  std::vector<std::string> unread, spare, tables;
  for (const std::string &relative : files) {
    SourceFile file = corpus->Open(relative);
    if (corpus->AreFilesChosen()
            ? !IsAboutCorpus(file) && !detector.IsCompanion(file) &&
                  (!detector.IsAllTranscribed() || HasTranscriptExtension(file))
            : detector.HoldsTranscripts(&file)) {
      unread.push_back(file.Path());
    } else if (HasTranscriptExtension(file) ||
               (file.EndsIn(".txt") && detector.IsCompanion(file))) {
      spare.push_back(file.Path());
    } else if (IsTable(file) && !file.EndsIn(".book.tsv") && !IsAboutCorpus(file)) {
      tables.push_back(file.Path());
    }
  }
  if (!unread.empty()) corpus->TryRow(corpus->Source(), [&] { JEBENA_ERROR << WhyUnread(unread); });
  if (!spare.empty())
    JEBENA_LOG << "Passed over " << Counted(Size(spare), "file")
               << " about audio that has a transcript, such as " << spare[0] << ".";
  if (!tables.empty())
    JEBENA_WARN << "Passed over " << Counted(Size(tables), "table") << ", such as " << tables[0]
                << ". To take transcripts from one, name it in place of the folder.";
}

}  // namespace jebena
