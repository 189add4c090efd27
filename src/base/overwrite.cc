#include "base/overwrite.h"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "base/command_words.h"
#include "base/error.h"
#include "base/files.h"
#include "base/line_reader.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {
namespace {

namespace fs = std::filesystem;

std::atomic<bool> notes_inputs{false};
thread_local int num_inspections = 0;

// Hashes, since a corpus may have millions of files.
struct NotedInputs {
  std::mutex mutex;
  std::unordered_set<std::uint64_t> identities;
  std::unordered_set<std::string> scripts;
  std::vector<std::string> unread_scripts;
  std::unordered_map<std::string, std::string> recordings;  // By CanonicalStem.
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
  // Symbols need not be in order.
  if (written == FileKind::kSymbols && found == FileKind::kNumbers) return true;
  // Digits and token ids are words too, and short alignments look like words.
  if (written == FileKind::kWords && found == FileKind::kNumbers)
    return head.find_first_of(std::string_view(".\0", 2)) == std::string_view::npos;
  return written == FileKind::kAlignments && found == FileKind::kWords &&
         head.find("<eps>") != std::string_view::npos;
}

void ReadScriptEntries(const std::string &path) {
  try {
    Input input = Input::FromPath(path);
    LineReader reader(&input);
    for (std::string line; reader.Next(&line);)
      NoteInputAt(std::string(Trim(line.substr(std::min(line.find_first_of(" \t"), line.size())))));
  } catch (const Error &) {
    return;  // The script's own reader reports the fault when it gets there.
  }
}

// The same for a.wav and a.txt, by whatever way their folder is reached.
std::string CanonicalStem(const fs::path &path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path, ignored).parent_path(), ignored) / path.stem();
}

// a.txt, a.wav.txt and a.en.srt all go with a.wav. Empty if there is none.
std::string RecordingNamedAs(const fs::path &transcript) {
  {
    const std::string stem = CanonicalStem(transcript);
    const std::lock_guard lock(Noted().mutex);
    if (const auto found = Noted().recordings.find(stem); found != Noted().recordings.end())
      return found->second;
  }
  for (fs::path stem = transcript; stem.has_extension();) {
    stem.replace_extension();
    if (HasAudioExtension(stem.string()) && FileExists(stem)) return stem;
    for (const std::string &lower : AudioExtensions()) {
      std::string upper = lower;
      for (char &c : upper) c = static_cast<char>(std::toupper(c));
      for (const std::string &audio : {stem.string() + lower, stem.string() + upper})
        if (FileExists(audio)) return audio;
    }
  }
  return "";
}

std::string AnyRecordingIn(const fs::path &folder) {
  std::error_code ignored;
  for (const auto &entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored))
    if (HasAudioExtension(entry.path().native())) return entry.path();
  return "";
}

// Why the file's name or place marks it as a user's own work; empty if neither does.
std::string SignOfOwnWork(const fs::path &path) {
  const std::string name = path.filename(), extension = Lowercase(path.extension().string());
  const auto is_among = [](const std::string &word, std::string_view list) {
    const std::vector<std::string> words = SplitWords(list);
    return std::count(words.begin(), words.end(), word) > 0;
  };
  if (is_among(name,
               "text segments utt2spk spk2utt spk2gender stm reco2file_and_channel wav.scp") &&
      (FileExists(path.parent_path() / "wav.scp") || FileExists(path.parent_path() / "feats.scp")))
    return "is part of a data directory";
  if (StartsWith(name, "lexicon") || extension == ".dict") return "is named as a dictionary";
  std::string audio;
  if (name == "text" || EndsWith(name, ".trans.txt")) audio = AnyRecordingIn(path.parent_path());
  if (audio.empty() &&
      is_among(extension, ".txt .lab .srt .vtt .ctm .json .stm .tsv .csv .textgrid"))
    audio = RecordingNamedAs(path);
  return audio.empty() ? "" : "lies beside " + audio + ", and may have been typed or corrected";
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
  for (const std::string &argument : CommandWords::Parse(command).arguments) {
    const std::string path = PathInArgument(argument);
    if (EndsWith(Trim(path), "|") && path.size() < command.size()) NoteInputsOfCommand(path);
    const bool is_script =
        argument.substr(0, argument.size() - path.size()).find("scp") != std::string::npos;
    for (const std::string &file : ExpandPath(path)) {
      NoteInput(file);
      if (is_script) NoteScriptEntries(file);
    }
  }
}

void NoteScriptEntries(const std::string &script_path) {
  const std::lock_guard lock(Noted().mutex);
  if (notes_inputs && Noted().scripts.insert(script_path).second)
    Noted().unread_scripts.push_back(script_path);
}

void NoteRecording(const std::string &path) {
  const std::string stem = CanonicalStem(path);
  const std::lock_guard lock(Noted().mutex);
  if (notes_inputs) Noted().recordings.emplace(stem, path);
}

OutputInspection::OutputInspection() { ++num_inspections; }
OutputInspection::~OutputInspection() { --num_inspections; }

void CheckIsNoInput(const std::string &path) {
  struct stat status {};
  if (!notes_inputs || stat(path.c_str(), &status) != 0) return;
  std::unique_lock lock(Noted().mutex);
  while (!Noted().unread_scripts.empty()) {
    const std::string script = std::move(Noted().unread_scripts.back());
    Noted().unread_scripts.pop_back();
    lock.unlock();
    ReadScriptEntries(script);
    lock.lock();
  }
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
  std::string sign = SignOfOwnWork(path);
  if (sign.empty() && fs::is_symlink(path)) sign = SignOfOwnWork(fs::canonical(path));
  return sign.empty() ? "" : refusal(sign);
}

}  // namespace jebena
