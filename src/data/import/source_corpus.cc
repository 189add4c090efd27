#include "data/import/source_corpus.h"

#include <algorithm>
#include <utility>

#include "audio/audio_file.h"
#include "base/error.h"
#include "base/file_kind.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/audio_listing.h"
#include "data/dir/table_kind.h"
#include "data/import/audio_paths.h"

namespace jebena {

SourceCorpus::SourceCorpus(std::string source, std::string destination,
                           const ImportOptions &options)
    : Manifest(options.skip_bad_rows),
      source_(std::move(source)),
      destination_(std::move(destination)),
      options_(options),
      names_(options.columns),
      is_folder_(source_ != "-" && IsDirectory(source_)) {
  if (is_folder_) ListFiles();
}

void SourceCorpus::ListFiles() {
  const CorpusFolder &folder = audio_folder_.emplace(source_);
  const std::string ending = Lowercase(options_.transcripts);
  const bool reads_files = ending != "none" && ending != "folders";
  for (const std::string &file : folder.OtherFiles()) {
    const std::string plain = Lowercase(WithoutCompression(file));
    if (!reads_files || !EndsWith(plain, WithoutCompression(ending))) continue;
    // The tables of an earlier import are no part of the corpus.
    if (IsDestinationFile(folder.Path(file)) && FileExists(destination_ + "/" + kNormalizationFile))
      continue;
    files_.push_back(file);
    plain_names_.insert(plain);
  }
  if (reads_files && !ending.empty() && files_.empty())
    JEBENA_ERROR << "No file in " << source_ << " ends in " << Quoted(options_.transcripts)
                 << ". --transcripts takes the end of a name, such as .srt, or folders, or none.";
  if (folder.Audio().empty() && !options_.audio_dir.empty()) audio_folder_.reset();
}

SourceFile SourceCorpus::Open(const std::string &relative) const {
  return SourceFile(source_ + (EndsWith(source_, "/") ? "" : "/") + relative, FolderOf(relative));
}

bool SourceCorpus::HasFile(const std::string &relative) const {
  return plain_names_.count(Lowercase(relative)) > 0;
}

bool SourceCorpus::IsDestinationFile(const std::string &path) const {
  const std::string name = path.substr(FolderOf(path).size());
  const auto &kinds = TableKind::All();
  const bool is_written =
      std::count(kSettingsFiles.begin(), kSettingsFiles.end(), name) > 0 ||
      std::any_of(kinds.begin(), kinds.end(), [&](const auto &kind) { return kind.name == name; });
  return is_written && AreOneFile(FolderOf(path) + ".", destination_);
}

void SourceCorpus::CheckSurvives(const std::string &path) const {
  if (IsDestinationFile(path))
    JEBENA_ERROR << path << " is part of the source, and the data directory would replace it. "
                 << "Import into another folder.";
}

const CorpusFolder &SourceCorpus::AudioFolder() {
  if (audio_folder_) return *audio_folder_;
  is_audio_apart_ = !options_.audio_dir.empty();
  const std::string beside = FolderOf(source_).empty() ? "./" : FolderOf(source_);
  return audio_folder_.emplace(is_audio_apart_ ? options_.audio_dir : beside);
}

std::vector<std::string> SourceCorpus::AudioNamed(const SourceFile &file, const std::string &name) {
  const CorpusFolder &folder = AudioFolder();
  // Transcripts that lie elsewhere count as a tree within the audio's, under a name never listed.
  return folder.FindAudio((is_audio_apart_ ? ".elsewhere/" : "") + file.Folder(), name);
}

std::vector<std::string> SourceCorpus::AudioOf(const SourceFile &file, bool may_have_language) {
  std::vector<std::string> audio = AudioNamed(file, file.Stem());
  const std::string stem = file.Stem();
  const std::size_t dot = stem.rfind('.');
  const bool has_language = dot != std::string::npos &&
                            stem.find_first_of("0123456789", dot) != dot + 1;  // Not take.2.srt.
  return audio.empty() && may_have_language && has_language ? AudioNamed(file, stem.substr(0, dot))
                                                            : audio;
}

const SourceCorpus::AudioShape &SourceCorpus::ShapeOf(const std::string &path) {
  if (const auto known = shapes_.find(path); known != shapes_.end()) return known->second;
  const AudioFile file = AudioFile::FromPath(path);
  return shapes_[path] = {file.NumSamples(), file.NumChannels(), file.SampleRate()};
}

void SourceCorpus::Add(ManifestEntry entry, const std::vector<std::string> &audio) {
  if (Size(audio) > 1) shared_transcripts_.push_back(entry.where);
  for (const std::string &path : audio) {
    entry.audio = AudioFolder().Absolute(path);
    entries.push_back(entry);
  }
}

std::vector<std::string> SourceCorpus::AudioOfLine(const SourceFile &file,
                                                   const std::string &name) {
  if (std::vector<std::string> audio = AudioNamed(file, name); !audio.empty()) return audio;
  if (audio_by_id_.empty()) {
    std::map<std::string, std::string> ids;
    for (const std::string &audio : AudioFolder().Audio()) ids["/" + audio];
    NameRecordings(&ids);
    for (const auto &[path, id] : ids) audio_by_id_[id] = path.substr(1);
  }
  const auto found =
      audio_by_id_.find(HasAudioExtension(name) ? name.substr(0, name.rfind('.')) : name);
  if (found != audio_by_id_.end()) return {found->second};
  lines_without_audio_.push_back(file.Where() + " (" + Quoted(name) + ")");
  return {};
}

void SourceCorpus::AddLine(const SourceFile &file, const std::string &name, ManifestEntry entry) {
  entry.where = file.Where();
  Add(std::move(entry), AudioOfLine(file, name));
}

void SourceCorpus::Note(const std::string &sentence) {
  if (notes_.insert(sentence).second) JEBENA_LOG << sentence;
}

std::vector<std::string> SourceCorpus::UntranscribedAudio() {
  std::unordered_set<std::string_view> transcribed;
  for (const ManifestEntry &entry : entries) {
    if (entry.text) transcribed.insert(entry.audio);
  }
  std::vector<std::string> audio;
  for (const std::string &path : AudioFolder().Audio()) {
    if (transcribed.count(AudioFolder().Absolute(path)) == 0 && passed_over_.count(path) == 0)
      audio.push_back(path);
  }
  return audio;
}

}  // namespace jebena
