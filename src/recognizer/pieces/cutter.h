#pragma once

#include <vector>

#include "feat/frame_queue.h"
#include "recognizer/pieces/pauses.h"

namespace jebena {

// A stretch of a signal that the encoder takes at once. Frames count from the signal's start.
struct Piece {
  Span frames;
  std::vector<Span> pauses{};
  Index num_shared = 0;  // Frames at its end that begin the next piece too.
  bool is_last = false;  // It may then have no frames.
  Matrix features{};
  // Of a stream only.
  Span untrimmed{};       // Its frames, with the digital silence or the pause that was left out.
  bool is_guess = false;  // It stops in mid-speech, and a later piece will cover it.
};

// Cuts a stream of features into pieces that a model can decode, in flat memory. It cuts at
// pauses, and leaves their middles out; where there is none, pieces overlap. How the features are
// divided among calls makes no difference.
class Cutter {
 public:
  struct Options {
    double piece_seconds = 0;  // 0 leaves the signal whole.
    // Whether a short signal is one sentence whatever its pauses, as under a graph.
    bool keeps_sentences = false;
  };

  // The finder must outlive it.
  Cutter(const PauseFinder &find_pauses, const Options &options, Index dim);

  std::vector<Piece> Accept(const Matrix &features, bool is_last);

 private:
  // Takes a piece, or skips some of a pause. What lies beyond `horizon` is not yet known well.
  void Advance(Index horizon, std::vector<Piece> *pieces);
  // Whether a piece that reaches this pause ends there.
  bool Separates(const Span &pause) const;
  // Where a piece ends in the pause, and where the next begins.
  Span Middle(const Span &pause) const;
  void LookAt(Span frames);
  Piece TakeUntil(Index end);

  const PauseFinder *find_pauses_;
  Options options_;
  // A piece may be longer than the model's usual length, so that an utterance stays whole.
  Index usual_length_, longest_length_;
  FrameQueue frames_;
  bool has_ended_ = false;
  Index start_ = 0, taken_until_ = 0;  // Of the next piece, and the end of the last one.
  bool starts_in_pause_ = false;
  Span window_;  // The frames around the next piece.
  Matrix window_features_;
  std::vector<Span> pauses_;  // In the window.
};

}  // namespace jebena
