#pragma once

#include <string>
#include <vector>

#include "recognizer/batch_runner.h"
#include "recognizer/hole_filler.h"
#include "recognizer/jebena.h"
#include "recognizer/stream_decoder.h"
#include "search/searcher.h"

namespace jebena {

struct RecognizerOptions {
  SearchOptions search;
  BatchOptions batch;
  double piece_seconds = -1;
  bool fills_holes = true;
  bool is_streaming = false;
  StreamingOptions streaming;
  AudioOptions audio;  // Register leaves these to the tools that read files.

  void Register(OptionSet *options);
};

// What stands behind a Recognizer. Threads may share one.
class Transcriber {
 public:
  static Recognizer MakeRecognizer(const std::string &model_path, const RecognizerOptions &options);

  Transcriber(const std::string &model_path, const RecognizerOptions &options);
  Transcriber(const Transcriber &) = delete;
  Transcriber &operator=(const Transcriber &) = delete;

  const BatchRunner &Runner() const { return runner_; }
  const RecognizerOptions &Options() const { return options_; }

  void Transcribe(const Inputs &inputs, const Listener &listener) const;
  // Gives each input's n-best list, for which it is decoded whole. There is at least one entry.
  void List(const Inputs &inputs, const BatchRunner::Receiver &receiver) const;
  std::unique_ptr<StreamDecoder> MakeStreamDecoder(bool reports_guesses) const;

 private:
  // The listener has all its members, but perhaps `guessed`.
  void TranscribePieces(const Inputs &inputs, const Listener &listener) const;
  void TranscribeStreams(const Inputs &inputs, const Listener &listener) const;
  // A piece gets no words if it is silent or, with a warning, if no sentence of the graph fits.
  // Its holes are filled.
  BatchRunner::BatchSearch BatchSearch(const Inputs &inputs) const;

  RecognizerOptions options_;
  BatchRunner runner_;
  Searcher searcher_;
  HoleFiller filler_;
};

}  // namespace jebena
