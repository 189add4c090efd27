#include "train/teacher/teacher_cache.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "base/files.h"
#include "base/random.h"
#include "base/strings.h"
#include "data/dir/audio_stamp.h"
#include "io/matrix_codec.h"
#include "io/text_lines.h"

// A block is STEM.txt, with lines of "KEY OFFSET CONFIDENCE WORDS", and perhaps STEM.ark, which has
// the encoder's outputs at those offsets. The offset -1 stands for none.

namespace jebena {
namespace {

// So that --encoding, which is for the user's files, does not apply to ours.
constexpr char kUtf8Mark[] = "\xef\xbb\xbf";

}  // namespace

TeacherCache::TeacherCache(const std::string &folder, const std::string &model_path)
    : model_hash_(fmt::format("{:016x}", RandomKey::Hash(MappedFile(model_path).Bytes()))),
      folder_(std::filesystem::absolute(folder).string() + "/" + model_hash_) {}

std::vector<std::string> TeacherCache::KeysOf(const DataDir &audio, const std::string &set,
                                              bool remembers) const {
  const std::string path = folder_ + "/" + set + ".stamps";
  const std::vector<AudioStamp> stamps =
      StampAudio(audio.utterances, ReadStamps(path, audio.utterances), Hashing::kAll);
  if (remembers) {
    MakeDirectories(folder_);
    Output output = Output::ToPath(path);
    output.Write(kUtf8Mark);
    WriteStamps(audio.utterances, stamps, &output);
  }
  std::vector<std::string> keys;
  keys.reserve(stamps.size());
  for (const AudioStamp &stamp : stamps) {
    const std::uint64_t hash = RandomKey().With(stamp.cut).With(stamp.contents).Bits(0);
    keys.push_back(stamp.contents == 0 ? "" : fmt::format("{:016x}", hash));
  }
  return keys;
}

void TeacherCache::Reload() {
  std::vector<std::string> stems;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder_, error), end; !error && file != end;
       file.increment(error)) {
    if (file->path().extension() == ".txt" && !StartsWith(file->path().filename().native(), "."))
      stems.push_back(folder_ + "/" + file->path().stem().string());
  }
  std::sort(stems.begin(), stems.end());
  entries_.clear();
  for (const std::string &stem : stems) ReadBlock(stem);
}

void TeacherCache::ReadBlock(const std::string &stem) {
  const bool has_archive = FileExists(stem + ".ark");  // It may have been deleted to save space.
  for (const TextLine &line : ReadTextLines(stem + ".txt")) {
    const auto [first, rest] = SplitKey(line.value);
    const auto [second, words] = SplitKey(rest);
    const std::optional<Index> offset = ParseNumber<Index>(first);
    const std::optional<float> confidence = ParseNumber<float>(second);
    if (!offset || !confidence)
      JEBENA_ERROR << stem << ".txt is damaged. Remove it, and the teacher will make it again.";
    Entry &entry =
        entries_.try_emplace(line.key, Entry{std::string(words), *confidence}).first->second;
    if (has_archive && *offset >= 0) entry.encoded = stem + ".ark:" + std::to_string(*offset);
  }
}

const TeacherCache::Entry *TeacherCache::Find(const std::string &key) const {
  const auto found = entries_.find(key);
  return found != entries_.end() ? &found->second : nullptr;
}

void TeacherCache::AddBlock(const std::vector<TeacherResult> &results) const {
  if (results.empty()) return;
  constexpr int kBytePerValue = 1;  // Kaldi's automatic method, which fits each column's range.
  std::string index = kUtf8Mark, archive;
  for (const TeacherResult &result : results) {
    Index offset = -1;
    if (result.encoded.NumCols() > 0) {
      archive += result.key + " ";
      offset = Size(archive);
      Codec<CompressedMatrix>::Write({result.encoded, kBytePerValue}, /*binary=*/true, &archive);
    }
    index += fmt::format("{} {} {:.3f} {}\n", result.key, offset, result.confidence, result.words);
  }
  const std::string stem = fmt::format("{}/{:016x}", folder_, RandomKey::Hash(index));
  if (!archive.empty()) WriteFile(stem + ".ark", archive);
  WriteFile(stem + ".txt", index);
}

}  // namespace jebena
