// TIMIT has TRAIN/DR1/SPEAKER/SA1.WAV. Each line of the SA1.TXT, SA1.WRD and SA1.PHN beside it is a
// first sample, a last one, and the sentence, a word or a phone. HTK's .lab files look like the
// last.

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

struct CountedLine {
  Index start = 0, end = 0;
  std::string label;
};

std::optional<CountedLine> ParseCountedLine(const std::string &line) {
  const std::vector<std::string> fields = SplitWords(line);
  if (Size(fields) < 3) return std::nullopt;
  const Index start = ParseNumber<Index>(fields[0]).value_or(-1);
  const Index end = ParseNumber<Index>(fields[1]).value_or(-1);
  if (start < 0 || end < start) return std::nullopt;
  return CountedLine{start, end, Join({fields.begin() + 2, fields.end()})};
}

bool IsTimitSentenceName(const std::string &stem) {
  const std::string name = Lowercase(stem);
  return (StartsWith(name, "sa") || StartsWith(name, "si") || StartsWith(name, "sx")) &&
         ParseNumber<int>(name.substr(2));
}

bool IsTimit(SourceFile *file, SourceCorpus *corpus) {
  if (!corpus->IsFolder() || !file->EndsIn(".txt .wrd .phn .lab")) return false;
  const std::vector<std::string> audio = corpus->AudioOf(*file);
  const auto has = [&](const char *extension) {
    return corpus->HasFile(file->Folder() + file->Stem() + extension);
  };
  if (audio.empty() || (!file->EndsIn(".txt") && has(".txt"))) return false;
  if (file->EndsIn(".phn") && !corpus->AreFilesChosen()) return false;

  Index end = 0;
  const std::vector<std::string> lines = file->PeekLines(1000);
  for (const std::string &line : lines) {
    const std::optional<CountedLine> counted = ParseCountedLine(line);
    if (!counted) return false;
    end = counted->end;
  }
  if (file->EndsIn(".wrd .phn")) return !lines.empty();
  // A transcript may well begin with two numbers.
  if (end < 1000) return false;
  if (Size(lines) > 1 || has(".wrd") || has(".phn") || IsTimitSentenceName(file->Stem()))
    return true;
  const SourceCorpus::AudioShape &shape = corpus->ShapeOf(corpus->AudioFolder().Absolute(audio[0]));
  const auto is_length = [&](double rate) {
    return std::abs(end / rate - shape.Seconds()) < 0.2 * shape.Seconds();
  };
  return is_length(shape.sample_rate) || is_length(16000);  // It may have been resampled.
}

void ReadTimit(SourceFile *file, SourceCorpus *corpus) {
  std::vector<std::string> audio = corpus->AudioOf(*file);
  // Many copies of the corpus have each SPHERE file converted beside it.
  for (const std::string &copy : {audio[0] + ".wav", FolderOf(audio[0]) + file->Stem() + ".wav"}) {
    if (copy != audio[0]) corpus->PassOver(copy);
  }
  audio.resize(1);
  ManifestEntry entry;
  entry.where = file->Path();
  entry.text = "";
  for (std::string line; file->Next(&line);) {
    const std::optional<CountedLine> counted = ParseCountedLine(line);
    if (!counted)
      JEBENA_ERROR << "Line " << file->LineNumber() << " does not begin with two sample numbers.";
    *entry.text += counted->label + " ";
  }
  // Every speaker has an SA1.
  if (IsTimitSentenceName(file->Stem()) || (!FolderOf(audio[0]).empty() && !file->EndsIn(".lab"))) {
    entry.speaker = FolderNameOf(corpus->AudioFolder().Absolute(audio[0]));
    entry.recording = entry.speaker + "_" + file->Stem();
  }
  corpus->Add(entry, audio);
}

}  // namespace

const CorpusFormat kTimit = {"TIMIT's transcripts, without their sample numbers",
                             CorpusFormat::Scope::kRecording, IsTimit, ReadTimit};

}  // namespace jebena
