#include "recognizer/output/formatter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/strings.h"
#include "io/json_string.h"
#include "recognizer/output/subtitles.h"

namespace jebena {

SignalName SignalName::OfUtterance(const Utterance &utterance) {
  return {utterance.id,
          " ",
          "\"id\":" + JsonString(utterance.id),
          utterance.recording,
          utterance.side,
          utterance.segment ? utterance.segment->start : 0};
}

// Ends are rounded rather than durations, so that words never overlap.
std::string CtmFields(const SignalName &name, const Word &word) {
  const auto rounded = [&](double seconds) {
    return std::round((name.offset + seconds) * 100) / 100;
  };
  const auto field = [](const std::string &text) { return Join(SplitWords(text), "_"); };
  return field(name.recording) + " " + (name.side.empty() ? "1" : name.side) +
         fmt::format(" {:.2f} {:.2f} ", rounded(word.start),
                     rounded(word.end) - rounded(word.start)) +
         field(word.text);
}

std::string GrammarJsonFields(const Passage &passage) {
  std::vector<std::string> tags;
  tags.reserve(passage.tags.size());
  for (const std::string &tag : passage.tags) tags.push_back(JsonString(tag));
  return (tags.empty() ? "" : R"(,"tags":[)" + Join(tags, ",") + "]") +
         (passage.is_rejected ? R"(,"rejected":true)" : "");
}

std::string Formatter::Header() const {
  if (has_words_) return "";
  return format_ == ResultFormat::kText  ? name_.line_start
         : format_ == ResultFormat::kVtt ? "WEBVTT\n\n"
                                         : "";
}

std::string Formatter::JsonLine(const Passage &passage, bool is_partial) const {
  const auto times = [&](double start, double end) {
    return fmt::format(R"("start":{:.3f},"end":{:.3f})", name_.offset + start, name_.offset + end);
  };
  std::vector<std::string> words;
  for (const Word &word : passage.words)
    words.push_back(R"({"word":)" + JsonString(word.text) + "," + times(word.start, word.end) +
                    fmt::format(R"(,"confidence":{:.3f}}})", word.confidence));
  return "{" + name_.json_field + (is_partial ? R"(,"partial":true,)" : ",") +
         times(passage.start, passage.end) + R"(,"text":)" + JsonString(passage.Text()) +
         R"(,"words":[)" + Join(words, ",") + "]" + GrammarJsonFields(passage) + "}\n";
}

std::string Formatter::Add(const Passage &passage) {
  end_ = passage.end;
  if (format_ == ResultFormat::kJson ? passage.IsEmpty() : passage.words.empty()) return "";
  std::string text = Header();
  switch (format_) {
    case ResultFormat::kText:
      text += !has_words_ ? name_.separator : passage.words[0].follows_space ? " " : "";
      text += passage.Text();
      break;
    case ResultFormat::kJson:
      text += JsonLine(passage, /*is_partial=*/false);
      break;
    case ResultFormat::kCtm:
      for (const Word &word : passage.words)
        text += CtmFields(name_, word) + fmt::format(" {:.2f}\n", word.confidence);
      break;
    case ResultFormat::kSrt:
    case ResultFormat::kVtt:
      for (Cue &cue : MakeCues(passage)) {
        if (names_sides_) cue.lines.front().insert(0, name_.side + ": ");
        cue.start += name_.offset;
        cue.end += name_.offset;
        text += format_ == ResultFormat::kSrt ? SrtCue(cue, ++num_cues_) : VttCue(cue);
      }
  }
  has_words_ = true;
  return text;
}

std::string Formatter::ChangeSide(SignalName name) {
  name_ = std::move(name);
  names_sides_ = true;
  return format_ == ResultFormat::kText && std::exchange(has_words_, false) ? "\n" : "";
}

std::string Formatter::Guess(const Passage &passage) const {
  return format_ == ResultFormat::kJson ? JsonLine(passage, /*is_partial=*/true) : "";
}

std::string Formatter::Finish() const {
  if (format_ == ResultFormat::kJson && !has_words_) return JsonLine({0, end_, {}}, false);
  return Header() + (format_ == ResultFormat::kText ? "\n" : "");
}

}  // namespace jebena
