#include "data/dir/audio_stamp.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <array>
#include <charconv>
#include <cmath>
#include <memory>
#include <mutex>
#include <unordered_map>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/random.h"
#include "base/strings.h"
#include "data/dir/keyed_file.h"
#include "data/dir/location.h"
#include "io/text_lines.h"

namespace jebena {
namespace {

std::uint64_t KnownHash(RandomKey key) { return key.Bits(0) | 1; }

std::uint64_t HashOfCut(const Utterance &utterance) {
  const Segment segment = utterance.segment.value_or(Segment());
  return KnownHash(RandomKey()
                       .With(std::llround(segment.start * 1e6))
                       .With(std::llround(segment.end * 1e6))
                       .With(utterance.channel));
}

std::uint64_t HashOfFile(const std::string &path) {
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  Input input = Input::FromPath(path);
  for (std::string_view bytes; !(bytes = input.PeekSome()).empty(); input.Skip(Size(bytes)))
    XXH3_64bits_update(&state, bytes.data(), bytes.size());
  return XXH3_64bits_digest(&state);
}

// Reads a file that many utterances share only once. Thread-safe.
class SharedFileHashes {
 public:
  std::uint64_t Of(const std::string &path) {
    std::unique_lock lock(mutex_);
    Entry &entry = entries_[path];
    lock.unlock();
    const std::lock_guard entry_lock(entry.mutex);
    if (!entry.hash) entry.hash = HashOfFile(path);
    return *entry.hash;
  }

 private:
  struct Entry {
    std::mutex mutex;
    std::optional<std::uint64_t> hash;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

// The files and words on which the audio at a location depends.
class AudioSources {
 public:
  explicit AudioSources(const std::string &location) {
    const InputName name = InputName::Parse(location);
    is_command_ = name.kind == InputName::Kind::kCommand;
    is_whole_file_ = !is_command_ && name.offset < 0;
    if (!is_command_) {
      rest_ = rest_.With(name.offset);
      AddIfFile(name.target);
      return;
    }
    const CommandWords words = CommandWords::Parse(name.target);
    for (const std::string &program : words.programs)
      rest_ = rest_.With(program.substr(program.rfind('/') + 1));
    for (const std::string &argument : words.arguments) {
      const std::string path = PathInArgument(argument);
      std::string rest = argument;
      const std::vector<std::string> files = ExpandPath(path);
      for (const std::string &file : files) AddIfFile(file);
      if (!files.empty()) rest.erase(rest.rfind(path), path.size());
      rest_ = rest_.With(rest);
      lacks_file_ |= rest == argument && (StartsWith(path, "/") || HasAudioExtension(path)) &&
                     !FileExists(path);
    }
  }

  bool HaveVanished() const { return files_.empty() && (!is_command_ || lacks_file_); }
  bool IsWholeFile() const { return is_whole_file_; }
  std::uint64_t Status() const { return KnownHash(status_.With(rest_.Bits(0))); }

  // `shared` may be null.
  std::uint64_t Contents(SharedFileHashes *shared) const {
    RandomKey hash = rest_;
    for (const std::string &path : files_)
      hash = hash.With(shared != nullptr ? shared->Of(path) : HashOfFile(path));
    return KnownHash(hash);
  }

 private:
  void AddIfFile(const std::string &path) {
    struct stat status {};
    if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    files_.push_back(path);
    status_ = status_.With(status.st_size).With(status.st_mtim.tv_sec).With(status.st_mtim.tv_nsec);
  }

  std::vector<std::string> files_;
  RandomKey status_, rest_;
  bool is_command_ = false, is_whole_file_ = false, lacks_file_ = false;
};

AudioStamp StampOf(const Utterance &utterance, const AudioStamp &earlier, Hashing hashing,
                   SharedFileHashes *shared) {
  AudioStamp stamp = earlier;
  if (utterance.location.empty()) return stamp;
  stamp.cut = HashOfCut(utterance);
  try {
    const AudioSources sources(utterance.location);
    if (sources.HaveVanished() && earlier.IsKnown()) return stamp;
    stamp.location = KnownHash(RandomKey().With(utterance.location));
    stamp.status = sources.Status();
    const bool holds = stamp.location == earlier.location && stamp.status == earlier.status;
    if (holds && earlier.contents != 0) return stamp;
    stamp.contents = 0;
    if (hashing == Hashing::kAll || earlier.contents != 0)
      stamp.contents =
          sources.Contents(sources.IsWholeFile() && !utterance.segment ? nullptr : shared);
  } catch (const Error &) {
    // The stamp then has only sizes and times. The error is reported when the audio is read.
  }
  return stamp;
}

}  // namespace

std::optional<AudioStamp> AudioStamp::Parse(std::string_view text) {
  const std::vector<std::string> words = SplitWords(text);
  std::array<std::uint64_t, 4> hashes{};
  if (words.size() != hashes.size()) return std::nullopt;
  for (Index i = 0; i < Size(words); ++i) {
    const char *end = words[i].data() + words[i].size();
    if (std::from_chars(words[i].data(), end, hashes[i], 16).ptr != end) return std::nullopt;
  }
  return AudioStamp{hashes[0], hashes[1], hashes[2], hashes[3]};
}

std::string AudioStamp::ToText() const {
  return fmt::format("{:x} {:x} {:x} {:x}", cut, location, status, contents);
}

UtteranceList ListAudioOf(const std::string &directory, const UtteranceList *ids) {
  const KeyedFile recordings = KeyedFile::Read(directory + "/wav.scp");
  const bool is_segmented = FileExists(directory + "/segments");
  const KeyedFile segments = is_segmented ? KeyedFile::Read(directory + "/segments") : KeyedFile();
  UtteranceColumns columns;
  const auto add = [&](std::string_view id) {
    const Index row = columns.count++;
    columns.ids.Set(row, id);
    std::string_view recording = id;
    if (is_segmented) {
      const KeyedFile::Line *line = segments.Find(id);
      if (line == nullptr || line->Value().empty()) return;
      const auto [name, times] = SplitKey(line->Value());
      const Segment segment = Segment::Parse(times).value_or(Segment());
      columns.CutOf(row) = {segment, segment.channel, /*has_segment=*/true};
      recording = name;
    }
    if (const KeyedFile::Line *line = recordings.Find(recording))
      columns.locations.Set(row, line->Value());
  };
  if (ids != nullptr) {
    for (Index u = 0; u < Size(*ids); ++u) add(ids->Id(u));
  } else {
    for (const KeyedFile::Line &line : (is_segmented ? segments : recordings).Lines())
      add(line.Key());
  }
  return UtteranceList(std::move(columns));
}

std::vector<AudioStamp> ReadStamps(const std::string &path, const UtteranceList &utterances,
                                   std::string *first_unmatched) {
  std::vector<AudioStamp> stamps(utterances.size());
  if (!FileExists(path)) return stamps;
  ColumnIndex rows(&utterances.Ids());
  for (Index u = 0; u < Size(utterances); ++u) rows.Add(u);
  Input input = Input::FromPath(path);
  LineReader reader(&input);
  for (TextLine line; ReadTextLine(&reader, &line);) {
    const std::optional<AudioStamp> stamp = AudioStamp::Parse(line.value);
    if (!stamp)
      JEBENA_ERROR << reader.Where() << ": Expected an utterance and a stamp from stamp-audio. "
                   << "Remove the file to go without it.";
    if (const Index u = rows.Find(line.key); u >= 0) {
      stamps[u] = *stamp;
    } else if (first_unmatched != nullptr && first_unmatched->empty()) {
      *first_unmatched = line.key;
    }
  }
  return stamps;
}

void WriteStamps(const UtteranceList &utterances, const std::vector<AudioStamp> &stamps,
                 Output *output) {
  for (Index u = 0; u < Size(stamps); ++u) {
    if (stamps[u].IsKnown())
      output->Write(std::string(utterances.Id(u)) + " " + stamps[u].ToText() + "\n");
  }
  output->Close();
}

std::vector<AudioStamp> StampAudio(const UtteranceList &utterances,
                                   const std::vector<AudioStamp> &earlier, Hashing hashing) {
  JEBENA_CHECK_EQ(earlier.size(), utterances.size());
  std::vector<AudioStamp> stamps(earlier.size());
  SharedFileHashes shared;
  Progress progress("Looking for changed audio", Size(stamps));
  ParallelFor(Size(stamps), 16, [&](Index begin, Index end) {
    for (Index u = begin; u < end; ++u, progress.Advance())
      stamps[u] = StampOf(utterances[u], earlier[u], hashing, &shared);
  });
  return stamps;
}

std::string DescribeChange(const UtteranceList &utterances, Index u, const AudioStamp &earlier,
                           const AudioStamp &now) {
  if (!earlier.IsKnown()) return "";
  if (earlier.cut != now.cut) return "The segment of " + Quoted(utterances.Id(u)) + " has changed";
  const bool has_bytes = earlier.contents != 0 && now.contents != 0;
  if (has_bytes ? earlier.contents == now.contents : earlier.status == now.status) return "";
  return "The audio of " + Quoted(utterances.Id(u)) + ", " + Quoted(utterances.Location(u)) +
         (has_bytes ? ", has changed" : ", has got another size or time");
}

std::string FirstChangeSince(const std::string &path, const UtteranceList &utterances,
                             Hashing hashing, const std::vector<AudioStamp> &known,
                             std::vector<AudioStamp> *now) {
  if (!FileExists(path)) {
    *now = StampAudio(utterances, known, hashing);
    return "";
  }
  std::string gone;
  const std::vector<AudioStamp> earlier = ReadStamps(path, utterances, &gone);
  *now = StampAudio(utterances, earlier, hashing);
  for (Index u = 0; u < Size(earlier); ++u) {
    if (!earlier[u].IsKnown() && (*now)[u].IsKnown())
      return "The utterance " + Quoted(utterances.Id(u)) + " has been added";
    if (std::string change = DescribeChange(utterances, u, earlier[u], (*now)[u]); !change.empty())
      return change;
  }
  return gone.empty() ? "" : "The utterance " + Quoted(gone) + " has been removed";
}

}  // namespace jebena
