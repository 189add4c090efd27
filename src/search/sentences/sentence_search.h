#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "search/searcher.h"
#include "search/sentences/free_path.h"
#include "search/sentences/sentence_beam.h"

namespace jebena {

class OptionSet;

struct RejectionOptions {
  // Speech is rejected if the grammar's words for it score so far below the free path's.
  float margin = -1;                 // For the model's default.
  double longest_pause_seconds = 0;  // Within a sentence; 0 is no limit.

  void Register(OptionSet *options);
  void Check() const;
};

// The search of one signal under a graph of sentences. A free path over all tokens goes first.
// Where it writes nothing for a while, a stretch of speech ends, and a SentenceBeam reads that.
// Both begin a stretch with the predictor as the free path left it, since within an utterance, a
// fresh one of Parakeet's writes nothing. Times are in the signal's frames.
class SentenceSearch {
 public:
  struct Options {
    RejectionOptions rejection;
    double frames_per_second;
    Index subsampling;  // The signal's frames in one of the encoder's.
    double endpoint_seconds;
    bool is_live;  // Whether a sentence that can end does so at an endpoint.
  };
  // Whether the free path's tokens for a stretch, whose frames are times, are for no speech at all.
  using NoiseTest = std::function<bool(const Hypothesis &)>;

  // The searcher must outlive it.
  SentenceSearch(const Searcher &searcher, const Options &options, NoiseTest is_noise);
  // A copy that goes on by itself.
  SentenceSearch(const SentenceSearch &other, NoiseTest is_noise);

  // One row of Searcher::Project. Times never go back.
  void Read(const Matrix &frames, Index row, Index time);
  // Ends the stretch, and the utterance for the predictor. No frame will come before `time`.
  void Pause(Index time);
  // Whether speech was followed by an endpoint, and by no more speech, since the last Pause.
  bool IsAtEndpoint() const {
    return has_reached_endpoint_ && free_.Start() && free_.Spoken().tokens.empty();
  }
  // Rejects an unfinished sentence.
  void Finish(Index time);

  std::vector<Sentence> TakeSettled() { return beam_.TakeSettled(); }
  // What would follow those if the stretch ended here. The last sentence may be unfinished.
  std::vector<Sentence> Guess() const;
  // Of the open stretch, and of all that TakeSettled has not given; `now` if there is nothing.
  Index StretchBegin(Index now) const { return times_.empty() ? now : times_.front(); }
  Index FirstUnsettled(Index now) const { return beam_.FirstUnsettled(StretchBegin(now)); }

 private:
  Index EncoderFrames(double seconds) const;
  // Gives the open stretch to the beam, and tells whether it had speech.
  bool ReadStretch(SentenceBeam *beam, Index end, bool may_end_in_word) const;
  void EndStretch(Index end, bool may_end_in_word);
  void WaitUntil(Index time);

  Options options_;
  NoiseTest is_noise_;
  std::shared_ptr<Joiner> joiner_;  // Null for a CTC head.
  const std::vector<Index> &unspoken_tokens_;
  SentenceBeam beam_;
  Index last_token_time_ = 0;
  bool has_reached_endpoint_ = true;

  // The open stretch.
  std::vector<Matrix> frames_;
  std::vector<Index> times_;
  FreePath free_;
};

}  // namespace jebena
