#include "data/import/json_records.h"

#include <algorithm>
#include <tuple>

#include "base/error.h"
#include "base/strings.h"

namespace jebena {
namespace {

using Json = nlohmann::json;

Json ParseJson(const std::string &text) {
  try {
    return Json::parse(text);
  } catch (const Json::exception &error) {
    // Its message begins with a code, and with a position that is not the file's.
    const std::string_view message = error.what();
    const std::size_t start = message.find(": ");
    JEBENA_ERROR << "The object is not valid JSON: "
                 << Quoted(message.substr(start == std::string_view::npos ? 0 : start + 2)) << ".";
  }
}

}  // namespace

JsonOutline JsonOutline::Of(SourceFile *file, const SourceCorpus &corpus) {
  constexpr Index kMaxLines = 1000, kMaxBytes = 1 << 16;
  JsonOutline outline;
  if (!corpus.AreFilesChosen() && !file->EndsIn(".json .jsonl .ndjson .list")) return outline;
  // A table's title may begin with a bracket, too.
  std::string head = Join(file->PeekLines(2)).substr(0, kMaxBytes);
  const std::string start = Join(SplitWords(head), "");
  outline.is_json = StartsWith(start, "{") || StartsWith(start, "[{") || start == "[]";
  if (!outline.is_json || start == "[]") return outline;
  head = Join(file->PeekLines(kMaxLines));
  const auto note = [&](int depth, Json::parse_event_t event, const Json &value) {
    if (event == Json::parse_event_t::key && depth <= 2)
      (depth == 1 ? outline.keys : outline.inner_keys).insert(value.get<std::string>());
    if (depth == 1 &&
        (event == Json::parse_event_t::value || event == Json::parse_event_t::array_start))
      outline.holds_only_objects = false;
    return true;
  };
  // It ends in an error at the cut, or at the second object, but has called `note` by then.
  std::ignore =
      Json::parse(head.substr(head.find('{'), kMaxBytes), note, /*allow_exceptions=*/false);
  return outline;
}

bool HasKeyFor(Field field, const std::set<std::string> &keys, const ColumnNames &names) {
  return std::any_of(keys.begin(), keys.end(),
                     [&](const std::string &key) { return names.FieldOf(key) == field; });
}

bool HasTranscriptKey(const std::set<std::string> &keys, const ColumnNames &names) {
  return HasKeyFor(Field::kText, keys, names) || HasKeyFor(Field::kTextFile, keys, names);
}

bool JsonRecords::HasMore() {
  if (position_ < line_.size()) return true;
  position_ = 0;
  if (!file_->Next(&line_)) return false;
  line_ += '\n';
  return true;
}

bool JsonRecords::SkipToObject() {
  const char opening = are_keyed_ ? '{' : '[', closing = are_keyed_ ? '}' : ']';
  for (key_.clear(); HasMore(); ++position_) {
    const char c = line_[position_];
    if (c == '{' && (!are_keyed_ || !key_.empty())) return true;
    if (c == (is_in_list_ ? closing : opening) && key_.empty()) {
      is_in_list_ = !is_in_list_;
    } else if (c == '"' && are_keyed_ && is_in_list_ && key_.empty()) {
      ReadKey();
    } else if (c != (key_.empty() ? ',' : ':') && !IsSpace(c)) {
      JEBENA_ERROR << file_->Where() << ": Expected a JSON object, but found "
                   << Quoted(Trim(line_.substr(position_))) << ".";
    }
  }
  if (is_in_list_)
    JEBENA_ERROR << file_->Path() << " is truncated: its list has no '" << closing << "'.";
  return false;
}

void JsonRecords::ReadKey() {
  const std::size_t begin = position_++;
  while (position_ < line_.size() && line_[position_] != '"')
    position_ += line_[position_] == '\\' ? 2 : 1;
  if (position_ >= line_.size()) JEBENA_ERROR << file_->Where() << ": A key is not closed.";
  key_ = line_.substr(begin, position_ + 1 - begin);
}

bool JsonRecords::Next() {
  if (!SkipToObject()) return false;
  where_ = file_->Where();
  object_.clear();
  bool is_in_string = false, is_escaped = false;
  for (int depth = 0; depth > 0 || object_.empty();) {
    if (!HasMore() || (is_in_string && line_[position_] == '\n') || Size(object_) > kMaxLineSize)
      JEBENA_ERROR << where_ << ": The object " << Quoted(Trim(object_)) << " is not closed. The "
                   << "line may be cut off, or hold a quotation mark without a backslash.";
    const char c = line_[position_++];
    object_ += c;
    if (c == '"' && !is_escaped) is_in_string = !is_in_string;
    is_escaped = is_in_string && c == '\\' && !is_escaped;
    if (is_in_string) continue;
    if (c == '}' || c == ']') --depth;
    if ((c == '{' || c == '[') && ++depth > kMaxDepth)
      JEBENA_ERROR << where_ << ": The object is nested more than " << kMaxDepth
                   << " deep, the limit.";
  }
  return true;
}

Json JsonRecords::Parse() const { return ParseJson(object_); }

std::string JsonRecords::Key() const { return ParseJson(key_); }

const Json &JsonMember(const Json &object, const char *key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

void RejectJson(const std::string &key, const char *expected, const Json &value) {
  JEBENA_ERROR << Quoted(key) << " must be " << expected << ", but is "
               << (value.is_null() ? "missing" : Quoted(value.dump())) << ".";
}

std::string JsonAsText(const Json &value, const std::string &key) {
  if (value.is_structured()) RejectJson(key, "a string or a number", value);
  if (value.is_string()) return value.get<std::string>();
  return value.is_null() ? "" : value.dump();
}

}  // namespace jebena
