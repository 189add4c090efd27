#include "base/overwrite.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

std::atomic<bool> notes_inputs{false};
thread_local int num_inspections = 0;

// Hashes, since a corpus may have millions of files.
struct NotedInputs {
  std::mutex mutex;
  std::unordered_set<std::uint64_t> identities;
  std::vector<std::function<void()>> postponed;
};

NotedInputs &Noted() {
  static auto *const inputs = new NotedInputs;  // Threads may still read while the process ends.
  return *inputs;
}

// With the time, since a deleted file's inode is soon given to another.
std::uint64_t Identity(const struct stat &status) {
  const std::uint64_t fields[] = {status.st_dev, status.st_ino,
                                  static_cast<std::uint64_t>(status.st_mtim.tv_sec),
                                  static_cast<std::uint64_t>(status.st_mtim.tv_nsec)};
  return std::hash<std::string_view>()({reinterpret_cast<const char *>(fields), sizeof fields});
}

// Not through Input, which would make the file an input.
std::string HeadOf(const std::string &path) {
  std::string head(kFileKindHeadSize, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file) ThrowSystemError(errno, "Cannot look into " + path + " before replacing it");
  head.resize(file.read(head.data(), Size(head)).gcount());
  return head;
}

bool MayPassFor(FileKind written, FileKind found, std::string_view head) {
  if (written == found) return true;
  // Digits and token ids are words too, and short alignments look like words.
  if (written == FileKind::kWords && found == FileKind::kNumbers)
    return head.find_first_of(std::string_view(".\0", 2)) == std::string_view::npos;
  return written == FileKind::kAlignments && found == FileKind::kWords &&
         head.find("<eps>") != std::string_view::npos;
}

// What the file is a transcript of, or is part of; empty if nothing beside it suggests so.
std::string AudioBeside(const std::filesystem::path &path) {
  const std::string name = path.filename();
  for (const char *table : {"text", "segments", "utt2spk", "spk2utt", "spk2gender", "stm",
                            "reco2file_and_channel", "wav.scp"}) {
    if (name != table) continue;
    for (const char *list : {"wav.scp", "feats.scp"})
      if (FileExists(path.parent_path() / list)) return "is part of a data directory";
  }
  const std::string extension = Lowercase(path.extension().string());
  const auto transcripts = {".txt", ".lab", ".srt", ".vtt", ".ctm", ".json", ".stm", ".textgrid"};
  if (std::find(transcripts.begin(), transcripts.end(), extension) == transcripts.end()) return "";
  // a.txt, a.wav.txt and a.en.srt all go with a.wav.
  for (std::filesystem::path stem = path; stem.has_extension();) {
    stem.replace_extension();
    if (HasAudioExtension(stem.string()) && FileExists(stem))
      return "lies beside " + stem.string() + ", and may have been typed or corrected";
    for (const std::string &lower : AudioExtensions()) {
      std::string upper = lower;
      for (char &c : upper) c = static_cast<char>(std::toupper(c));
      for (const std::string &audio : {stem.string() + lower, stem.string() + upper})
        if (FileExists(audio))
          return "lies beside " + audio + ", and may have been typed or corrected";
    }
  }
  return "";
}

}  // namespace

void OverwriteOptions::Register(OptionSet *options) {
  options->Register("overwrite", &overwrite,
                    "Replace a file of another kind, or a transcript beside its audio");
}

OverwriteOptions &OverwriteOptions::Global() {
  static OverwriteOptions options;
  return options;
}

void StartNotingInputs() { notes_inputs = true; }

void NoteInput(const struct stat &status) {
  if (!notes_inputs || num_inspections > 0 || !S_ISREG(status.st_mode)) return;
  const std::lock_guard lock(Noted().mutex);
  Noted().identities.insert(Identity(status));
}

void NoteInput(const std::string &path) {
  struct stat status {};
  if (notes_inputs && stat(path.c_str(), &status) == 0) NoteInput(status);
}

void NoteInputAt(const std::string &location) {
  if (!notes_inputs || StartsWith(location, "|")) return;
  const InputName name = InputName::Parse(
      EndsWith(location, "]") ? location.substr(0, location.rfind('[')) : location);
  // A script's lines mostly point into the archive of the line before.
  thread_local std::string last_target;
  if (std::exchange(last_target, name.target) == name.target) return;
  if (name.kind == InputName::Kind::kCommand) NoteInputsOfCommand(name.target);
  if (name.kind == InputName::Kind::kFile) NoteInput(name.target);
}

void NoteInputsOfCommand(std::string_view command) {
  if (!notes_inputs) return;
  for (std::size_t begin = 0; begin < command.size();) {
    const char quote = command[begin];
    const bool is_quoted = quote == '\'' || quote == '"';
    const std::size_t end =
        is_quoted ? command.find(quote, ++begin) : command.find_first_of(" \t|;<=:()'\"", begin);
    const std::string word(command.substr(begin, end - begin));
    if (!word.empty()) NoteInput(word);
    if (is_quoted) NoteInputsOfCommand(word);
    if (end == std::string_view::npos) break;
    begin = is_quoted || word.empty() ? end + 1 : end;
  }
}

void NoteInputsWhenNeeded(std::function<void()> note) {
  const std::lock_guard lock(Noted().mutex);
  if (notes_inputs) Noted().postponed.push_back(std::move(note));
}

OutputInspection::OutputInspection() { ++num_inspections; }
OutputInspection::~OutputInspection() { --num_inspections; }

void CheckIsNoInput(const std::string &path) {
  struct stat status {};
  if (!notes_inputs || stat(path.c_str(), &status) != 0) return;
  std::unique_lock lock(Noted().mutex);
  const std::vector<std::function<void()>> postponed = std::exchange(Noted().postponed, {});
  lock.unlock();
  for (const std::function<void()> &note : postponed) note();
  lock.lock();
  if (Noted().identities.count(Identity(status)) > 0)
    JEBENA_ERROR << "Refusing to replace " << path << ", which this command reads. Give the output "
                 << "another name.";
}

std::string ObjectionToReplacing(const std::string &path, FileKind kind) {
  if (OverwriteOptions::Global().overwrite) return "";
  const std::string head = HeadOf(path);
  if (Trim(head).empty()) return "";
  const auto refusal = [&](const std::string &reason) {
    return "Refusing to replace " + path + ", which " + reason +
           ". Give the output another name, or give --overwrite.";
  };
  if (const FileKind found = KindOfFile(head); !MayPassFor(kind, found, head)) {
    std::string objection =
        refusal(std::string("holds ") + Describe(found) + " and not " + Describe(kind));
    if (!IsText(kind) || head.find('\0') != std::string::npos) JEBENA_ERROR << objection;
    return objection;
  }
  const std::string place = AudioBeside(path);
  return place.empty() ? "" : refusal(place);
}

}  // namespace jebena
