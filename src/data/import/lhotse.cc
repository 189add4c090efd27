// Lhotse's cuts, recordings and supervisions. The last need the manifest of their recordings, which
// by default has that word in place of "supervisions" in its name.

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "data/import/formats.h"
#include "data/import/json_records.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

std::string TextAt(const Json &object, const char *key) {
  return JsonAsText(JsonMember(object, key), key);
}

double NumberAt(const Json &object, const char *key) {
  const Json &value = JsonMember(object, key);
  if (!value.is_number()) RejectJson(key, "a number", value);
  return value.get<double>();
}

const Json &ListAt(const Json &object, const char *key) {
  const Json &value = JsonMember(object, key);
  if (!value.is_array() && !value.is_null()) RejectJson(key, "a list", value);
  return value;
}

// Lhotse gives one as a number, and several as a list.
std::vector<Json> ChannelsOf(const Json &value) {
  if (value.is_array()) return {value.begin(), value.end()};
  return std::vector<Json>(1, value.is_null() ? Json(0) : value);
}

void CheckUntransformed(const Json &recording) {
  for (const Json &transform : ListAt(recording, "transforms")) {
    if (const std::string name = TextAt(transform, "name"); name != "Resample")
      JEBENA_ERROR
          << "The recording has the transform " << Quoted(name)
          << ", so it is not the audio in its file. Import the manifest from before augmentation.";
  }
}

// A stretch of some channels of a Lhotse recording, whose channels may lie in several files.
ManifestEntry LocateAudio(const Json &recording, const Json &channel, double start,
                          double duration) {
  CheckUntransformed(recording);
  const std::vector<Json> wanted = ChannelsOf(channel);
  const Json &sources = ListAt(recording, "sources");
  for (const Json &source : sources) {
    const std::vector<Json> held = ChannelsOf(JsonMember(source, "channels"));
    const auto place =
        Size(wanted) == 1 ? std::find(held.begin(), held.end(), wanted[0]) : held.end();
    if (held != wanted && place == held.end()) continue;
    if (const std::string type = TextAt(source, "type"); type != "file")
      JEBENA_ERROR << "The audio's source has the type " << Quoted(type)
                   << ", but only files are imported. Save the audio to files first.";
    ManifestEntry entry;
    entry.audio = TextAt(source, "source");
    if (Size(sources) == 1) entry.recording = TextAt(recording, "id");
    constexpr double kRounding = 1e-3;
    const bool is_whole =
        start == 0 && std::abs(duration - NumberAt(recording, "duration")) < kRounding;
    if (start < 0 && start > -kRounding) start = 0;
    if (!is_whole || held != wanted)
      entry.segment = CheckedSegment(start, start + duration,
                                     held == wanted ? -1 : static_cast<int>(place - held.begin()));
    return entry;
  }
  JEBENA_ERROR << "No one file of the recording " << Quoted(TextAt(recording, "id"))
               << " is just the channels " << Quoted(channel.dump()) << ", or holds that channel.";
}

// `offset` is the time in the recording from which the supervision's start counts.
ManifestEntry FromSupervision(const Json &supervision, const Json &recording, double offset) {
  ManifestEntry entry =
      LocateAudio(recording, JsonMember(supervision, "channel"),
                  offset + NumberAt(supervision, "start"), NumberAt(supervision, "duration"));
  entry.id = TextAt(supervision, "id");
  entry.speaker = TextAt(supervision, "speaker");
  if (!JsonMember(supervision, "text").is_null()) entry.text = TextAt(supervision, "text");
  return entry;
}

std::vector<ManifestEntry> FromCut(const Json &cut) {
  const Json &recording = JsonMember(cut, "recording");
  if (!recording.is_object())
    JEBENA_ERROR
        << "The cut, of the type " << Quoted(TextAt(cut, "type"))
        << ", has no recording of its own. Import the manifest from before mixing or padding.";
  std::vector<ManifestEntry> entries;
  for (const Json &supervision : ListAt(cut, "supervisions"))
    entries.push_back(FromSupervision(supervision, recording, NumberAt(cut, "start")));
  if (entries.empty()) {
    entries.push_back(LocateAudio(recording, JsonMember(cut, "channel"), NumberAt(cut, "start"),
                                  NumberAt(cut, "duration")));
    entries[0].id = TextAt(cut, "id");
  }
  return entries;
}

ManifestEntry FromRecording(const Json &recording) {
  const Json &sources = ListAt(recording, "sources");
  if (Size(sources) != 1) RejectJson("sources", "one file, unless supervisions choose", sources);
  ManifestEntry entry = LocateAudio(recording, JsonMember(sources[0], "channels"), 0,
                                    NumberAt(recording, "duration"));
  entry.id = entry.recording;
  return entry;
}

// The recordings that supervisions refer to, kept as text, which takes a tenth of the memory.
class RecordingIndex {
 public:
  explicit RecordingIndex(std::string path) : path_(std::move(path)) {
    SourceFile file(path_);
    for (JsonRecords records(&file); records.Next();) {
      try {
        const Json recording = records.Parse();
        if (!texts_.emplace(TextAt(recording, "id"), recording.dump()).second)
          JEBENA_ERROR << "The id " << Quoted(TextAt(recording, "id")) << " appears twice.";
      } catch (const Error &error) {
        Rethrow(error, records.Where() + ": " + error.what());
      }
    }
  }

  Json Find(const std::string &id) const {
    const auto found = texts_.find(id);
    if (found == texts_.end()) JEBENA_ERROR << path_ << " has no recording " << Quoted(id) << ".";
    return Json::parse(found->second);
  }

 private:
  std::string path_;
  std::unordered_map<std::string, std::string> texts_;
};

std::string RecordingsBeside(const std::string &supervisions) {
  constexpr std::string_view kWord = "supervisions";
  std::string path = supervisions;
  const std::size_t word = path.find(kWord, path.rfind('/') + 1);
  if (word != std::string::npos) {
    const std::string plain = WithoutCompression(path.replace(word, kWord.size(), "recordings"));
    for (const std::string &name : {path, plain, plain + ".gz", plain + ".bz2", plain + ".xz"}) {
      if (FileExists(name)) return name;
    }
  }
  JEBENA_ERROR << "Lhotse's supervisions need the manifest of their recordings"
               << (word == std::string::npos ? "" : ", but there is no " + path)
               << ". Name it with --recordings=FILE.";
}

void CheckColumnsSuitLhotse(const ColumnNames &names, const std::string &where) {
  for (const auto &[field, name] : names.Given()) {
    if (!name.empty() || (field != Field::kText && field != Field::kId && field != Field::kSpeaker))
      JEBENA_ERROR << where << ": This is Lhotse's format, whose keys are fixed. With it, "
                   << "--columns takes only text=, id= and speaker=, which leave those out.";
  }
}

void LeaveOutFields(const ColumnNames &names, ManifestEntry *entry) {
  if (names.Given().count(Field::kText) > 0) entry->text.reset();
  if (names.Given().count(Field::kId) > 0) entry->id.clear();
  if (names.Given().count(Field::kSpeaker) > 0) entry->speaker.clear();
}

bool IsLhotseManifest(SourceFile *file, SourceCorpus *corpus) {
  const JsonOutline outline = JsonOutline::Of(file, *corpus);
  const auto has = [&](const char *key) { return outline.keys.count(key) > 0; };
  const ColumnNames &names = corpus->Names();
  if (has("audio_filepath") ||
      (!names.Given().empty() && HasKeyFor(Field::kAudio, outline.keys, names)))
    return false;
  return has("supervisions") || has("tracks") || has("feat_value") ||
         (has("recording_id") && has("start")) || (has("sources") && corpus->AreFilesChosen());
}

void ReadLhotseManifest(SourceFile *file, SourceCorpus *corpus) {
  const std::string &recordings = corpus->Options().recordings;
  std::optional<RecordingIndex> index;
  for (JsonRecords records(file); records.Next();) {
    CheckColumnsSuitLhotse(corpus->Names(), records.Where());
    Json object;
    corpus->TryRow(records.Where(), [&] { object = records.Parse(); });
    if (object.is_null()) continue;
    const bool is_recording = object.contains("sources");
    const bool is_supervision = !is_recording && object.contains("recording_id");
    if (is_supervision && !index)
      index.emplace(recordings.empty() ? RecordingsBeside(file->Path()) : recordings);
    corpus->TryRow(records.Where(), [&] {
      std::vector<ManifestEntry> entries;
      if (is_recording) {
        entries = {FromRecording(object)};
      } else if (is_supervision && index) {
        entries = {FromSupervision(object, index->Find(TextAt(object, "recording_id")), 0)};
      } else {
        entries = FromCut(object);
      }
      for (ManifestEntry &entry : entries) {
        LeaveOutFields(corpus->Names(), &entry);
        corpus->entries.emplace_back(std::move(entry)).where = records.Where();
      }
    });
    corpus->Note(
        is_recording
            ? "Taking Lhotse's recordings. For transcripts, import its supervisions or cuts."
            : "Taking Lhotse's supervisions.");
  }
}

}  // namespace

const CorpusFormat kLhotseManifest = {"Lhotse's manifest", CorpusFormat::Scope::kManifest,
                                      IsLhotseManifest, ReadLhotseManifest};

}  // namespace jebena
