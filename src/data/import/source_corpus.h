#pragma once

#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "data/import/columns.h"
#include "data/import/corpus_folder.h"
#include "data/import/import_options.h"
#include "data/import/manifest.h"
#include "data/import/source_file.h"

namespace jebena {

// Of a data directory's files, the one that only the importer writes.
inline constexpr char kNormalizationFile[] = "normalization.conf";

// A source while it is read: what a format may ask about it, and the utterances found so far.
class SourceCorpus : public Manifest {
 public:
  struct AudioShape {
    Index num_samples = 0, num_channels = 0;
    int sample_rate = 0;

    double Seconds() const { return static_cast<double>(num_samples) / sample_rate; }
  };

  // `source` is a folder or a file. `destination` is the data directory that will be written.
  SourceCorpus(std::string source, std::string destination, const ImportOptions &options);

  const std::string &Source() const { return source_; }
  const ImportOptions &Options() const { return options_; }
  const ColumnNames &Names() const { return names_; }
  bool IsFolder() const { return is_folder_; }
  // Whether the user has said which files hold the transcripts.
  bool AreFilesChosen() const { return !is_folder_ || !options_.transcripts.empty(); }

  // The files of a source folder that may be read, as paths from it.
  const std::vector<std::string> &Files() const { return files_; }
  SourceFile Open(const std::string &relative) const;
  // Whether Files() has this one, in any case or compression.
  bool HasFile(const std::string &relative) const;
  // Throws if writing the destination would replace this file.
  void CheckSurvives(const std::string &path) const;

  // Where audio is looked for by name. For a source that is a file, it is listed on first use.
  const CorpusFolder &AudioFolder();
  // CorpusFolder::FindAudio, for a name in `file`, and for the name of `file`. That may have a
  // language before its extension, as in talk.en.vtt, if `may_have_language`.
  std::vector<std::string> AudioNamed(const SourceFile &file, const std::string &name);
  std::vector<std::string> AudioOf(const SourceFile &file, bool may_have_language = false);
  // For a name in the line last read, which may also be the id that the audio would be given. A
  // line that has no audio is remembered.
  std::vector<std::string> AudioOfLine(const SourceFile &file, const std::string &name);
  // Opens the file with this absolute path, once.
  const AudioShape &ShapeOf(const std::string &path);

  // Adds the utterance for each of these files of AudioFolder().
  void Add(ManifestEntry entry, const std::vector<std::string> &audio);
  // Likewise for AudioOfLine.
  void AddLine(const SourceFile &file, const std::string &name, ManifestEntry entry);
  // Leaves a file of AudioFolder() out on purpose.
  void PassOver(const std::string &audio) { passed_over_.insert(audio); }
  // Logs how the source is read, unless that has been said.
  void Note(const std::string &sentence);

  // The files of AudioFolder() that no utterance with a transcript has, and are not passed over.
  std::vector<std::string> UntranscribedAudio();
  // "FILE:LINE" of the lines that name no audio.
  const std::vector<std::string> &LinesWithoutAudio() const { return lines_without_audio_; }
  // Those of transcripts that were added for several audio files.
  const std::vector<std::string> &SharedTranscripts() const { return shared_transcripts_; }

 private:
  void ListFiles();
  bool IsDestinationFile(const std::string &path) const;

  std::string source_, destination_;
  const ImportOptions &options_;
  ColumnNames names_;
  bool is_folder_, is_audio_apart_ = false;
  std::optional<CorpusFolder> audio_folder_;
  std::vector<std::string> files_, lines_without_audio_, shared_transcripts_;
  std::unordered_set<std::string> plain_names_, passed_over_;
  std::unordered_map<std::string, AudioShape> shapes_;
  std::unordered_map<std::string, std::string> audio_by_id_;
  std::set<std::string> notes_;
};

}  // namespace jebena
