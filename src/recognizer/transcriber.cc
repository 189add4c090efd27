#include "recognizer/transcriber.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "recognizer/engine/run_inputs.h"

namespace jebena {
namespace {

constexpr double kShortestPiece = 2, kLongestPiece = 20;  // Seconds.

std::string NameOf(const Origin &origin, const Inputs &inputs) {
  return (origin.channel < 0 ? "" : "Channel " + NumberToText(origin.channel) + " of ") +
         inputs.name(origin.input);
}

// Streams are decoded side by side, but a listener hears of one input after the other.
class OrderedListener {
 public:
  OrderedListener(const Inputs &inputs, const Listener &listener)
      : inputs_(inputs), listener_(listener) {}

  void Add(const Origin &origin, Event event) {
    if (static_cast<Index>(origin.input) == current_) return Tell(origin, event);
    later_[static_cast<Index>(origin.input)].events.emplace_back(origin, std::move(event));
  }

  void End(Index input, const std::string &fault) {
    later_[input].fault = fault;
    while (const auto node = later_.extract(current_)) {
      const Held &held = node.mapped();
      for (const auto &[origin, event] : held.events) Tell(origin, event);
      if (!held.fault) break;
      if (!listener_.failed) ThrowFault(current_, *held.fault);
      if (!held.fault->empty()) listener_.failed(current_, *held.fault);
      ++current_;
    }
  }

 private:
  struct Held {
    std::vector<std::pair<Origin, Event>> events;
    std::optional<std::string> fault;  // Set once the input has ended.
  };

  void Tell(const Origin &origin, const Event &event) const {
    if (event.kind == Event::Kind::kPassage) {
      if (listener_.heard) listener_.heard(origin, event.passage);
    } else if (event.kind == Event::Kind::kGuess) {
      listener_.guessed(origin, event.passage);
    } else if (event.kind == Event::Kind::kEnd) {
      if (listener_.finished) listener_.finished(origin);
    } else {
      WarnIfWordsAreMissing(NameOf(origin, inputs_), event);
    }
  }

  const Inputs &inputs_;
  const Listener &listener_;
  Index current_ = 0;
  std::map<Index, Held> later_;
};

}  // namespace

void RecognizerOptions::Register(OptionSet *options) {
  search.Register(options);
  rejection.Register(options);
  confidence.Register(options);
  engine.Register(options);
  options->Register("piece-seconds", &piece_seconds,
                    "Long audio is cut into pieces of about this length; -1 follows the model's "
                    "training utterances, and 0 never cuts");
  options->Register("fill-holes", &fills_holes,
                    "Decode again where speech has no words, and drop doubtful words for noise; "
                    "false gives the model's first answer");
  options->Register("streaming", &is_streaming,
                    "Decode as the audio comes: chunk by chunk with a causal model, and with "
                    "another at each pause");
  streaming.Register(options);
}

Recognizer Transcriber::MakeRecognizer(const std::string &model_path,
                                       const RecognizerOptions &options) {
  return Recognizer(std::make_shared<const Transcriber>(model_path, options));
}

Transcriber::Transcriber(const Transcriber &base, const std::vector<std::string> &hotwords)
    : options_(base.options_),
      engine_(base.engine_),
      searcher_(base.searcher_, hotwords),
      filler_(Loaded(), searcher_, options_.fills_holes) {}

Transcriber::Transcriber(const std::string &model_path, RecognizerOptions options)
    : options_(std::move(options)),
      engine_(std::make_shared<const Engine>(model_path, options_.engine)),
      searcher_(Loaded().GetModel(), options_.search),
      filler_(Loaded(), searcher_, options_.fills_holes) {
  if (options_.piece_seconds == -1) options_.piece_seconds = PieceSecondsFor(Loaded().GetModel());
  if (options_.piece_seconds != 0)
    CheckOptionRange("piece-seconds", options_.piece_seconds, 1, 1e4);
  options_.rejection.Check();
  // What cannot stream is refused once, and not for each input.
  if (options_.is_streaming) const Session trial(*engine_, ForStream(/*reports_guesses=*/false));
}

SessionOptions Transcriber::ForFiles() const {
  SessionOptions options{
      &search_, {options_.piece_seconds, /*keeps_sentences=*/!options_.search.graph.empty()}};
  options.searcher = &searcher_;
  options.sentences = {options_.rejection, options_.streaming.endpoint_seconds};
  options.confidence = confidence_;
  return options;
}

SessionOptions Transcriber::ForStream(bool reports_guesses) const {
  CheckOptionRange("endpoint-seconds", options_.streaming.endpoint_seconds, 0.1, 1e6);
  SessionOptions options = ForFiles();
  options.cuts = {options_.piece_seconds > 0 ? options_.piece_seconds : kLongestPiece,
                  searcher_.NeedsWholeSentences()};
  if (searcher_.HasSentences()) options.cuts.keeps_sentences = false;
  options.streaming = &options_.streaming;
  options.reports_guesses = reports_guesses;
  options.is_live = options.sentences.is_streaming = true;
  return options;
}

void Transcriber::Transcribe(const Inputs &inputs, const Listener &listener) const {
  OrderedListener ordered(inputs, listener);
  const auto done = [&](Session &session, Job job) {
    const Origin origin = job.origin;
    for (Event &event : session.Conclude(std::move(job))) ordered.Add(origin, std::move(event));
  };
  SessionOptions options =
      options_.is_streaming ? ForStream(listener.guessed != nullptr) : ForFiles();
  options.is_live = inputs.is_live;
  RunInputs(*engine_, inputs, options,
            {done, [&](Index input, const std::string &fault) { ordered.End(input, fault); }});
}

void Transcriber::List(
    const Inputs &inputs,
    const std::function<void(Index input, const std::vector<Transcript> &)> &take) const {
  const auto done = [&](Session &session, Job job) {
    const Origin origin = job.origin;
    std::vector<Transcript> transcripts = job.transcripts;
    for (const Event &event : session.Conclude(std::move(job)))
      WarnIfWordsAreMissing(NameOf(origin, inputs), event);
    if (transcripts.empty()) transcripts.emplace_back();
    take(static_cast<Index>(origin.input), transcripts);
  };
  RunInputs(*engine_, inputs, {&search_}, {done, ThrowFault});
}

void Transcriber::SearchPieces(const Tensor &encoded, const std::vector<Job *> &jobs) const {
  std::vector<Matrix> projected;
  if (searcher_.HasSentences()) projected = searcher_.Project(encoded);
  if (jobs.front()->is_only_projected) {
    for (Index i = 0; i < Size(jobs); ++i) jobs[i]->projected = std::move(projected[i]);
    return;
  }
  Rankings results = searcher_(encoded);
  for (Index i = 0; i < Size(jobs); ++i) {
    Job &job = *jobs[i];
    if (job.piece.is_guess) {
      job.transcripts = {filler_.DecodeUnfinished(job.piece)};
    } else if (searcher_.HasSentences()) {
      if (HasSentence(projected[i])) job.transcripts = std::move(results[i]);
    } else if (!job.is_silent && !results[i].empty()) {
      job.transcripts = std::move(results[i]);
      job.holes = filler_.Fill(job.piece, job.speaker_mean, &job.transcripts);
    }
  }
}

bool Transcriber::HasSentence(const Matrix &projected) const {
  const Timeline clock = Loaded().TimelineOf({});
  SentenceSearch search(searcher_,
                        {options_.rejection, clock.frames_per_second, clock.subsampling,
                         options_.streaming.endpoint_seconds, /*is_live=*/false},
                        nullptr);
  for (Index row = 0; row < projected.NumRows(); ++row)
    search.Read(projected, row, row * clock.subsampling);
  search.Finish(projected.NumRows() * clock.subsampling);
  const std::vector<Sentence> sentences = search.TakeSettled();
  return std::any_of(sentences.begin(), sentences.end(),
                     [](const Sentence &sentence) { return !sentence.is_rejected; });
}

double PieceSecondsFor(const Model &model) {
  const double longest = model.longest_utterance_seconds;
  return longest == 0 ? kLongestPiece : std::clamp(longest, kShortestPiece, kLongestPiece);
}

void WarnIfWordsAreMissing(const std::string &name, const Event &event) {
  const auto [start, end] = std::pair(event.passage.start, event.passage.end);
  if (event.kind == Event::Kind::kHole)
    JEBENA_WARN << name << fmt::format(" seems to have speech from {:.1f} to {:.1f} s", start, end)
                << ", but the model gives no words for it.";
  if (event.kind == Event::Kind::kNoSentence)
    JEBENA_WARN << "No sentence of the graph fits " << name
                << fmt::format(" from {:.2f} to {:.2f} s", start, end)
                << ", so that gets no words.";
}

}  // namespace jebena
