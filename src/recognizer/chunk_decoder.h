#pragma once

#include <memory>
#include <vector>

#include "feat/feature_stream.h"
#include "recognizer/batch_runner.h"
#include "recognizer/stream_decoder.h"
#include "search/search_stream.h"
#include "search/searcher.h"

namespace jebena {

// Streams with a causal model, a chunk at a time. A passage ends where the speaker stops, and in
// unbroken speech every few seconds, between words. Decisions fall at the ends of chunks.
class ChunkDecoder : public StreamDecoder {
 public:
  // Throws if the model cannot stream. The runner and the searcher must outlive it.
  ChunkDecoder(const BatchRunner &runner, const Searcher &searcher, const StreamingOptions &options,
               bool reports_guesses);

  std::vector<Event> Accept(const Matrix &features, bool is_last) override;
  Passage Guess() override;

 private:
  void AfterChunk(std::vector<Event> *events);
  // The words of a transcript that ends at this frame of the features.
  Passage Timed(const Transcript &transcript, Index end) const;
  void Settle(const Transcript &transcript, Index end, std::vector<Event> *events);

  const BatchRunner *runner_;
  Index subsampling_, endpoint_frames_;
  bool reports_guesses_;
  InputTransform normalisation_;  // The model's transform, less its deltas.
  DeltaStream deltas_;
  EncoderStream encoder_;
  std::unique_ptr<SearchStream> search_;
  // These count frames of the features.
  FrameQueue heard_;  // For finding pauses.
  Index passage_start_ = 0, num_encoded_ = 0;
  std::string last_word_, last_guess_;
};

}  // namespace jebena
