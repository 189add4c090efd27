#include "search/sentences/sentence_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/option_range.h"
#include "base/option_set.h"
#include "device/profile.h"

namespace jebena {
namespace {

// In seconds. Tokens of unbroken speech are closer than the first. Beyond the second, ever smaller
// gaps end a stretch, and at twice that length it ends anyway.
constexpr double kGapBetweenStretches = 0.8, kLongStretch = 15;
constexpr double kTokenJitter = 0.32;

// Parakeet's distributions are far more peaked than a small model's. It also has rivals that sound
// the same, such as "nein" for "nine".
float MarginFor(const RejectionOptions &options, const Tokenizer &tokenizer) {
  return options.margin >= 0 ? options.margin : tokenizer.IsForeign() ? 9 : 2;
}

}  // namespace

void RejectionOptions::Register(OptionSet *options) {
  options->Register("rejection-margin", &margin,
                    "Under a grammar, speech is rejected if its words score this far below the "
                    "model's own; raise it against misses, and lower it against false alarms; -1 "
                    "is 2, or 9 for Parakeet");
  options->Register("longest-pause-seconds", &longest_pause_seconds,
                    "Under a grammar, an unfinished sentence is rejected after so long a pause; 0 "
                    "waits for ever");
}

void RejectionOptions::Check() const {
  if (margin != -1) CheckOptionRange("rejection-margin", margin, 0.1, 1e4);
  CheckOptionRange("longest-pause-seconds", longest_pause_seconds, 0, 1e6);
}

SentenceSearch::SentenceSearch(const Searcher &searcher, const Options &options, NoiseTest is_noise)
    : options_(options),
      is_noise_(std::move(is_noise)),
      joiner_(searcher.algorithm_->MakeJoiner()),
      unspoken_tokens_(searcher.graph_options_.unspoken_tokens),
      beam_({searcher.graph_.get(), &searcher.model_.tokenizer, searcher.graph_options_,
             MarginFor(options.rejection, searcher.model_.tokenizer)}),
      free_(joiner_.get(), nullptr, unspoken_tokens_) {}

SentenceSearch::SentenceSearch(const SentenceSearch &other, NoiseTest is_noise)
    : options_(other.options_),
      is_noise_(std::move(is_noise)),
      joiner_(other.joiner_),
      unspoken_tokens_(other.unspoken_tokens_),
      beam_(other.beam_),
      last_token_time_(other.last_token_time_),
      has_reached_endpoint_(other.has_reached_endpoint_),
      frames_(other.frames_),
      times_(other.times_),
      free_(joiner_.get(), other.free_.Start(), unspoken_tokens_) {
  for (const Matrix &frame : frames_) free_.Read(frame);
}

Index SentenceSearch::EncoderFrames(double seconds) const {
  return std::llround(seconds * options_.frames_per_second / options_.subsampling);
}

void SentenceSearch::Read(const Matrix &frames, Index row, Index time) {
  const OpScope scope("Search");
  const std::vector<Index> &token_frames = free_.Spoken().frames;
  if (token_frames.empty()) WaitUntil(time);
  Matrix &frame = frames_.emplace_back(1, frames.NumCols());
  std::copy_n(frames.Row(row), frames.NumCols(), frame.Data());
  times_.push_back(time);
  free_.Read(frame);
  if (free_.SkipsNextFrame()) return;

  const Index end = time + options_.subsampling;
  const Index long_stretch = std::max<Index>(EncoderFrames(kLongStretch), 1);
  if (token_frames.empty()) {
    if (Size(times_) >= long_stretch) EndStretch(end, /*may_end_in_word=*/false);
    return;
  }
  const double length = static_cast<double>(Size(times_) - token_frames.front()) / long_stretch;
  const double gap = std::min({kGapBetweenStretches, options_.endpoint_seconds + kTokenJitter,
                               kGapBetweenStretches * (2 - length)});
  if (Size(times_) - 1 - token_frames.back() >= EncoderFrames(gap))
    EndStretch(end, /*may_end_in_word=*/length > 1);
}

bool SentenceSearch::ReadStretch(SentenceBeam *beam, Index end, bool may_end_in_word) const {
  if (free_.Spoken().tokens.empty()) return false;
  Hypothesis timed = free_.Spoken();
  for (Index &frame : timed.frames) frame = times_[frame];
  timed.durations.clear();
  if (is_noise_ && is_noise_(timed)) return false;

  Matrix frames(Size(frames_), frames_.front().NumCols());
  for (Index t = 0; t < Size(frames_); ++t)
    std::copy_n(frames_[t].Data(), frames.NumCols(), frames.Row(t));
  const std::unique_ptr<AcousticScores> acoustics = free_.NewScores();
  acoustics->SetFrames(std::move(frames));
  std::vector<Index> times = times_;
  times.push_back(std::clamp(end, times_.back() + 1, times_.back() + options_.subsampling));
  beam->Read({free_.Spoken(), free_.Cost(), times, options_.subsampling,
              EncoderFrames(kTokenJitter), may_end_in_word},
             acoustics.get());
  return true;
}

void SentenceSearch::EndStretch(Index end, bool may_end_in_word) {
  if (times_.empty()) return;
  if (ReadStretch(&beam_, end, may_end_in_word)) {
    last_token_time_ = times_[free_.Spoken().frames.back()];
    has_reached_endpoint_ = false;
  }
  frames_.clear();
  times_.clear();
  free_ = FreePath(joiner_.get(), free_.End(), unspoken_tokens_);
}

void SentenceSearch::WaitUntil(Index time) {
  const double pause = static_cast<double>(time - last_token_time_) / options_.frames_per_second;
  if (pause >= options_.endpoint_seconds && !std::exchange(has_reached_endpoint_, true))
    beam_.Endpoint(options_.is_live);
  const double longest = options_.rejection.longest_pause_seconds;
  if (longest > 0 && pause > longest) beam_.DropUnfinished();
}

void SentenceSearch::Pause(Index time) {
  const OpScope scope("Search");
  EndStretch(time, /*may_end_in_word=*/false);
  free_ = FreePath(joiner_.get(), nullptr, unspoken_tokens_);
  WaitUntil(time);
}

void SentenceSearch::Finish(Index time) {
  Pause(time);
  beam_.DropUnfinished();
}

std::vector<Sentence> SentenceSearch::Guess() const {
  SentenceBeam beam = beam_;
  if (!times_.empty())
    ReadStretch(&beam, times_.back() + options_.subsampling, /*may_end_in_word=*/true);
  return beam.Guess();
}

}  // namespace jebena
