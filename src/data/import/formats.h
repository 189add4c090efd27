#pragma once

#include "data/import/source_corpus.h"
#include "data/import/source_file.h"

namespace jebena {

// A way to write down what is said in audio. To add one, define it in a file of its own and name it
// in the list below.
struct CorpusFormat {
  enum class Scope {
    kRecording,  // A file for each recording, which has its name.
    kList,       // Lines that name audio, in any number of files.
    kManifest,   // Rows with paths. Several such files in one folder are different sets.
  };

  const char *name;  // For the log: "Read 3 files as ...".
  Scope scope;
  // Whether the file is of this format. It may look ahead in it.
  bool (*matches)(SourceFile *file, SourceCorpus *corpus);
  // Adds the file's utterances to the corpus.
  void (*read)(SourceFile *file, SourceCorpus *corpus);
};

// The first that matches reads a file. Of a recording's transcripts, the first here is used.
#define JEBENA_CORPUS_FORMATS(X) \
  X(kTimit)                      \
  X(kVctk)                       \
  X(kLibriTts)                   \
  X(kTextTable)                  \
  X(kPlainText)                  \
  X(kTextGrid)                   \
  X(kStm)                        \
  X(kSubtitles)                  \
  X(kAudacityLabels)             \
  X(kLibriTtsTable)              \
  X(kSphinxTranscription)        \
  X(kSpeechBrainJson)            \
  X(kLhotseManifest)             \
  X(kJsonManifest)               \
  X(kLjSpeech)                   \
  X(kCsvManifest)

#define JEBENA_DECLARE_FORMAT(format) extern const CorpusFormat format;
JEBENA_CORPUS_FORMATS(JEBENA_DECLARE_FORMAT)
#undef JEBENA_DECLARE_FORMAT

// Whether the file begins as subtitles do, whatever its name; and their lines, without times,
// markup or the names of speakers.
bool HasCues(SourceFile *file);
std::string TextOfCues(SourceFile *file);

}  // namespace jebena
