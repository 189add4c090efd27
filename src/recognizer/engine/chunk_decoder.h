#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "feat/frame_queue.h"
#include "model/encoder_stream.h"
#include "recognizer/engine/sentence_decoder.h"

namespace jebena {

struct StreamingOptions {
  ChunkOptions chunks;
  double endpoint_seconds = 1.2;

  void Register(OptionSet *options);
};

// The caches and the search of one stream of a causal model, in flat memory. A passage ends where
// the speaker stops, and in unbroken speech every few seconds, between words. Decisions fall at the
// ends of chunks, so how the features are divided among calls makes no difference.
class ChunkDecoder {
 public:
  // Throws if the model cannot stream. The model and the searcher must outlive it.
  ChunkDecoder(const LoadedModel &model, const Searcher &searcher, const StreamingOptions &options,
               const RejectionOptions &rejection, bool reports_guesses);
  ChunkDecoder(const ChunkDecoder &) = delete;
  ChunkDecoder &operator=(const ChunkDecoder &) = delete;

  // The same frames, before and after the model's transform; deltas make the second lag.
  void Push(const Matrix &features, const Matrix &network_input, bool is_last);
  bool HasChunk() const { return encoder_.HasChunk(); }
  bool CanShareBatchWith(const ChunkDecoder &other) const;
  // Encodes the next chunk of each in one batch, and searches on.
  static void Step(const std::vector<ChunkDecoder *> &decoders);

  std::vector<Event> TakeEvents() { return std::exchange(events_, {}); }
  // The words since the last passage.
  Passage Guess() const;

 private:
  void Read(Matrix projected);
  void ReadSentences(const Matrix &projected);
  void TakeSentences();
  void AfterChunk();
  void ReportGuess();
  // Once the last rows have come, flushes the encoder, and after that the search.
  void EndIfDue();
  // The words of a transcript that ends at this frame of the features.
  Passage Timed(const Transcript &transcript, Index end) const;
  void Settle(const Transcript &transcript, Index end);

  const LoadedModel *model_;
  const Searcher *searcher_;
  Index subsampling_, endpoint_frames_;
  bool reports_guesses_;
  EncoderStream encoder_;
  std::unique_ptr<SearchStream> search_;
  std::unique_ptr<SentenceDecoder> sentences_;  // In its place, under a grammar.
  enum class Stage { kOpen, kHasAllRows, kFlushing } stage_ = Stage::kOpen;
  std::vector<Event> events_;
  // These count frames of the features.
  FrameQueue heard_;  // For finding pauses.
  Index passage_start_ = 0, num_pushed_ = 0, num_encoded_ = 0;
  std::string last_word_, last_guess_;
};

}  // namespace jebena
