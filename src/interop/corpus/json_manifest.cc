#include "interop/corpus/json_manifest.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>

#include "base/error.h"
#include "base/files.h"
#include "base/strings.h"
#include "interop/corpus/json_records.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

// Null if it is absent.
const Json &Member(const Json &object, const char *key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

[[noreturn]] void Reject(const std::string &key, const char *expected, const Json &value) {
  JEBENA_ERROR << Quoted(key) << " must be " << expected << ", but is "
               << (value.is_null() ? "missing" : Quoted(value.dump())) << ".";
}

std::string AsText(const Json &value, const std::string &key) {
  if (value.is_structured()) Reject(key, "a string or a number", value);
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "" : value.dump();
}

std::string TextOf(const Json &object, const char *key) { return AsText(Member(object, key), key); }

double NumberOf(const Json &object, const char *key) {
  const Json &value = Member(object, key);
  if (!value.is_number()) Reject(key, "a number", value);
  return value.get<double>();
}

const Json &ListOf(const Json &object, const char *key) {
  const Json &value = Member(object, key);
  if (!value.is_array() && !value.is_null()) Reject(key, "a list", value);
  return value;
}

// Objects whose keys are like a table's headers. They may differ from one to the next.
class FlatReader {
 public:
  explicit FlatReader(const ColumnNames &names) : names_(names) {}

  ManifestEntry Read(const Json &object) {
    std::vector<std::string> keys, cells;
    for (const auto &item : object.items()) {
      const std::optional<Field> field = names_.FieldOf(item.key());
      // "words" is often a list of timings, beside the text.
      if ((item.value().is_null() && field == Field::kText) ||
          (item.value().is_structured() && field != Field::kAudio && item.key() != "text"))
        continue;
      keys.push_back(item.key());
      cells.push_back(field ? AsText(item.value(), item.key()) : "");
    }
    if (!columns_ || columns_->Headers() != keys) columns_ = Columns(keys, names_);
    return columns_->ToEntry(cells, /*has_decimal_commas=*/false);
  }

  std::string Describe() const { return columns_ ? columns_->Describe() : ""; }

 private:
  const ColumnNames &names_;
  std::optional<Columns> columns_;
};

// Lhotse gives one as a number, and several as a list.
std::vector<Json> ChannelsOf(const Json &value) {
  if (value.is_array()) return {value.begin(), value.end()};
  return std::vector<Json>(1, value.is_null() ? Json(0) : value);
}

void CheckUntransformed(const Json &recording) {
  for (const Json &transform : ListOf(recording, "transforms")) {
    if (const std::string name = TextOf(transform, "name"); name != "Resample")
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
  const Json &sources = ListOf(recording, "sources");
  for (const Json &source : sources) {
    const std::vector<Json> held = ChannelsOf(Member(source, "channels"));
    const auto place =
        Size(wanted) == 1 ? std::find(held.begin(), held.end(), wanted[0]) : held.end();
    if (held != wanted && place == held.end()) continue;
    if (const std::string type = TextOf(source, "type"); type != "file")
      JEBENA_ERROR << "The audio's source has the type " << Quoted(type)
                   << ", but only files are imported. Save the audio to files first.";
    ManifestEntry entry;
    entry.audio = TextOf(source, "source");
    if (Size(sources) == 1) entry.recording = TextOf(recording, "id");
    constexpr double kRounding = 1e-3;
    const bool is_whole =
        start == 0 && std::abs(duration - NumberOf(recording, "duration")) < kRounding;
    if (start < 0 && start > -kRounding) start = 0;
    if (!is_whole || held != wanted)
      entry.segment = CheckedSegment(start, start + duration,
                                     held == wanted ? -1 : static_cast<int>(place - held.begin()));
    return entry;
  }
  JEBENA_ERROR << "No one file of the recording " << Quoted(TextOf(recording, "id"))
               << " is just the channels " << Quoted(channel.dump()) << ", or holds that channel.";
}

// `offset` is the time in the recording from which the supervision's start counts.
ManifestEntry FromSupervision(const Json &supervision, const Json &recording, double offset) {
  ManifestEntry entry =
      LocateAudio(recording, Member(supervision, "channel"),
                  offset + NumberOf(supervision, "start"), NumberOf(supervision, "duration"));
  entry.id = TextOf(supervision, "id");
  entry.speaker = TextOf(supervision, "speaker");
  if (!Member(supervision, "text").is_null()) entry.text = TextOf(supervision, "text");
  return entry;
}

std::vector<ManifestEntry> FromCut(const Json &cut) {
  const Json &recording = Member(cut, "recording");
  if (!recording.is_object())
    JEBENA_ERROR
        << "The cut, of the type " << Quoted(TextOf(cut, "type"))
        << ", has no recording of its own. Import the manifest from before mixing or padding.";
  std::vector<ManifestEntry> entries;
  for (const Json &supervision : ListOf(cut, "supervisions"))
    entries.push_back(FromSupervision(supervision, recording, NumberOf(cut, "start")));
  if (entries.empty()) {
    entries.push_back(LocateAudio(recording, Member(cut, "channel"), NumberOf(cut, "start"),
                                  NumberOf(cut, "duration")));
    entries[0].id = TextOf(cut, "id");
  }
  return entries;
}

ManifestEntry FromRecording(const Json &recording) {
  const Json &sources = ListOf(recording, "sources");
  if (Size(sources) != 1) Reject("sources", "one file, unless supervisions choose", sources);
  ManifestEntry entry =
      LocateAudio(recording, Member(sources[0], "channels"), 0, NumberOf(recording, "duration"));
  entry.id = entry.recording;
  return entry;
}

// The recordings that supervisions refer to, kept as text, which takes a tenth of the memory.
class RecordingIndex {
 public:
  explicit RecordingIndex(std::string path) : path_(std::move(path)) {
    Input input = Input::FromPath(path_);
    for (JsonRecords records(&input); records.Next();) {
      try {
        const Json recording = records.Parse();
        if (!texts_.emplace(TextOf(recording, "id"), recording.dump()).second)
          JEBENA_ERROR << "The id " << Quoted(TextOf(recording, "id")) << " appears twice.";
      } catch (const Error &error) {
        JEBENA_ERROR << records.Where() << ": " << error.what();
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

std::string RecordingsBeside(std::string path) {
  constexpr std::string_view kWord = "supervisions";
  const std::size_t word = path.find(kWord, path.rfind('/') + 1);
  if (word == std::string::npos || !FileExists(path.replace(word, kWord.size(), "recordings")))
    JEBENA_ERROR << "Lhotse's supervisions need the manifest of their recordings"
                 << (word == std::string::npos ? "" : ", but there is no " + path)
                 << ". Name it with --recordings=FILE.";
  return path;
}

enum class Kind { kFlat, kCut, kSupervision, kRecording };

Kind KindOf(const Json &object, const ColumnNames &names) {
  if (!names.Given().empty()) {
    for (const auto &item : object.items()) {
      if (names.FieldOf(item.key()) == Field::kAudio) return Kind::kFlat;
    }
  }
  if (object.contains("audio_filepath")) return Kind::kFlat;
  if (object.contains("supervisions") || Member(object, "type") == "MixedCut" ||
      Member(object, "type") == "PaddingCut")
    return Kind::kCut;
  if (object.contains("sources")) return Kind::kRecording;
  return object.contains("recording_id") && object.contains("start") ? Kind::kSupervision
                                                                     : Kind::kFlat;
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

}  // namespace

std::string ReadJsonManifest(Input *input, const ColumnNames &names, const std::string &recordings,
                             Manifest *manifest) {
  FlatReader flat(names);
  std::optional<RecordingIndex> index;
  Kind kind = Kind::kFlat;
  for (JsonRecords records(input); records.Next();) {
    Json object;
    manifest->TryRow(records.Where(), [&] { object = records.Parse(); });
    if (object.is_null()) continue;
    kind = KindOf(object, names);
    if (kind != Kind::kFlat) CheckColumnsSuitLhotse(names, records.Where());
    if (kind == Kind::kSupervision && !index)
      index.emplace(recordings.empty() ? RecordingsBeside(input->Name()) : recordings);
    manifest->TryRow(records.Where(), [&] {
      std::vector<ManifestEntry> entries;
      if (kind == Kind::kFlat) entries = {flat.Read(object)};
      if (kind == Kind::kCut) entries = FromCut(object);
      if (kind == Kind::kRecording) entries = {FromRecording(object)};
      if (kind == Kind::kSupervision && index)
        entries = {FromSupervision(object, index->Find(TextOf(object, "recording_id")), 0)};
      for (ManifestEntry &entry : entries) {
        if (kind != Kind::kFlat) LeaveOutFields(names, &entry);
        manifest->entries.emplace_back(std::move(entry)).where = records.Where();
      }
    });
  }
  if (kind == Kind::kRecording)
    return "Taking Lhotse's recordings. For transcripts, import its supervisions or cuts.";
  return kind == Kind::kFlat ? flat.Describe() : "Taking Lhotse's supervisions.";
}

}  // namespace jebena
