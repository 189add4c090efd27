#pragma once

#include <vector>

#include "recognizer/engine/loaded_model.h"
#include "recognizer/pieces/speech_activity.h"
#include "search/searcher.h"

namespace jebena {

// `original` with the words of `patch`, which has some, in their place by their frames. Words that
// both have, within `nearby_frames` of a join, are taken once.
Transcript Patched(const Transcript &original, const Transcript &patch, Index nearby_frames);

// Checks that a piece's speech is covered by words, and decodes again where it is not. A model may
// write nothing for a stretch, and which stretch changes with the cut. So each attempt presents the
// holes that are left in another way. Threads may share one.
class HoleFiller {
 public:
  // The model and the searcher must outlive it. Without `retries` it only checks.
  HoleFiller(const LoadedModel &model, const Searcher &searcher, bool retries)
      : model_(model), searcher_(searcher), retries_(retries) {}

  // Mends the piece's transcripts, of which there is at least one, and returns the speech that
  // still has no words. A piece whose only words are doubtful ones for noise loses them.
  std::vector<Span> Fill(const Piece &piece, const std::vector<float> &speaker_mean,
                         std::vector<Transcript> *transcripts) const;

  // The best transcript of a piece that stops in mid-speech, in one attempt.
  Transcript DecodeUnfinished(const Piece &piece) const;

 private:
  struct Attempt;

  // With their frames counted as the piece's are.
  Rankings Decode(const Piece &piece, const std::vector<float> &speaker_mean,
                  const std::vector<Span> &parts, const Attempt &attempt) const;
  std::vector<Word> WordsOf(const Transcript &transcript, const Piece &piece) const;
  // Our own small models have never heard soft edges, and would make up words for them.
  bool SoftensEdges() const { return model_.GetModel().tokenizer.IsForeign(); }
  // The stretches to decode for these holes.
  std::vector<Span> PartsFor(const std::vector<SpeechActivity::Hole> &holes, const Piece &piece,
                             const Attempt &attempt) const;

  static const std::vector<Attempt> kAttempts;

  const LoadedModel &model_;
  const Searcher &searcher_;
  bool retries_;
};

}  // namespace jebena
