#include "io/text_lines.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/error.h"
#include "base/output.h"
#include "base/strings.h"

namespace jebena {

std::pair<std::string_view, std::string_view> SplitKey(std::string_view line) {
  const auto is_space = [](char byte) { return IsSpace(byte); };
  std::string_view key =
      line.substr(0, std::find_if(line.begin(), line.end(), is_space) - line.begin());
  if (std::any_of(key.begin(), key.end(), [](char byte) { return (byte & 0x80) != 0; }))
    key = key.substr(0, SplitWords(key).at(0).size());  // It may end at a space of Unicode's.
  return {key, Trim(line.substr(key.size()))};
}

bool ReadTextLine(LineReader *reader, TextLine *line) {
  std::string text;
  if (!reader->Next(&text)) return false;
  std::tie(line->key, line->value) = SplitKey(text);
  line->number = reader->LineNumber();
  return true;
}

std::vector<TextLine> ReadTextLines(const std::string &name) {
  Input input(name);
  LineReader reader(&input);
  std::vector<TextLine> lines;
  std::unordered_map<std::string, Index> line_of_key;
  for (TextLine line; ReadTextLine(&reader, &line);) {
    if (const auto [first, is_new] = line_of_key.emplace(line.key, line.number); !is_new)
      JEBENA_ERROR << reader.Where() << ": The id " << Quoted(line.key)
                   << " appears twice; it is also on line " << first->second << ".";
    lines.push_back(line);
  }
  return lines;
}

void FilterTextLines(const std::string &from, const std::string &to,
                     const std::function<std::string(const std::string &)> &filter,
                     const std::function<bool(std::string_view)> &is_path) {
  Input input(from);
  LineReader reader(&input);
  Output output(to, FileKind::kWords);
  for (std::string text; reader.Next(&text);) {
    const std::string_view line = text;
    std::string_view key = SplitKey(line).first;
    const std::string_view column = line.substr(0, line.find('\t'));
    const bool has_spaced_key = is_path && column.size() < line.size() &&
                                column.size() > key.size() && !is_path(key) && is_path(column);
    if (has_spaced_key) key = column;
    std::string value(Trim(line.substr(key.size())));
    try {
      value = filter(value);
    } catch (const Error &error) {
      JEBENA_ERROR << reader.Where() << ": " << error.what();
    }
    output.Write(std::string(key) +
                 (has_spaced_key  ? "\t"
                  : value.empty() ? ""
                                  : " ") +
                 value + "\n");
  }
  output.Close();
}

}  // namespace jebena
