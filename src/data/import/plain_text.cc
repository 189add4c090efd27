// The whole of a.txt, a.wav.txt or a.lab is the transcript of a.wav.

#include <algorithm>

#include "data/import/formats.h"

namespace jebena {
namespace {

// Without audio that has a closer .txt file: a.wav.txt before a.txt, and that before texts/a.txt.
std::vector<std::string> AudioOfText(const SourceFile &file, SourceCorpus *corpus) {
  std::vector<std::string> audio = corpus->AudioOf(file);
  const auto has_closer = [&](const std::string &path) {
    const std::string name = file.Folder() + file.Stem(), stem = FolderOf(path) + StemOf(path);
    return name != path &&
           (corpus->HasFile(path + ".txt") || (name != stem && corpus->HasFile(stem + ".txt")));
  };
  audio.erase(std::remove_if(audio.begin(), audio.end(), has_closer), audio.end());
  return audio;
}

bool IsPlainText(SourceFile *file, SourceCorpus *corpus) {
  if (!corpus->IsFolder() || !file->EndsIn(".txt .lab") || AudioOfText(*file, corpus).empty())
    return false;
  if (file->EndsIn(".lab") && corpus->HasFile(file->Folder() + file->Stem() + ".txt")) return false;
  // Times are no words.
  return !kSubtitles.matches(file, corpus) && !kAudacityLabels.matches(file, corpus);
}

void ReadPlainText(SourceFile *file, SourceCorpus *corpus) {
  ManifestEntry entry;
  entry.where = file->Path();
  entry.text = file->ReadAsTranscript();
  corpus->Add(entry, AudioOfText(*file, corpus));
}

}  // namespace

const CorpusFormat kPlainText = {"plain transcripts", CorpusFormat::Scope::kRecording, IsPlainText,
                                 ReadPlainText};

}  // namespace jebena
