#pragma once

#include <functional>
#include <vector>

#include "recognizer/engine/event.h"
#include "recognizer/engine/loaded_model.h"
#include "search/sentences/sentence_search.h"

namespace jebena {

// One signal's search under a grammar, through all its pieces or chunks. Each sentence becomes a
// passage, and so does each stretch that is rejected. Its calls run the head, on the device.
class SentenceDecoder {
 public:
  struct Options {
    RejectionOptions rejection{};
    double endpoint_seconds = 0;
    bool is_streaming = false;
  };

  // The model and the searcher must outlive it.
  SentenceDecoder(const LoadedModel &model, const Searcher &searcher, const Options &options);
  SentenceDecoder(const SentenceDecoder &) = delete;
  SentenceDecoder &operator=(const SentenceDecoder &) = delete;

  // Commands are short, and often begin or end abruptly. So for Parakeet, this gives a piece's
  // features soft edges, before they are encoded.
  static void Prepare(const LoadedModel &model, Piece *piece);
  // A prepared piece, and what Searcher::Project made of it. The next begins at `next` or later,
  // unless the two overlap.
  void ReadPiece(Piece piece, const Matrix &projected, Index next);
  // The words since the last passage, if this piece, which stops in mid-speech, came next.
  Passage GuessWith(Piece piece, const Matrix &projected);

  // A causal stream's next frames. `heard` gives its features and pauses, from FirstNeeded() on.
  void ReadChunk(const Matrix &projected, Index num_heard, const std::function<Piece()> &heard);
  Index FirstNeeded() const { return search_.StretchBegin(now_); }

  void Finish(Index end);
  std::vector<Event> TakeEvents();
  // The words since the last passage.
  Passage Guess();

 private:
  SentenceDecoder(const SentenceDecoder &other, const LoadedModel &model);

  void ReadFrames(Piece piece, const Matrix &projected);
  void Hear(Piece sound);
  bool IsNoise(const Hypothesis &tokens);
  Passage Timed(const Sentence &sentence, Index earliest) const;

  const LoadedModel &model_;
  Index subsampling_;
  bool is_streaming_;
  SentenceSearch search_;
  std::function<Piece()> heard_;  // Of a causal stream.
  Piece sound_;                   // The latest features.
  std::vector<Span> pauses_;      // Of all that is not yet told.
  Index now_ = 0, told_until_ = 0, num_chunk_frames_ = 0;
  bool has_finished_ = false, has_accepted_ = false, has_rejected_ = false;
};

}  // namespace jebena
