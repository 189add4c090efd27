#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "recognizer/engine/hole_filler.h"
#include "recognizer/engine/session.h"
#include "recognizer/jebena.h"
#include "search/searcher.h"

namespace jebena {

struct RecognizerOptions {
  SearchOptions search;
  RejectionOptions rejection;
  ConfidenceOptions confidence;
  EngineOptions engine;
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

  Transcriber(const std::string &model_path, RecognizerOptions options);
  // The same with more hotwords, on the same engine, language models and graph.
  Transcriber(const Transcriber &base, const std::vector<std::string> &hotwords);
  Transcriber(const Transcriber &) = delete;
  Transcriber &operator=(const Transcriber &) = delete;

  const Engine &GetEngine() const { return *engine_; }
  const LoadedModel &Loaded() const { return engine_->Loaded(); }
  const RecognizerOptions &Options() const { return options_; }

  void Transcribe(const Inputs &inputs, const Listener &listener) const;
  // Gives each input's n-best list, for which it is decoded whole. There is at least one entry. A
  // fault throws.
  void List(const Inputs &inputs,
            const std::function<void(Index input, const std::vector<Transcript> &)> &take) const;
  SessionOptions ForStream(bool reports_guesses) const;

 private:
  // A piece gets no transcript if it is silent or if no sentence of the graph fits. The holes of
  // the others are filled.
  void SearchPieces(const Tensor &encoded, const std::vector<Job *> &jobs) const;
  // Whether SentenceSearch finds a sentence in these frames.
  bool HasSentence(const Matrix &projected) const;
  SessionOptions ForFiles() const;

  RecognizerOptions options_;
  std::shared_ptr<const Engine> engine_;
  Searcher searcher_;
  HoleFiller filler_;
  BatchSearch search_ = [this](const Tensor &encoded, const std::vector<Job *> &jobs) {
    SearchPieces(encoded, jobs);
  };
  ConfidenceFilter confidence_ =
      options_.confidence.FilterFor(Loaded().GetModel(), searcher_.HasSentences());
};

// The default of --piece-seconds.
double PieceSecondsFor(const Model &model);

// Warns of a hole or of a stretch with no sentence, in the audio that `name` names.
void WarnIfWordsAreMissing(const std::string &name, const Event &event);

}  // namespace jebena
