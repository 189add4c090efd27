#include "recognizer/align/text_aligner.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/counted.h"
#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "lm/vocabulary.h"

namespace jebena {
namespace {

// A CTC head times words more exactly, and more quickly.
SearchOptions SearchForAlignment(const Engine &engine, Head head) {
  SearchOptions options;
  options.head = head == Head::kAuto && engine.Loaded().GetModel().network.ctc ? Head::kCtc : head;
  return options;
}

// Gives time to a run of words that found no place: what is free between their neighbours, if there
// is sound in it. A word or two may also take half of the word before. Others were not spoken.
void FindTimeFor(Span run, const SignalOutline &outline, std::vector<Word> *words) {
  constexpr double kQuickestWord = 0.15, kSlowestWord = 0.6;  // Seconds.
  constexpr Index kMostSqueezed = 2;
  const auto count = static_cast<double>(run.Length());
  Word *before = run.begin > 0 ? &(*words)[run.begin - 1] : nullptr;
  Word *after = run.end < Size(*words) ? &(*words)[run.end] : nullptr;
  TimeSpan span{before != nullptr ? before->end : 0,
                after != nullptr ? after->start : outline.seconds};
  if (outline.SoundIn(span) >= kQuickestWord * count) {
    if (before == nullptr) span.start = std::max(span.start, span.end - kSlowestWord * count);
    span.end = std::min(span.end, span.start + kSlowestWord * count);
  } else if (run.Length() <= kMostSqueezed && before != nullptr) {
    span.end = before->end;
    span.start = before->end = (before->start + before->end) / 2;
  } else if (run.Length() <= kMostSqueezed && after != nullptr) {
    span.start = after->start;
    span.end = after->start = (after->start + after->end) / 2;
  } else {
    return;
  }
  const double step = (span.end - span.start) / count;
  for (Index i = 0; i < run.Length(); ++i) {
    (*words)[run.begin + i].start = span.start + step * static_cast<double>(i);
    (*words)[run.begin + i].end = span.start + step * static_cast<double>(i + 1);
  }
}

std::vector<Word> TimedText(const Comparison &comparison, const Hearing &hearing) {
  Transcript placed;
  std::vector<Span> unplaced;
  for (const Stretch &stretch : comparison.stretches) {
    for (const Transcript::Word &word : stretch.placed.words) placed.Append(stretch.placed, word);
    if (stretch.written.Length() > 0 && stretch.placed.hypothesis.tokens.empty() &&
        stretch.verdict != Stretch::Verdict::kUnread)
      unplaced.push_back(stretch.written);
  }
  std::vector<Word> words = hearing.Time(placed);
  for (const Span &run : unplaced) FindTimeFor(run, hearing.Outline(), &words);
  return words;
}

// A mark lasts no time, and nothing speaks against it unless its word was not spoken.
std::vector<Passage> ParagraphsOf(const std::vector<WrittenWord> &text, std::vector<Word> words,
                                  bool joins_marks) {
  std::vector<Passage> paragraphs;
  for (Index i = 0; i < Size(text); ++i) {
    Word &word = words[i];
    if (text[i].begins_paragraph) paragraphs.push_back({word.start, word.end, {}});
    Passage &paragraph = paragraphs.back();
    const float confidence = word.end > word.start ? 1 : 0;
    paragraph.end = word.end;
    word.follows_space = text[i].follows_space;
    if (joins_marks) {
      word.text =
          Trim(Join(text[i].marks_before) + " " + word.text + " " + Join(text[i].marks_after));
      paragraph.words.push_back(std::move(word));
      continue;
    }
    for (const std::string &mark : text[i].marks_before)
      paragraph.words.push_back({mark, word.start, word.start, confidence});
    paragraph.words.push_back(std::move(word));
    for (const std::string &mark : text[i].marks_after)
      paragraph.words.push_back({mark, paragraph.end, paragraph.end, confidence});
  }
  return paragraphs;
}

void WarnOfUnspokenWords(const std::vector<Word> &words, const std::string &name) {
  const auto is_unspoken = [](const Word &word) { return word.end == word.start; };
  const auto first = std::find_if(words.begin(), words.end(), is_unspoken);
  if (first == words.end()) return;
  const auto end =
      std::find_if_not(first, first + std::min<Index>(words.end() - first, 6), is_unspoken);
  JEBENA_WARN << name << " has no speech for "
              << Counted(std::count_if(first, words.end(), is_unspoken), "word")
              << " of its text, first for " << Quoted(Passage{0, 0, {first, end}}.Text())
              << fmt::format(" at {:.1f} s.", first->start);
}

}  // namespace

void TextAlignerOptions::Register(OptionSet *options) {
  options->Register("min-agreement", &min_agreement,
                    "Reject a transcript if a smaller share of its words fits the audio");
  options->Register("lexicon", &lexicon,
                    "A pronunciation dictionary; without one, the model's tokeniser spells words");
  RegisterHead(options, &head, "The output to align with; auto is the CTC head if there is one");
}

TextAligner::TextAligner(const Engine &engine, const TextAlignerOptions &options)
    : engine_(engine),
      options_(options),
      aligner_(engine.Loaded().GetModel(), SearchForAlignment(engine, options.head).head,
               options.lexicon),
      first_pass_(engine, SearchForAlignment(engine, options.head)) {
  CheckOptionRange("min-agreement", options_.min_agreement, 0, 1);
}

std::string TextAligner::ObjectionTo(const std::vector<WrittenWord> &text, const Hearing &hearing,
                                     const Comparison &comparison) const {
  if (hearing.NumRows() == 0) return "its audio is silent or too short for its transcript.";
  const bool is_rejected = comparison.agreement < options_.min_agreement;
  if (Size(text) > hearing.NumRows() && (is_rejected || comparison.agreement == 0))
    return "its audio is too short for its transcript.";
  if (!is_rejected) return "";
  std::string objection = fmt::format(
      "the transcript does not belong to the audio, or the model cannot follow it. {:.0f}% of the "
      "words agree, and --min-agreement asks for {:.0f}%.",
      100 * comparison.agreement, 100 * options_.min_agreement);
  if (2 * Size(comparison.unknown_words) > Size(text))
    objection += " The model cannot spell most of them, such as " +
                 ExampleWords(comparison.unknown_words) + "." +
                 (aligner_.Dictionary() == nullptr ? " A model of phones needs --lexicon." : "");
  return objection;
}

void TextAligner::Run(const Inputs &inputs, const std::function<std::string(Index)> &text_of,
                      const std::string &origin,
                      const std::function<void(Index, Alignment)> &take) const {
  Hearing hearing(engine_.Loaded());
  Index num_words = 0;
  std::vector<std::string> unknown_words;
  const auto ended = [&](Index input, const std::string &fault) {
    if (!fault.empty()) JEBENA_ERROR << fault;
    const std::string prose = text_of(input);
    const std::vector<WrittenWord> text =
        ParseProse(prose, aligner_.Dictionary() == nullptr && NeedsDividing(prose));
    Alignment alignment{{}, hearing.Outline().seconds, ""};
    if (!text.empty()) {
      const Comparison comparison = Compare(text, hearing, aligner_, engine_);
      alignment.objection = ObjectionTo(text, hearing, comparison);
      if (alignment.objection.empty()) {
        std::vector<Word> words = TimedText(comparison, hearing);
        WarnOfUnspokenWords(words, inputs.name(input));
        alignment.paragraphs = ParagraphsOf(text, std::move(words), options_.joins_marks);
        num_words += Size(text);
        unknown_words.insert(unknown_words.end(), comparison.unknown_words.begin(),
                             comparison.unknown_words.end());
      }
    }
    hearing = Hearing(engine_.Loaded());
    take(input, std::move(alignment));
  };
  first_pass_.Run(inputs,
                  {[&](Index /*input*/, const HeardPiece &piece) { hearing.Add(piece); }, ended});
  if (unknown_words.empty()) return;
  const std::set<std::string> distinct(unknown_words.begin(), unknown_words.end());
  JEBENA_WARN << Size(unknown_words) << " of the " << num_words << " words of " << origin
              << " are not known to the model, such as "
              << ExampleWords({distinct.begin(), distinct.end()})
              << ". They get the times of what it hears there, and a score of 0.";
}

Alignment TextAligner::Align(const Inputs &input, const std::string &text,
                             const std::string &origin) const {
  ParseProse(text, /*by_character=*/false);  // A faulty text is refused before the long work.
  Alignment result;
  Run(
      input, [&](Index /*input*/) { return text; }, origin,
      [&](Index /*input*/, Alignment alignment) { result = std::move(alignment); });
  if (!result.objection.empty())
    JEBENA_ERROR << "Cannot align " << input.name(0) << ": " << result.objection;
  return result;
}

}  // namespace jebena
