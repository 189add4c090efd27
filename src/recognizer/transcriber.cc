#include "recognizer/transcriber.h"

#include <algorithm>
#include <map>

#include "base/option_range.h"
#include "base/option_set.h"
#include "base/strings.h"
#include "recognizer/chunk_decoder.h"
#include "recognizer/pause_decoder.h"
#include "recognizer/read_through.h"
#include "recognizer/splicer.h"

namespace jebena {
namespace {

constexpr double kShortestPiece = 2, kLongestPiece = 20;  // Seconds.

double PieceSecondsFor(const Model &model) {
  const double longest = model.longest_utterance_seconds;
  return longest == 0 ? kLongestPiece : std::clamp(longest, kShortestPiece, kLongestPiece);
}

std::string NameOf(const Origin &origin, const Inputs &inputs) {
  return (origin.channel < 0 ? "" : "Channel " + NumberToText(origin.channel) + " of ") +
         inputs.name(origin.input);
}

}  // namespace

void RecognizerOptions::Register(OptionSet *options) {
  search.Register(options);
  batch.Register(options);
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

Transcriber::Transcriber(const std::string &model_path, const RecognizerOptions &options)
    : options_(options),
      runner_(model_path, options.batch),
      searcher_(runner_.GetModel(), options.search),
      filler_(runner_, searcher_, options.fills_holes) {
  if (options_.piece_seconds == -1) options_.piece_seconds = PieceSecondsFor(runner_.GetModel());
  if (options_.piece_seconds != 0)
    CheckOptionRange("piece-seconds", options_.piece_seconds, 1, 1e4);
  // What cannot stream is refused once, and not for each input.
  if (options_.is_streaming) MakeStreamDecoder(false);
}

std::unique_ptr<StreamDecoder> Transcriber::MakeStreamDecoder(bool reports_guesses) const {
  const double endpoint = options_.streaming.endpoint_seconds;
  CheckOptionRange("endpoint-seconds", endpoint, 0.1, 1e6);
  if (runner_.GetModel().network.encoder->Chunks())
    return std::make_unique<ChunkDecoder>(runner_, searcher_, options_.streaming, reports_guesses);
  const double piece_seconds = options_.piece_seconds > 0 ? options_.piece_seconds : kLongestPiece;
  return std::make_unique<PauseDecoder>(
      runner_, searcher_, filler_, PauseDecoder::Options{endpoint, piece_seconds, reports_guesses});
}

void Transcriber::Transcribe(const Inputs &inputs, const Listener &listener) const {
  Listener whole = listener;
  if (!whole.heard) whole.heard = [](const Origin &, const Passage &) {};
  if (!whole.finished) whole.finished = [](const Origin &) {};
  if (!whole.failed)
    whole.failed = [](std::size_t, const std::string &message) { JEBENA_ERROR << message; };
  if (options_.is_streaming)
    TranscribeStreams(inputs, whole);
  else
    TranscribePieces(inputs, whole);
}

void Transcriber::List(const Inputs &inputs, const BatchRunner::Receiver &receiver) const {
  runner_.Run(inputs, {}, BatchSearch(inputs), receiver);
}

void Transcriber::TranscribePieces(const Inputs &inputs, const Listener &listener) const {
  std::map<int, Splicer> splicers;  // By channel.
  const auto recognized = [&](const Recognition &result) {
    const Piece &piece = result.piece;
    const Timeline timeline = runner_.TimelineOf(piece);
    const double rate = timeline.frames_per_second;
    Passage passage{piece.frames.begin / rate, piece.frames.end / rate,
                    TimeWords(result.transcripts.front(), timeline, runner_.GetModel().tokenizer)};
    listener.heard(result.origin, splicers[result.origin.channel].Add(std::move(passage),
                                                                      piece.num_shared / rate));
    if (!piece.is_last) return;
    splicers.erase(result.origin.channel);
    listener.finished(result.origin);
  };
  const auto failed = [&](Index input, const std::string &message) {
    splicers.clear();
    listener.failed(input, message);
  };
  runner_.Run(inputs, {options_.piece_seconds, /*keeps_sentences=*/!options_.search.graph.empty()},
              BatchSearch(inputs), {recognized, failed});
}

void Transcriber::TranscribeStreams(const Inputs &inputs, const Listener &listener) const {
  using Kind = StreamDecoder::Event::Kind;
  const auto take = [&](const Origin &origin, const StreamDecoder::Event &event) {
    if (event.kind == Kind::kEnd)
      listener.finished(origin);
    else if (event.kind == Kind::kHole)
      WarnOfHole(NameOf(origin, inputs), event.passage.start, event.passage.end);
    else
      (event.kind == Kind::kGuess ? listener.guessed : listener.heard)(origin, event.passage);
  };
  ReadThrough<StreamDecoder, StreamDecoder::Event>{
      [&] { return MakeStreamDecoder(listener.guessed != nullptr); }, take, listener.failed}
      .Run(inputs);
}

BatchRunner::BatchSearch Transcriber::BatchSearch(const Inputs &inputs) const {
  return [&](const Tensor &encoded, const std::vector<Recognition> &items) {
    Rankings results = searcher_(encoded);
    for (Index i = 0; i < Size(items); ++i) {
      const Span &frames = items[i].piece.frames;
      const double rate = runner_.GetPauseFinder().FramesPerSecond();
      if (results[i].empty() && !items[i].is_silent)
        JEBENA_WARN << "No sentence of the graph fits " << inputs.name(items[i].origin.input)
                    << Format(" from %.2f to %.2f s", frames.begin / rate, frames.end / rate)
                    << ", so that gets no words.";
      const bool is_decoded = !results[i].empty() && !items[i].is_silent;
      if (!is_decoded) {
        results[i].assign(1, Transcript());
        continue;
      }
      const Origin &origin = items[i].origin;
      for (const Span &hole :
           filler_.Fill(items[i].piece, inputs.speaker_mean(origin.input), &results[i]))
        WarnOfHole(NameOf(origin, inputs), hole.begin / rate, hole.end / rate);
    }
    return results;
  };
}

}  // namespace jebena
