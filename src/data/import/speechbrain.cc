// SpeechBrain's JSON is one object, with each utterance under its id:
//   {"u1": {"wav": "{data_root}/a.wav", "length": 2.6, "words": "..."}, ...}
// A part of a recording is "wav": {"file": "...", "start": 0, "stop": 16000}, in samples.

#include "data/import/formats.h"
#include "data/import/json_manifest.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

void FlattenUtterance(const std::string &id, const ColumnNames &names, Json *object) {
  std::set<std::string> keys;
  for (const auto &item : object->items()) keys.insert(item.key());
  if (!HasKeyFor(Field::kId, keys, names)) (*object)["id"] = id;
  if (!HasKeyFor(Field::kDuration, keys, names) && object->contains("length")) {
    (*object)["duration"] = Json((*object)["length"]);
    object->erase("length");
  }
  for (const std::string &key : keys) {
    if (names.FieldOf(key) != Field::kAudio || !JsonMember(*object, key.c_str()).is_object())
      continue;
    const Json part = (*object)[key];
    if (!JsonMember(part, "file").is_string()) RejectJson(key, "one file", part);
    (*object)[key] = part["file"];
    const Json start = part.value("start", Json(0)), stop = part.value("stop", start);
    if (start == 0 && stop == 0) continue;
    (*object)["start_sample"] = start;
    (*object)["stop_sample"] = stop == start ? Json(-1) : stop;  // That means the recording's end.
  }
}

bool IsSpeechBrainJson(SourceFile *file, SourceCorpus *corpus) {
  const JsonOutline outline = JsonOutline::Of(file, *corpus);
  const ColumnNames &names = corpus->Names();
  return outline.holds_only_objects && !outline.inner_keys.empty() &&
         !HasKeyFor(Field::kAudio, outline.keys, names) &&
         (!corpus->IsFolder() || (HasKeyFor(Field::kAudio, outline.inner_keys, names) &&
                                  HasTranscriptKey(outline.inner_keys, names)));
}

void ReadSpeechBrainJson(SourceFile *file, SourceCorpus *corpus) {
  JsonRecords records(file, /*are_keyed=*/true);
  ReadFlatObjects(&records, corpus,
                  [&](Json *object) { FlattenUtterance(records.Key(), corpus->Names(), object); });
}

}  // namespace

const CorpusFormat kSpeechBrainJson = {"SpeechBrain's JSON", CorpusFormat::Scope::kManifest,
                                       IsSpeechBrainJson, ReadSpeechBrainJson};

}  // namespace jebena
