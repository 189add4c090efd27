#pragma once

#include <functional>
#include <string>
#include <vector>

#include "recognizer/engine/chunk_decoder.h"

namespace jebena {

struct Job;

// Fills in the results of the jobs, whose frames are the utterances of `encoded`.
using BatchSearch = std::function<void(const Tensor &encoded, const std::vector<Job *> &jobs)>;

// One signal's share of the engine's work: a piece to encode and search whole, or the next frames
// of a causal stream.
struct Job {
  Origin origin;
  Piece piece{};
  Matrix stream_input{};  // A stream's frames after the model's transform.
  bool is_silent = false;
  std::vector<float> speaker_mean{};
  // At most one is set. With neither, there is nothing to do.
  const BatchSearch *search = nullptr;
  ChunkDecoder *stream = nullptr;
  bool is_live = false;            // Whether a speaker waits for it.
  bool is_only_projected = false;  // Its session searches it, since a sentence may outlast it.

  // The results.
  std::vector<Transcript> transcripts{};  // Of a piece, best first; perhaps none.
  std::vector<Span> holes{};              // Of a piece: speech that has no words.
  Matrix projected{};                     // In place of those two: see Searcher::Project.
  std::vector<Event> events{};            // Of a stream.
  std::string fault{};                    // If not empty, the others mean nothing.

  // Of a piece, for the encoder. A guess has none if its search encodes it, with soft edges.
  Index NumFrames() const {
    return is_silent || (piece.is_guess && !is_only_projected) ? 0 : piece.features.NumRows();
  }
};

}  // namespace jebena
