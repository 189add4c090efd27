#include "recognizer/engine/sentence_decoder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/heard_noise.h"
#include "recognizer/pieces/soft_edges.h"
#include "recognizer/pieces/speech_activity.h"

namespace jebena {
namespace {

constexpr double kSoftEdgeSeconds = 0.48, kSoftFadeSeconds = 0.15;
constexpr float kSureOfSpeech = 0.5f;

}  // namespace

SentenceDecoder::SentenceDecoder(const LoadedModel &model, const Searcher &searcher,
                                 const Options &options)
    : model_(model),
      subsampling_(model.TimelineOf({}).subsampling),
      is_streaming_(options.is_streaming),
      search_(searcher,
              {options.rejection, model.GetPauseFinder().FramesPerSecond(), subsampling_,
               options.endpoint_seconds, options.is_streaming},
              [this](const Hypothesis &tokens) { return IsNoise(tokens); }) {}

SentenceDecoder::SentenceDecoder(const SentenceDecoder &other, const LoadedModel &model)
    : model_(model),
      subsampling_(other.subsampling_),
      is_streaming_(other.is_streaming_),
      search_(other.search_, [this](const Hypothesis &tokens) { return IsNoise(tokens); }),
      pauses_(other.pauses_),
      now_(other.now_),
      told_until_(other.told_until_) {}

void SentenceDecoder::Prepare(const LoadedModel &model, Piece *piece) {
  if (!model.GetModel().tokenizer.IsForeign()) return;
  const PauseFinder &clock = model.GetPauseFinder();
  piece->features = WithSoftEdges(piece->features, {0, piece->features.NumRows()},
                                  clock.Frames(kSoftEdgeSeconds), clock.Frames(kSoftFadeSeconds));
}

void SentenceDecoder::Hear(Piece sound) {
  sound_ = std::move(sound);
  const Index begin = sound_.frames.begin;
  const auto is_outdated = [&](const Span &pause) {
    return pause.end <= told_until_ || pause.begin >= begin;
  };
  pauses_.erase(std::remove_if(pauses_.begin(), pauses_.end(), is_outdated), pauses_.end());
  if (now_ < begin) pauses_.push_back({now_, begin});
  for (const Span &pause : sound_.pauses)
    if (pause.end > begin) pauses_.push_back({std::max(pause.begin, begin), pause.end});
}

// Overlapping pieces change over where it is quietest, which is likely between words.
void SentenceDecoder::ReadFrames(Piece piece, const Matrix &projected) {
  const Span frames = piece.frames;
  const Index num_added = (piece.features.NumRows() - frames.Length()) / 2;
  piece.features = WithSoftEdges(piece.features, {num_added, num_added + frames.Length()}, 0, 0);
  const Index from = now_ > frames.begin ? now_ : frames.begin - num_added;
  const Index length = frames.Length(), shared = std::min(piece.num_shared, length);
  const Index until =
      shared == 0 ? frames.end + num_added
                  : frames.begin +
                        QuietestRow(piece.features, {length - shared * 2 / 3, length - shared / 3});
  Hear(std::move(piece));
  const Index first = std::max(now_, frames.begin),
              last = std::max(first, frames.end - subsampling_);
  for (Index row = 0; row < projected.NumRows(); ++row) {
    const Index time = frames.begin - num_added + row * subsampling_;
    if (time >= from && time < until) search_.Read(projected, row, std::clamp(time, first, last));
  }
  now_ = std::max(now_, std::min(until, frames.end));
}

void SentenceDecoder::ReadPiece(Piece piece, const Matrix &projected, Index next) {
  const bool overlaps = piece.num_shared > 0 && projected.NumRows() > 0;
  if (projected.NumRows() > 0) ReadFrames(std::move(piece), projected);
  if (overlaps) return;
  if (now_ < next) pauses_.push_back({now_, next});
  now_ = std::max(now_, next);
  search_.Pause(now_);
}

Passage SentenceDecoder::GuessWith(Piece piece, const Matrix &projected) {
  SentenceDecoder trial(*this, model_);
  if (projected.NumRows() > 0) trial.ReadFrames(std::move(piece), projected);
  return trial.Guess();
}

void SentenceDecoder::ReadChunk(const Matrix &projected, Index num_heard,
                                const std::function<Piece()> &heard) {
  heard_ = heard;
  for (Index row = 0; row < projected.NumRows(); ++row) {
    const Index time = std::min(num_chunk_frames_++ * subsampling_, num_heard - 1);
    now_ = std::min(time + subsampling_, num_heard);
    search_.Read(projected, row, std::max<Index>(time, 0));
    if (search_.IsAtEndpoint()) search_.Pause(now_);
  }
}

bool SentenceDecoder::IsNoise(const Hypothesis &tokens) {
  const PauseFinder &clock = model_.GetPauseFinder();
  if (heard_) Hear(heard_());
  const Span span{tokens.frames.front(), tokens.frames.back()};
  if (heard_ && IsImagined(span, sound_.pauses, sound_.frames.end, clock)) return true;
  if (span.begin < sound_.frames.begin) return false;
  const Tokenizer &tokenizer = model_.GetModel().tokenizer;
  const std::vector<Word> words =
      TimeWords(Transcript::FromTokens(tokens, tokenizer),
                {sound_.frames, sound_.pauses, 0, 1, clock.FramesPerSecond()}, tokenizer);
  const SpeechActivity activity(clock, sound_.features, sound_.frames.begin, sound_.pauses);
  // A model that has never heard noise is sure of its words for that too. Others know better than
  // this test does, which takes a short and even word for noise.
  const bool knows_noise = tokenizer.IsForeign() || HasHeardNoise(model_.GetModel());
  return !words.empty() && std::all_of(words.begin(), words.end(), [&](const Word &word) {
    if (!knows_noise) return activity.HasNoSyllable(word);
    return word.confidence < kSureOfSpeech && activity.IsOtherSound(word);
  });
}

Passage SentenceDecoder::Timed(const Sentence &sentence, Index earliest) const {
  const double rate = model_.GetPauseFinder().FramesPerSecond();
  const Index begin = std::max(sentence.begin, earliest), end = std::max(sentence.end, begin + 1);
  Passage passage{begin / rate, end / rate,
                  TimeWords(sentence.transcript, {{begin, end}, pauses_, 0, 1, rate},
                            model_.GetModel().tokenizer),
                  sentence.tags, sentence.is_rejected};
  if (passage.words.empty()) return passage;
  passage.start = passage.words.front().start;
  passage.end = passage.words.back().end;
  return passage;
}

void SentenceDecoder::Finish(Index end) {
  now_ = std::max(now_, end);
  search_.Finish(now_);
  has_finished_ = true;
}

std::vector<Event> SentenceDecoder::TakeEvents() {
  const double rate = model_.GetPauseFinder().FramesPerSecond();
  std::vector<Event> events;
  for (const Sentence &sentence : search_.TakeSettled()) {
    (sentence.is_rejected ? has_rejected_ : has_accepted_) = true;
    events.push_back({Event::Kind::kPassage, Timed(sentence, told_until_)});
    told_until_ = std::llround(events.back().passage.end * rate);
  }
  if (has_finished_ && has_rejected_ && !has_accepted_ && !is_streaming_)
    events.push_back({Event::Kind::kNoSentence, {0, now_ / rate, {}}});
  if (const Index end = search_.FirstUnsettled(now_); end > told_until_ || has_finished_) {
    events.push_back({Event::Kind::kPassage, {std::min(told_until_, end) / rate, end / rate, {}}});
    told_until_ = end;
  }
  const auto is_told = [&](const Span &pause) { return pause.end <= told_until_; };
  pauses_.erase(std::remove_if(pauses_.begin(), pauses_.end(), is_told), pauses_.end());
  return events;
}

Passage SentenceDecoder::Guess() {
  const double rate = model_.GetPauseFinder().FramesPerSecond();
  Passage guess{told_until_ / rate, std::max(now_, told_until_) / rate, {}};
  Index earliest = told_until_;
  for (const Sentence &sentence : search_.Guess()) {
    const Passage passage = Timed(sentence, earliest);
    earliest = std::llround(passage.end * rate);
    guess.words.insert(guess.words.end(), passage.words.begin(), passage.words.end());
  }
  return guess;
}

}  // namespace jebena
