#pragma once

#include "feat/frame_queue.h"
#include "recognizer/hole_filler.h"
#include "recognizer/splicer.h"
#include "recognizer/stream_decoder.h"

namespace jebena {

// Streams with a model that is not causal: it decodes each passage whole, when the speaker pauses.
// The longer a passage grows, the shorter the pause that ends it. With no pause at all, passages
// overlap. A guess decodes the open passage anew.
class PauseDecoder : public StreamDecoder {
 public:
  struct Options {
    double endpoint_seconds, piece_seconds;
    bool reports_guesses;
  };

  // The first three must outlive it.
  PauseDecoder(const BatchRunner &runner, const Searcher &searcher, const HoleFiller &filler,
               const Options &options);

  std::vector<Event> Accept(const Matrix &features, bool is_last) override;
  Passage Guess() override;

 private:
  // Decides what to do with the frames before now_.
  void Look(bool is_last, std::vector<Event> *events);
  // The pause that lasts until now_; an empty one if there is none.
  Span OpenPause() const;
  // From start_ on, without digital silence at its ends.
  Piece PieceUntil(Index end) const;
  void Settle(Index end, Index num_shared, std::vector<Event> *events);

  const BatchRunner &runner_;
  const Searcher &searcher_;
  const HoleFiller &filler_;
  const PauseFinder &find_pauses_;
  Options options_;
  Splicer splicer_;
  // These count frames of the features.
  FrameQueue heard_;
  Index start_ = 0, now_ = 0, guessed_until_ = 0;
  bool has_sound_ = false, overlaps_ = false;  // Of the open passage.
  Passage guess_;
};

}  // namespace jebena
