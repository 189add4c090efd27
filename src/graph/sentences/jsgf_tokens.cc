#include "graph/sentences/jsgf_tokens.h"

#include <algorithm>
#include <array>

#include "base/encoding.h"
#include "base/error.h"
#include "base/line_reader.h"
#include "base/strings.h"

namespace jebena {
namespace {

constexpr std::string_view kJsgfHeader = "#JSGF";
constexpr Index kMaxJsgfBytes = 1 << 24;

// Of "#JSGF V1.0 ENCODING LOCALE;", all four, with empty ones for those left out.
std::vector<std::string> JsgfHeaderFields(std::string_view text) {
  text = Trim(text);
  std::vector<std::string> fields;
  if (StartsWith(text, kJsgfHeader))
    fields = SplitWords(text.substr(0, text.find_first_of(";\r\n")));
  fields.resize(4);
  return fields;
}

std::string JsgfLines(Input *input) {
  std::string text;
  LineReader lines(input);
  for (std::string line; lines.NextUntrimmed(&line);) {
    text += line + "\n";
    if (Size(text) > kMaxJsgfBytes)
      JEBENA_ERROR << lines.Where() << ": The grammar has more than " << kMaxJsgfBytes
                   << " bytes, the limit.";
  }
  input->Close();
  return text;
}

std::string ReadJsgfText(Input *input) {
  constexpr Index kLongestHeader = 200;
  input->Decompress();
  // After a byte-order mark, the header is not found here.
  const std::string encoding = JsgfHeaderFields(input->Peek(kLongestHeader))[2];
  if (encoding.empty()) return JsgfLines(input);
  ByteSource source = [input](char *data, Index count) { return input->Read(data, count); };
  std::string text;
  try {
    if (!IsUtf8(encoding)) source = Utf8Converter(encoding, source, input->Name());
    std::array<char, 4096> block{};
    while (Size(text) <= 2 * kMaxJsgfBytes) {
      const Index count = source(block.data(), Size(block));
      if (count == 0) break;
      text.append(block.data(), count);
    }
  } catch (const MachineError &) {
    throw;
  } catch (const Error &error) {
    JEBENA_ERROR << input->Name() << ":1: The header names the encoding " << Quoted(encoding)
                 << ", which stands for --encoding. " << error.what();
  }
  if (Size(text) <= kMaxJsgfBytes) input->Close();
  Input converted = Input::FromBytes(std::move(text), input->Name());
  return JsgfLines(&converted);
}

class JsgfScanner {
 public:
  JsgfScanner(std::string_view text, const std::string &name) : rest_(text), name_(name) {}

  std::vector<JsgfToken> Scan() {
    using Kind = JsgfToken::Kind;
    constexpr std::string_view kSigns = ";=|*+()[]>}", kEndsWord = ";=|*+()[]>}<{\"/ \t\n\v\f";
    std::vector<JsgfToken> tokens;
    while (!rest_.empty()) {
      const Index line = line_;
      if (IsSpace(rest_[0])) {
        Take(1);
      } else if (StartsWith(rest_, "//")) {
        Take(rest_.find('\n'));
      } else if (tokens.empty() && StartsWith(rest_, kJsgfHeader)) {
        Take(rest_.find_first_of(";\n") + 1);
      } else if (StartsWith(rest_, "/*")) {
        Take(2);
        Enclosed("comment", "*/", /*may_span_lines=*/true, /*has_escapes=*/false);
      } else if (Skip('"')) {
        tokens.push_back({Kind::kQuoted, Enclosed("quotation", "\"", false, true), line});
      } else if (Skip('{')) {
        tokens.push_back({Kind::kTag, Enclosed("tag", "}", true, true), line});
      } else if (Skip('<')) {
        tokens.push_back({Kind::kRuleName, Enclosed("rule's name", ">", false, false), line});
      } else if (Skip('/')) {
        tokens.push_back({Kind::kWeight, Enclosed("weight", "/", false, false), line});
      } else if (kSigns.find(rest_[0]) != std::string_view::npos) {
        tokens.push_back({Kind::kSign, Take(1), line});
      } else if (std::string word(Trim(Take(rest_.find_first_of(kEndsWord)))); !word.empty()) {
        tokens.push_back({Kind::kWord, std::move(word), line});
      }
    }
    tokens.push_back({Kind::kEnd, "", tokens.empty() ? 1 : tokens.back().line});
    return tokens;
  }

 private:
  std::string Take(std::size_t count) {
    std::string taken(rest_.substr(0, count));
    rest_.remove_prefix(taken.size());
    line_ += std::count(taken.begin(), taken.end(), '\n');
    return taken;
  }

  bool Skip(char sign) { return rest_[0] == sign && !Take(1).empty(); }

  // The text up to `closing`, which is consumed. An escape is a backslash before that or itself.
  std::string Enclosed(const char *what, std::string_view closing, bool may_span_lines,
                       bool has_escapes) {
    const Index line = line_;
    std::string text;
    while (!StartsWith(rest_, closing)) {
      if (rest_.empty() || (rest_[0] == '\n' && !may_span_lines))
        JEBENA_ERROR << name_ << ":" << line << ": The " << what << " has no closing "
                     << Quoted(closing) << ".";
      if (has_escapes && rest_[0] == '\\' && (rest_[1] == '\\' || rest_[1] == closing[0])) Take(1);
      text += Take(1);
    }
    Take(closing.size());
    return text;
  }

  std::string_view rest_;  // It ends in a newline.
  const std::string &name_;
  Index line_ = 1;
};

}  // namespace

JsgfTokens ReadJsgfTokens(Input *input) {
  const std::string text = ReadJsgfText(input);
  return {JsgfHeaderFields(text)[3], JsgfScanner(text, input->Name()).Scan()};
}

}  // namespace jebena
