#include "search/sentences/sentence_beam.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "graph/sentences/marks.h"

namespace jebena {
namespace {

// For each token of the free path that a hypothesis passes over, times that token's confidence.
constexpr float kOmissionCost = 4;
// Where a sentence may end or go on, the graph favours going on. After an endpoint it sooner ends.
constexpr double kEndpointCost = 0.5;
// Of a finished reading, by how much it may trail an unfinished one and still end a live sentence.
constexpr double kFinishedLead = 1;
// ln(TokenConfidence / probability) is less.
constexpr float kLargestConfidenceGain = 2.31f;
constexpr Index kMostSearchesOfStretch = 3;

bool EndsSentenceAt(const Transcript::Word &word) { return word.text == kSentenceEnd; }

// Whether a token follows the last end of a sentence, or else the sentence began earlier.
bool IsWithinSentence(const Transcript &marked, bool began_earlier) {
  const auto last_end = std::find_if(marked.words.rbegin(), marked.words.rend(), EndsSentenceAt);
  if (last_end == marked.words.rend()) return began_earlier || !marked.hypothesis.tokens.empty();
  return last_end->end_token < Size(marked.hypothesis.tokens);
}

}  // namespace

// A path that writes nothing may lead the right one by the whole margin.
SentenceBeam::SentenceBeam(Setup setup) : setup_(std::move(setup)) {
  setup_.options.beam = std::max(setup_.options.beam, setup_.margin + 1);
}

void SentenceBeam::Read(const Stretch &stretch, AcousticScores *acoustics) {
  std::map<Index, std::vector<Reading>> by_num_rejected;
  for (Reading &reading : std::exchange(unfinished_, {}))
    by_num_rejected[reading.num_rejected].push_back(std::move(reading));
  while (Size(by_num_rejected) > kMostSearchesOfStretch)
    by_num_rejected.erase(std::prev(by_num_rejected.end()));
  finished_.state = kNoId;
  by_num_rejected[finished_.num_rejected].push_back(finished_);

  const std::vector<Index> &frames = stretch.spoken.frames;
  const Index end = std::min(frames.back() + stretch.reach, Size(stretch.times) - 1);
  ++finished_.num_rejected;
  finished_.parts.push_back(std::make_shared<const Part>(
      Part{stretch.times[frames.front()], stretch.times[end], true, true, {}}));
  for (const auto &[num_rejected, readings] : by_num_rejected) Extend(readings, stretch, acoustics);
}

void SentenceBeam::Extend(const std::vector<Reading> &readings, const Stretch &stretch,
                          AcousticScores *acoustics) {
  const Graph &fst = setup_.graph->Fst();
  double least = HUGE_VAL;
  for (const Reading &reading : readings) least = std::min(least, reading.cost);
  // A less likely token would not withstand the free path.
  OpenEndedSearch search{{},
                         std::vector<float>(acoustics->NumFrames()),
                         stretch.reach,
                         -setup_.margin - kLargestConfidenceGain};
  for (const Reading &reading : readings)
    search.starts.push_back({reading.state == kNoId ? fst.start : reading.state,
                             static_cast<float>(reading.cost - least)});
  for (Index i = 0; i < Size(stretch.spoken.frames); ++i)
    search.omission_costs[stretch.spoken.frames[i]] +=
        kOmissionCost * stretch.spoken.confidences[i];

  for (OpenEndedPath &path : SearchOpenEnded(*setup_.graph, setup_.options, search, acoustics)) {
    const Reading &before = readings[path.start];
    Transcript &marked = path.transcript;
    const bool began_earlier = before.state != kNoId;
    const bool is_finished = fst.final_costs[path.state] < kInfiniteCost;
    if (is_finished ? !began_earlier && marked.hypothesis.tokens.empty()
                    : !IsWithinSentence(marked, began_earlier) || !CanGoOnFrom(path.state, stretch))
      continue;
    if (!Withstands(stretch, &marked)) continue;
    for (Index &frame : marked.hypothesis.frames) frame = stretch.times[frame];
    for (Index &duration : marked.hypothesis.durations)
      duration = std::max<Index>(duration, 1) * stretch.subsampling;
    Reading after{path.state, before.num_rejected, least + path.cost - stretch.cost, before.parts};
    after.parts.push_back(std::make_shared<const Part>(
        Part{stretch.times.front(), stretch.times.back(), false, is_finished, std::move(marked)}));
    if (!is_finished)
      unfinished_.push_back(std::move(after));
    else if (after.IsBetterThan(finished_))
      finished_ = std::move(after);
  }
}

// The lags of a right sentence's words are independent, and so their sum grows with the root of
// their number. One wrong word among many right ones shows in its own tokens.
bool SentenceBeam::Withstands(const Stretch &stretch, Transcript *marked) const {
  const auto is_spoken = [](const Transcript::Word &word) {
    return word.first_token < word.end_token || word.text == kUnwrittenWord;
  };
  const auto count_words = [tokenizer = setup_.tokenizer](const Hypothesis &path) {
    return std::count_if(path.tokens.begin(), path.tokens.end(),
                         [&](Index token) { return BeginsWord(token, *tokenizer); });
  };
  // A small transducer doubles a word cheaply. Parakeet does not, and may write several as one.
  const bool adds_words = !setup_.tokenizer->IsForeign() &&
                          count_words(marked->hypothesis) > count_words(stretch.spoken);
  const double num_words =
      adds_words ? 1 : std::count_if(marked->words.begin(), marked->words.end(), is_spoken);
  const double lag = (marked->acoustic_cost - stretch.cost) / std::sqrt(std::max(num_words, 1.0));
  double least = std::exp(-lag);
  for (float &confidence : marked->hypothesis.confidences) {
    least = std::min<double>(least, confidence);
    confidence = static_cast<float>(std::min<double>(confidence, std::exp(-lag)));
  }
  return least >= std::exp(-double{setup_.margin});
}

// The search has followed all epsilons, so a state that has no other arcs is of no more use.
bool SentenceBeam::CanGoOnFrom(Id state, const Stretch &stretch) const {
  const Graph::ArcRange arcs = setup_.graph->Fst().Arcs(state);
  return arcs.first != arcs.last && arcs.last[-1].input != kEpsilon &&
         (stretch.may_end_in_word || setup_.graph->IsBetweenWords(state));
}

void SentenceBeam::Endpoint(bool is_final) {
  const bool has_just_finished = !finished_.parts.empty() && !finished_.parts.back()->is_rejected;
  const auto is_outdone = [&](const Reading &reading) {
    // After a false start, a speaker begins again. Else all later sentences would be out of step.
    const std::vector<Transcript::Word> &words = reading.parts.back()->marked.words;
    if (has_just_finished && std::any_of(words.begin(), words.end(), EndsSentenceAt) &&
        reading.num_rejected < finished_.num_rejected)
      return true;
    if (reading.num_rejected != finished_.num_rejected)
      return reading.num_rejected > finished_.num_rejected;
    return is_final && has_just_finished && finished_.cost < reading.cost + kFinishedLead;
  };
  unfinished_.erase(std::remove_if(unfinished_.begin(), unfinished_.end(), is_outdone),
                    unfinished_.end());
  for (Reading &reading : unfinished_) reading.cost += kEndpointCost;
}

std::vector<Sentence> SentenceBeam::TakeSettled() {
  Parts &parts = finished_.parts;
  auto end = parts.end();
  for (const Reading &reading : unfinished_)
    end = std::mismatch(parts.begin(), end, reading.parts.begin(), reading.parts.end()).first;
  while (end != parts.begin() && !end[-1]->ends_sentence) --end;
  std::vector<Sentence> sentences = SentencesOf({parts.begin(), end});
  for (Reading &reading : unfinished_)
    reading.parts.erase(reading.parts.begin(), reading.parts.begin() + (end - parts.begin()));
  parts.erase(parts.begin(), end);
  return sentences;
}

std::vector<Sentence> SentenceBeam::Guess() const {
  const Reading *best = &finished_;
  for (const Reading &reading : unfinished_)
    if (reading.IsBetterThan(*best)) best = &reading;
  return SentencesOf(best->parts);
}

Index SentenceBeam::FirstUnsettled(Index otherwise) const {
  if (!finished_.parts.empty()) otherwise = std::min(otherwise, finished_.parts.front()->begin);
  for (const Reading &reading : unfinished_)
    otherwise = std::min(otherwise, reading.parts.front()->begin);
  return otherwise;
}

std::vector<Sentence> SentenceBeam::SentencesOf(const Parts &parts) const {
  const Tokenizer *joins = setup_.graph->Characters() != nullptr ? setup_.tokenizer : nullptr;
  std::vector<Sentence> sentences;
  Transcript joined;
  for (Index first = 0, i = 0; i < Size(parts); ++i) {
    const Part &part = *parts[i];
    const Index offset = Size(joined.hypothesis.tokens);
    joined.hypothesis.Append(part.marked.hypothesis, 0, Size(part.marked.hypothesis.tokens));
    for (const Transcript::Word &word : part.marked.words)
      joined.words.push_back({word.text, offset + word.first_token, offset + word.end_token});
    if (!part.ends_sentence && i + 1 < Size(parts)) continue;
    if (part.is_rejected) sentences.push_back({part.begin, part.end, /*is_rejected=*/true});
    for (Sentence &sentence : SplitIntoSentences(joined, parts[first]->begin, part.end, joins))
      sentences.push_back(std::move(sentence));
    joined = {};
    first = i + 1;
  }
  return sentences;
}

}  // namespace jebena
