// VCTK has txt/p225/p225_001.txt. Its audio is wav48/p225/p225_001.wav or, from version 0.92 on,
// wav48_silence_trimmed/p225/p225_001_mic1.flac and for most speakers also _mic2.flac.

#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

// The best first.
std::vector<std::string> VctkRecordings(const SourceFile &file, SourceCorpus *corpus) {
  std::vector<std::string> all;
  for (const char *microphone : {"_mic1", "", "_mic2"}) {
    for (const std::string &audio : corpus->AudioNamed(file, file.Stem() + microphone))
      all.push_back(audio);
  }
  return all;
}

bool IsVctk(SourceFile *file, SourceCorpus *corpus) {
  const std::string speaker = FolderNameOf(file->Folder());
  return file->EndsIn(".txt") && EndsWith("/" + file->Folder(), "/txt/" + speaker + "/") &&
         StartsWith(file->Name(), speaker + "_") && !VctkRecordings(*file, corpus).empty();
}

void ReadVctk(SourceFile *file, SourceCorpus *corpus) {
  const std::vector<std::string> recordings = VctkRecordings(*file, corpus);
  for (Index i = 1; i < Size(recordings); ++i) corpus->PassOver(recordings[i]);
  if (Size(recordings) > 1)
    corpus->Note("Taking each utterance once, from the first microphone (_mic1) if it has that.");
  ManifestEntry entry;
  entry.where = file->Path();
  entry.recording = file->Stem();
  entry.speaker = FolderNameOf(file->Folder());
  entry.text = file->ReadAsTranscript();
  corpus->Add(entry, {recordings[0]});
}

}  // namespace

const CorpusFormat kVctk = {"VCTK's transcripts", CorpusFormat::Scope::kRecording, IsVctk,
                            ReadVctk};

}  // namespace jebena
