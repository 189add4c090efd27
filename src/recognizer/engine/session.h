#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "feat/feature_stream.h"
#include "recognizer/engine/confidence_filter.h"
#include "recognizer/engine/engine.h"
#include "recognizer/pieces/pause_cutter.h"
#include "recognizer/pieces/splicer.h"

namespace jebena {

// How signals are decoded. What it points to must outlive their sessions.
struct SessionOptions {
  const BatchSearch *search;
  Cutter::Options cuts{};
  // With these, results come as soon as the audio allows.
  const StreamingOptions *streaming = nullptr;
  const Searcher *searcher = nullptr;
  bool reports_guesses = false;
  bool is_live = false;  // Whether a speaker waits for the results, so that they go first.
  // May be empty. The pieces that it picks count as silent, as when an earlier run has done them.
  std::function<bool(const Origin &, const Piece &)> is_skipped{};
  // If the searcher HasSentences, the session searches, and `search` only projects.
  SentenceDecoder::Options sentences{};
  ConfidenceFilter confidence{};
};

// One signal's way through the engine, in flat memory: Accept turns its features into jobs, and
// once the engine has run those, Conclude turns each into events. The two share no state, so one
// thread may read ahead while another concludes.
class Session {
 public:
  // Throws if the model cannot stream as the options ask. The engine must outlive it.
  Session(const Engine &engine, const SessionOptions &options, const Origin &origin = {},
          std::vector<float> speaker_mean = {});
  ~Session();
  Session(const Session &) = delete;
  Session &operator=(const Session &) = delete;

  // features: before the model's transform.
  std::vector<Job> Accept(Matrix features, bool is_last);
  // For each job, in order.
  std::vector<Event> Conclude(Job job);

  // Of a stream with no job under way: the words since the last passage.
  Passage Guess();

 private:
  Job JobFor(Piece piece) const;
  // These two give raw confidences.
  std::vector<Event> EventsOfTranscript(Job job);
  std::vector<Event> EventsOfSentences(Job job);

  const Engine &engine_;
  SessionOptions options_;
  Origin origin_;
  std::vector<float> speaker_mean_;
  // One of these three makes the jobs.
  std::optional<Cutter> cutter_;
  std::optional<PauseCutter> pause_cutter_;
  std::optional<TransformStream> transform_;  // Of a causal stream.
  std::unique_ptr<ChunkDecoder> chunk_decoder_;
  Splicer splicer_;
  std::unique_ptr<SentenceDecoder> sentences_;  // In its place, under a grammar.
  Passage guess_;
};

}  // namespace jebena
