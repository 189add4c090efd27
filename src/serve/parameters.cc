#include "serve/parameters.h"

#include <Poco/Net/MediaType.h>
#include <Poco/Net/MessageHeader.h>
#include <Poco/Net/MultipartReader.h>
#include <Poco/URI.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <map>

#include "audio/wave.h"
#include "base/error.h"
#include "base/input.h"
#include "base/strings.h"
#include "serve/api_error.h"

namespace jebena {
namespace {

[[noreturn]] void RefuseParameter(const std::string &message) {
  throw ApiError(400, "invalid_parameter", message);
}

// False if there is more than `max_bytes`.
bool AppendPart(std::istream &part, Index max_bytes, std::string *bytes) {
  char block[1 << 14];
  while (part.read(block, sizeof block).gcount() > 0) {
    bytes->append(block, part.gcount());
    if (Size(*bytes) > max_bytes) return false;
  }
  return true;
}

std::string ExtensionOf(const std::string &file_name) {
  constexpr Index kMaxLength = 8;
  const std::size_t dot = file_name.rfind('.');
  if (dot == std::string::npos) return "";
  const std::string letters = file_name.substr(dot + 1);
  const bool is_plain = std::all_of(letters.begin(), letters.end(),
                                    [](unsigned char c) { return std::isalnum(c) != 0; });
  return is_plain && !letters.empty() && Size(letters) <= kMaxLength ? "." + letters : "";
}

// A list may be sent as a saved file. LineReader would unpack a compressed one, without limit.
std::string HotwordText(const std::string &bytes) {
  std::string text;
  try {
    Input input = Input::FromBytes(bytes, "hotwords");
    input.DecodeText();
    text = input.ReadUpTo(2 * Size(bytes));
  } catch (const Error &error) {
    RefuseParameter(error.what());
  }
  for (std::string_view rest = text; !rest.empty(); rest.remove_prefix(Utf8Length(rest))) {
    if (Utf8Length(rest) == 0 || rest[0] == '\0')
      RefuseParameter("The hotwords are not UTF-8 text.");
  }
  return text;
}

}  // namespace

Parameters Parameters::OfForm(std::istream &body, const std::string &content_type,
                              Index expected_bytes) {
  // The first is RFC 2046's limit. Poco before 1.14.2 can crash on a far longer boundary.
  constexpr Index kMaxBoundary = 70, kMaxParts = kMaxHotwords + 100;
  const Poco::Net::MediaType type(content_type);
  const std::string boundary = type.parameters().get("boundary", "");
  if (!type.matches("multipart", "form-data") || boundary.empty() || Size(boundary) > kMaxBoundary)
    RefuseParameter("Send a multipart/form-data form, as 'curl -F file=@talk.wav' does.");
  Parameters parameters;
  Poco::Net::MultipartReader reader(body, boundary);
  for (Index count = 0; count == 0 || reader.hasNextPart(); ++count) {
    if (count == kMaxParts) RefuseParameter(fmt::format("The form has over {} fields.", kMaxParts));
    Poco::Net::MessageHeader header;
    reader.nextPart(header);
    std::string disposition;
    Poco::Net::NameValueCollection names;
    Poco::Net::MessageHeader::splitParameters(header.get("Content-Disposition", ""), disposition,
                                              names);
    if (!names.has("name")) RefuseParameter("The form is cut off, or has a field with no name.");
    const std::string &name = names.get("name");
    if (name == "file") {
      if (parameters.audio) RefuseParameter("The form has several files. Send each by itself.");
      parameters.audio.emplace().reserve(expected_bytes);
      AppendPart(reader.stream(), std::numeric_limits<Index>::max(), &*parameters.audio);
      parameters.audio_name += ExtensionOf(names.get("filename", ""));
    } else if (std::string value; AppendPart(reader.stream(), kMaxFieldBytes, &value)) {
      parameters.Set(name, value);
    } else {
      RefuseParameter(fmt::format("The field {} has over {} bytes. The audio belongs in 'file'.",
                                  Quoted(name), kMaxFieldBytes));
    }
  }
  if (!dynamic_cast<Poco::Net::MultipartInputStream &>(reader.stream()).lastPart())
    RefuseParameter("The form is cut off: its closing boundary is missing.");
  if (!parameters.audio) RefuseParameter("The form has no field 'file', for the audio.");
  return parameters;
}

Parameters Parameters::OfQuery(const std::string &url) {
  Parameters parameters;
  for (const auto &[name, value] : Poco::URI(url).getQueryParameters()) parameters.Set(name, value);
  return parameters;
}

void Parameters::Set(std::string name, const std::string &value) {
  static const std::map<std::string, Format> kFormats{{"json", Format::kJson},
                                                      {"text", Format::kText},
                                                      {"srt", Format::kSrt},
                                                      {"vtt", Format::kVtt},
                                                      {"verbose_json", Format::kVerboseJson}};
  if (value.empty()) return;  // Forms and clients send an unset field so.
  if (EndsWith(name, "[]")) name.resize(name.size() - 2);
  if (name == "response_format") {
    if (kFormats.count(value) == 0)
      RefuseParameter("response_format is " + Quoted(value) +
                      ", but must be json, text, srt, vtt or verbose_json.");
    format = kFormats.at(value);
  } else if (name == "sample_rate") {
    sample_rate = ParseNumber<int>(value).value_or(0);
    if (sample_rate < kMinSampleRate || sample_rate > kMaxSampleRate)
      RefuseParameter(fmt::format("sample_rate is {}, but must be a whole number from {} to {}.",
                                  Quoted(value), kMinSampleRate, kMaxSampleRate));
  } else if (name == "stream" && Lowercase(value) == "true") {
    RefuseParameter("An upload is answered whole. For words as they come, use the WebSocket.");
  } else if (name == "hotwords") {
    AddHotwords(value);
  } else if (name == "language") {
    language = value;
  } else if (name == "include") {
    includes_subtitles |= value == "subtitles";
  }
}

// Lines and commas part the phrases, but for a comma within a number or a comment.
void Parameters::AddHotwords(const std::string &list) {
  const std::string text = HotwordText(list) + "\n";
  const auto is_digit = [&](Index i) { return i >= 0 && text[i] >= '0' && text[i] <= '9'; };
  for (Index begin = 0, i = 0; i < Size(text); ++i) {
    const bool is_comma = text[i] == ',' && !(is_digit(i - 1) && is_digit(i + 1));
    if (!is_comma && text[i] != '\n' && text[i] != '\r') continue;
    const std::string_view phrase = Trim(std::string_view{text}.substr(begin, i - begin));
    if (StartsWith(phrase, "#"))
      i = static_cast<Index>(text.find_first_of("\r\n", i));
    else if (!phrase.empty())
      hotwords.emplace_back(phrase);
    begin = i + 1;
  }
  hotword_bytes_ += Size(list);
  if (Size(hotwords) > kMaxHotwords || hotword_bytes_ > kMaxFieldBytes)
    RefuseParameter(fmt::format("A request may have {} hotwords, of {} bytes in all.", kMaxHotwords,
                                kMaxFieldBytes));
}

}  // namespace jebena
