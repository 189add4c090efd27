// JSON Lines or a JSON list, with keys like a table's headers: NeMo's manifest and WeNet's
// data.list.

#include "data/import/json_manifest.h"

#include <optional>

#include "base/error.h"
#include "base/strings.h"
#include "data/import/formats.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

bool MayBeTranscript(const std::string &key, const Json &value) {
  const std::string name = Lowercase(key);
  if (value.is_structured()) {
    const std::string text = value.dump();
    return (name == "words" && !value.empty()) || text.find("\"text\":") != std::string::npos;
  }
  // NeMo writes "-" where it needs a text and has none.
  return value.is_string() && value != "" && value != "-" &&
         (name.find("text") != std::string::npos || name.find("transcri") != std::string::npos ||
          IsPhrase(value.get<std::string>()));
}

class FlatReader {
 public:
  explicit FlatReader(const ColumnNames &names) : names_(names) {}

  ManifestEntry Read(const Json &object, const std::string &where) {
    std::vector<std::string> keys, cells;
    std::string suspect;
    for (const auto &item : object.items()) {
      const std::optional<Field> field = names_.FieldOf(item.key());
      const Json &value = item.value();
      if (!has_text_ && (!field || value.is_structured()) && MayBeTranscript(item.key(), value))
        suspect = item.key();
      // "words" is often a list of timings, beside the text.
      if ((value.is_null() && field == Field::kText) ||
          (value.is_structured() && field != Field::kAudio && item.key() != "text"))
        continue;
      keys.push_back(item.key());
      cells.push_back(field ? JsonAsText(value, item.key()) : "");
    }
    if (!columns_ || columns_->Headers() != keys) columns_ = Columns(keys, names_);
    has_text_ |= columns_->HasTranscript();
    if (suspicion_.empty() && !suspect.empty())
      suspicion_ = where + ": No key is known to be the transcript's. If it is " + Quoted(suspect);
    return columns_->ToEntry(cells, /*has_decimal_commas=*/false);
  }

  void Finish(SourceCorpus *corpus) const {
    if (!has_text_ && !suspicion_.empty() && names_.Given().count(Field::kText) == 0)
      JEBENA_ERROR << suspicion_ << ", and that is a string, say so with --columns=text=KEY; if "
                   << "there is none, give --columns=text=.";
    if (columns_) corpus->Note(columns_->Describe());
  }

 private:
  const ColumnNames &names_;
  std::optional<Columns> columns_;
  bool has_text_ = false;
  std::string suspicion_;
};

bool IsJsonManifest(SourceFile *file, SourceCorpus *corpus) {
  const JsonOutline outline = JsonOutline::Of(file, *corpus);
  if (!corpus->IsFolder()) return outline.is_json;
  return HasKeyFor(Field::kAudio, outline.keys, corpus->Names()) &&
         HasTranscriptKey(outline.keys, corpus->Names());
}

void ReadJsonManifest(SourceFile *file, SourceCorpus *corpus) {
  JsonRecords records(file);
  ReadFlatObjects(&records, corpus);
}

}  // namespace

void ReadFlatObjects(JsonRecords *records, SourceCorpus *corpus,
                     const std::function<void(Json *)> &flatten) {
  FlatReader reader(corpus->Names());
  while (records->Next()) {
    corpus->TryRow(records->Where(), [&] {
      Json object = records->Parse();
      if (flatten) flatten(&object);
      corpus->entries.emplace_back(reader.Read(object, records->Where())).where = records->Where();
    });
  }
  reader.Finish(corpus);
}

const CorpusFormat kJsonManifest = {"a JSON manifest", CorpusFormat::Scope::kManifest,
                                    IsJsonManifest, ReadJsonManifest};

}  // namespace jebena
