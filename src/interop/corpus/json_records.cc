#include "interop/corpus/json_records.h"

#include "base/error.h"
#include "base/strings.h"

namespace jebena {

bool JsonRecords::HasMore() {
  if (position_ < line_.size()) return true;
  position_ = 0;
  if (!lines_.Next(&line_)) return false;
  line_ += '\n';
  return true;
}

bool JsonRecords::SkipToObject() {
  for (; HasMore(); ++position_) {
    const char c = line_[position_];
    if (c == '{') return true;
    if (c == (is_in_array_ ? ']' : '[')) {
      is_in_array_ = !is_in_array_;
    } else if (c != ',' && !IsSpace(c)) {
      JEBENA_ERROR << lines_.Where() << ": Expected a JSON object, but found "
                   << Quoted(Trim(line_.substr(position_))) << ".";
    }
  }
  if (is_in_array_) JEBENA_ERROR << input_->Name() << " is truncated: its list has no ']'.";
  return false;
}

bool JsonRecords::Next() {
  if (!SkipToObject()) return false;
  where_ = lines_.Where();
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

nlohmann::json JsonRecords::Parse() const {
  try {
    return nlohmann::json::parse(object_);
  } catch (const nlohmann::json::exception &error) {
    // Its message begins with a code, and with a position that is not the file's.
    const std::string_view message = error.what();
    const std::size_t start = message.find(": ");
    JEBENA_ERROR << "The object is not valid JSON: "
                 << Quoted(message.substr(start == std::string_view::npos ? 0 : start + 2)) << ".";
  }
}

}  // namespace jebena
