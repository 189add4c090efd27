#include "serve/replies.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/strings.h"
#include "io/json_string.h"
#include "recognizer/output/subtitles.h"

namespace jebena {
namespace {

template <class Items, class ToJson>
std::string JsonArray(const Items &items, ToJson to_json) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const auto &item : items) parts.push_back(to_json(item));
  return "[" + Join(parts, ",") + "]";
}

std::string WordsJson(const std::vector<Word> &words) {
  return JsonArray(words, [](const Word &word) {
    return fmt::format(R"({{"word":{},"start":{:.3f},"end":{:.3f},"confidence":{:.3f}}})",
                       JsonString(word.text), word.start, word.end, word.confidence);
  });
}

std::string WarningsField(const std::vector<std::string> &warnings) {
  return warnings.empty() ? "" : R"(,"warnings":)" + JsonArray(warnings, JsonString);
}

std::string SubtitleFields(const std::string &srt, const std::string &vtt) {
  return R"(,"srt":)" + JsonString(srt) + R"(,"vtt":)" + JsonString(vtt);
}

std::string Formatted(ResultFormat format, const std::vector<Passage> &passages) {
  Formatter formatter(format, {});
  std::string text;
  for (const Passage &passage : passages) text += formatter.Add(passage);
  return text + formatter.Finish();
}

// Typed clients need every field of a segment, so those that only Whisper has are there as zeros.
std::string SegmentsJson(const std::vector<Passage> &passages) {
  std::vector<Passage> runs;
  for (const Passage &passage : passages) {
    for (Index i = 0; i < Size(passage.words); ++i) {
      if (i == 0 || PartsRuns(passage.words[i - 1], passage.words[i])) runs.emplace_back();
      if (i == 0) runs.back().tags = passage.tags;
      runs.back().words.push_back(passage.words[i]);
    }
  }
  Index id = 0;
  return JsonArray(runs, [&](const Passage &run) {
    double sum = 0;
    for (const Word &word : run.words) sum += std::log(std::max(word.confidence, 1e-6f));
    return fmt::format(
        R"({{"id":{},"seek":0,"start":{:.3f},"end":{:.3f},"text":{},"tokens":[],"temperature":0.0,)"
        R"("avg_logprob":{:.3f},"compression_ratio":0.0,"no_speech_prob":0.0{}}})",
        id++, run.words.front().start, run.words.back().end, JsonString(run.Text()),
        sum / Size(run.words), GrammarJsonFields(run));
  });
}

}  // namespace

Reply ReplyToUpload(const Parameters &parameters, const std::vector<Passage> &passages,
                    double audio_seconds, const std::vector<std::string> &warnings) {
  using Format = Parameters::Format;
  if (parameters.format == Format::kText)
    return {"text/plain; charset=utf-8", Formatted(ResultFormat::kText, passages)};
  if (parameters.format == Format::kSrt)
    return {"text/plain; charset=utf-8", Formatted(ResultFormat::kSrt, passages)};
  if (parameters.format == Format::kVtt)
    return {"text/vtt; charset=utf-8", Formatted(ResultFormat::kVtt, passages)};
  Passage whole;
  for (const Passage &passage : passages) whole.Append(passage);
  std::string json = R"({"text":)" + JsonString(whole.Text()) + GrammarJsonFields(whole);
  if (parameters.format == Format::kVerboseJson)
    json += fmt::format(
        R"(,"task":"transcribe","language":{},"duration":{:.3f},"segments":{},"words":{})",
        JsonString(parameters.language), audio_seconds, SegmentsJson(passages),
        WordsJson(whole.words));
  if (parameters.includes_subtitles)
    json += SubtitleFields(Formatted(ResultFormat::kSrt, passages),
                           Formatted(ResultFormat::kVtt, passages));
  return {"application/json", json + WarningsField(warnings) + "}\n"};
}

// Its "tokens" are our words, and its "words" would be a graph's labels.
std::string StreamMessages::Next(const Passage &passage, Kind kind,
                                 const std::vector<std::string> &warnings) {
  const auto token = [](const Word &word) {
    return JsonString((word.follows_space ? " " : "") + word.text);
  };
  const auto timestamp = [&](const Word &word) {
    return fmt::format("{:.3f}", word.start - passage.start);
  };
  has_guess_ = kind == Kind::kGuess;
  std::string json =
      fmt::format(R"({{"text":{},"tokens":{},"timestamps":{},"segment":{},"start_time":{:.3f},)"
                  R"("end_time":{:.3f},"is_final":{},"is_eof":{},"word_times":{})",
                  JsonString(passage.Text()), JsonArray(passage.words, token),
                  JsonArray(passage.words, timestamp), segment_, passage.start, passage.end,
                  !has_guess_, kind == Kind::kLast, WordsJson(passage.words));
  json += GrammarJsonFields(passage);
  if (!has_guess_) ++segment_;
  if (!has_guess_ && includes_subtitles_)
    json += SubtitleFields(srt_.Add(passage), vtt_.Add(passage));
  return json + WarningsField(warnings) + "}";
}

}  // namespace jebena
