#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recognizer/engine/engine.h"
#include "recognizer/engine/hole_filler.h"

namespace jebena {

// What the model made of one piece of a signal.
struct HeardPiece {
  Span frames;  // These four are as in Piece and Job.
  std::vector<Span> pauses{}, holes{};
  Index num_shared = 0;
  Transcript transcript{};
  Matrix encoded{};  // [encoder frames, encoder dim]
};

// Recognition as asr-transcribe does it, which also hands over the encoder's output. So a text can
// be compared with the audio without running the encoder again.
class FirstPass {
 public:
  // An input's calls come in order, and so do the inputs.
  struct Receiver {
    std::function<void(Index input, HeardPiece)> heard;
    std::function<void(Index input, const std::string &fault)> ended;  // As JobReceiver's.
  };

  // The engine must outlive it.
  FirstPass(const Engine &engine, const SearchOptions &options);

  // Each input must be one signal. Pieces of the first that begin before `first_frame` are passed
  // over, and the others are the same for that.
  void Run(const Inputs &inputs, const Receiver &receiver, Index first_frame = 0) const;

 private:
  const Engine &engine_;
  Searcher searcher_;
  HoleFiller filler_;
};

}  // namespace jebena
