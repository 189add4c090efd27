#pragma once

#include <optional>
#include <vector>

#include "feat/frame_queue.h"
#include "recognizer/pieces/cutter.h"

namespace jebena {

// Cuts a stream for a model that is not causal, as soon as the speaker pauses. The longer a piece
// grows, the shorter the pause that ends it. With no pause at all, pieces overlap. A pause is a
// piece with no frames. How the features are divided among calls makes no difference.
class PauseCutter {
 public:
  struct Options {
    double endpoint_seconds, piece_seconds;
    bool keeps_sentences;  // Only a whole endpoint's pause cuts, as under a language model's graph.
  };

  // The finder must outlive it.
  PauseCutter(const PauseFinder &find_pauses, const Options &options, Index dim)
      : find_pauses_(find_pauses), options_(options), heard_(dim) {}

  std::vector<Piece> Accept(const Matrix &features, bool is_last);
  // The open piece so far, if it has grown enough since the last guess.
  std::optional<Piece> Guess();

 private:
  // Decides what to do with the frames before now_.
  void Look(bool is_last, std::vector<Piece> *pieces);
  // The pause that lasts until now_; an empty one if there is none.
  Span OpenPause() const;
  // From start_ on, without digital silence at its ends.
  Piece PieceUntil(Index end) const;
  void Cut(Index end, Index num_shared, std::vector<Piece> *pieces);

  const PauseFinder &find_pauses_;
  Options options_;
  // These count frames of the features.
  FrameQueue heard_;
  Index start_ = 0, now_ = 0, guessed_until_ = 0;
  bool has_sound_ = false, overlaps_ = false;  // Of the open piece.
};

}  // namespace jebena
