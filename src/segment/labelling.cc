#include "segment/labelling.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/strings.h"
#include "text/characters.h"
#include "text/scripts.h"

namespace jebena {
namespace {

using Verdict = Stretch::Verdict;

// With the punctuation that stands apart from it, but without tags, which nothing has checked.
std::string LabelText(const WrittenWord &word) {
  const auto is_kept = [](const std::string &mark) {
    const std::vector<std::string> characters = SplitIntoCharacters({mark});
    return std::all_of(characters.begin(), characters.end(), [](const std::string &character) {
      return IsPunctuation(FirstCodePoint(character)) &&
             character.find_first_of("[]{}*#_") == std::string::npos;
    });
  };
  std::vector<std::string> parts;
  std::copy_if(word.marks_before.begin(), word.marks_before.end(), std::back_inserter(parts),
               is_kept);
  parts.push_back(word.text);
  std::copy_if(word.marks_after.begin(), word.marks_after.end(), std::back_inserter(parts),
               is_kept);
  return Join(parts);
}

bool IsInCapitals(const std::vector<WrittenWord> &text) {
  constexpr Index kSample = 200;
  std::string sample;
  for (Index i = 0; i < std::min(kSample, Size(text)); ++i) sample += text[i].text + " ";
  return TextNormalizer{"nfc", "upper"}(sample) == TextNormalizer{"nfc"}(sample);
}

// The full stop or comma after a numeral.
std::string ClosingMark(const std::string &numeral) {
  return numeral.substr(numeral.find_last_not_of(".,;:?!") + 1);
}

// A label must say how a numeral was spoken, which only the model can tell.
bool IsSureOf(Span words, const Transcript &heard) {
  constexpr float kLeastConfidence = 0.5f;
  return std::all_of(heard.words.begin() + words.begin, heard.words.begin() + words.end,
                     [&](const auto &word) { return heard.Confidence(word) >= kLeastConfidence; });
}

Flaw FlawOf(Verdict verdict) {
  if (verdict == Verdict::kUnwritten) return Flaw::kUnwritten;
  return verdict == Verdict::kNumeral ? Flaw::kNumeral : Flaw::kDiffers;
}

// Makes a label of each hole that the text has not filled.
void MarkHoles(Labelling *labelling) {
  std::vector<Label> merged;
  auto next = labelling->labels.begin();
  for (const TimeSpan &hole : labelling->outline.holes) {
    for (; next != labelling->labels.end() && next->word.start < hole.start; ++next)
      merged.push_back(std::move(*next));
    if (next != labelling->labels.end() && next->word.start < hole.end && !next->is_from_model &&
        next->flaw == Flaw::kNone)
      continue;
    const double start = std::max(hole.start, merged.empty() ? 0 : merged.back().word.end),
                 end = next == labelling->labels.end() ? hole.end
                                                       : std::min(hole.end, next->word.start);
    merged.push_back({{"", start, std::max(start, end)}, Flaw::kNoWords});
  }
  merged.insert(merged.end(), next, labelling->labels.end());
  labelling->labels = std::move(merged);
}

}  // namespace

void Labeller::Add(const HeardPiece &piece) {
  if (recording_.HasText()) return hearing_.Add(piece);
  const LoadedModel &model = engine_.Loaded();
  const double rate = model.GetPauseFinder().FramesPerSecond();
  result_.outline.Add(piece, rate);
  Passage passage{piece.frames.begin / rate, piece.frames.end / rate,
                  TimeWords(piece.transcript, model.TimelineOf({piece.frames, piece.pauses}),
                            model.GetModel().tokenizer)};
  for (Word &word : splicer_.Add(std::move(passage), piece.num_shared / rate).words) {
    const bool is_unknown = word.text.find("<unk>") != std::string::npos;
    result_.labels.push_back({std::move(word), is_unknown ? Flaw::kDoubtful : Flaw::kNone, true});
  }
}

void Labeller::LabelByText() {
  std::string all;
  for (const SourceRecording::Part &part : recording_.parts) all += part.text + " ";
  const bool by_character = aligner_->Dictionary() == nullptr && NeedsDividing(all);
  std::vector<WrittenWord> text;
  std::vector<Index> speakers;
  std::map<std::string, Index> first_parts;
  for (Index part = 0; part < Size(recording_.parts); ++part) {
    const Index speaker = first_parts.emplace(recording_.parts[part].speaker, part).first->second;
    for (WrittenWord &word : ParseProse(recording_.parts[part].text, by_character)) {
      if (by_character && word.begins_paragraph && !text.empty())
        word.follows_space = !JoinWithoutSpace(text.back().text, word.text);
      text.push_back(std::move(word));
      speakers.push_back(speaker);
    }
  }
  const Comparison comparison = Compare(text, hearing_, *aligner_, engine_);
  const Transcript &heard = comparison.heard;
  const TextNormalizer as_written{"nfc", IsInCapitals(text) ? "upper" : "lower", "remove"};

  Transcript transcript;
  std::vector<Label> &labels = result_.labels;
  const auto add = [&](const Transcript &from, const Transcript::Word &word, Label label) {
    transcript.Append(from, word);
    labels.push_back(std::move(label));
  };
  for (const Stretch &stretch : comparison.stretches) {
    const auto [first, end] = stretch.written;
    if (stretch.verdict == Verdict::kAgrees) {
      for (Index i = first; i < end; ++i)
        add(stretch.placed, stretch.placed.words[i - first],
            {{LabelText(text[i]), 0, 0, 0, text[i].follows_space},
             Flaw::kNone,
             false,
             speakers[i]});
    } else if (stretch.verdict == Verdict::kNumeral && IsSureOf(stretch.heard, heard)) {
      for (Index i = stretch.heard.begin; i < stretch.heard.end; ++i) {
        Word word{as_written(heard.words[i].text)};
        word.follows_space =
            labels.empty() || !JoinWithoutSpace(labels.back().word.text, word.text);
        add(heard, heard.words[i], {std::move(word), Flaw::kNone, true, speakers[first]});
      }
      labels.back().word.text += ClosingMark(text[end - 1].text);
    } else if (stretch.heard.Length() > 0) {
      for (Index i = stretch.heard.begin; i < stretch.heard.end; ++i)
        add(heard, heard.words[i], {{}, FlawOf(stretch.verdict)});
    } else if (stretch.verdict != Verdict::kUnread) {  // The model may have missed these.
      for (const Transcript::Word &word : stretch.placed.words)
        add(stretch.placed, word, {{}, Flaw::kDiffers});
    }
  }
  const std::vector<Word> timed = hearing_.Time(transcript);
  for (Index i = 0; i < Size(labels); ++i) {
    Word &word = labels[i].word;
    word = {std::move(word.text), timed[i].start, timed[i].end, timed[i].confidence,
            word.follows_space};
    // Words that found no place may have been said anywhere until the next.
    if (i > 0 && timed[i - 1].start == timed[i - 1].end) labels[i - 1].word.end = word.start;
  }
  result_.outline = hearing_.Outline();
  result_.num_written = Size(text);
  result_.agreement = comparison.agreement;
}

Labelling Labeller::Finish() {
  if (recording_.HasText()) LabelByText();
  MarkHoles(&result_);
  return std::move(result_);
}

}  // namespace jebena
