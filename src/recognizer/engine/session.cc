#include "recognizer/engine/session.h"

#include <utility>

namespace jebena {

Session::Session(const Engine &engine, const SessionOptions &options, const Origin &origin,
                 std::vector<float> speaker_mean)
    : engine_(engine), options_(options), origin_(origin) {
  const LoadedModel &loaded = engine.Loaded();
  const Model &model = loaded.GetModel();
  if (options.streaming == nullptr) {
    speaker_mean_ = std::move(speaker_mean);  // A stream cannot know its speaker's.
    cutter_.emplace(loaded.GetPauseFinder(), options.cuts, model.FeatureDim());
  } else if (model.network.encoder->Chunks()) {
    chunk_decoder_ =
        std::make_unique<ChunkDecoder>(loaded, *options.searcher, *options.streaming,
                                       options.sentences.rejection, options.reports_guesses);
    transform_.emplace(model.transform, model.FeatureDim());
  } else {
    pause_cutter_.emplace(
        loaded.GetPauseFinder(),
        PauseCutter::Options{options.streaming->endpoint_seconds, options.cuts.piece_seconds,
                             options.cuts.keeps_sentences},
        model.FeatureDim());
  }
  if (!chunk_decoder_ && options.searcher != nullptr && options.searcher->HasSentences())
    sentences_ = std::make_unique<SentenceDecoder>(loaded, *options.searcher, options.sentences);
}

Session::~Session() {
  if (chunk_decoder_) engine_.OnDevice([this] { chunk_decoder_.reset(); });
}

Job Session::JobFor(Piece piece) const {
  Job job{origin_};
  if (options_.is_skipped && options_.is_skipped(origin_, piece)) piece.features = {};
  job.is_silent = engine_.Loaded().IsSilent(piece);
  job.piece = std::move(piece);
  job.is_only_projected = sentences_ != nullptr;
  if (sentences_ && !job.is_silent) SentenceDecoder::Prepare(engine_.Loaded(), &job.piece);
  job.speaker_mean = speaker_mean_;
  job.is_live = options_.is_live;
  if (options_.streaming == nullptr || !job.is_silent) job.search = options_.search;
  return job;
}

std::vector<Job> Session::Accept(Matrix features, bool is_last) {
  std::vector<Job> jobs;
  if (transform_) {
    if (features.NumRows() == 0 && !is_last) return jobs;
    Job &job = jobs.emplace_back(Job{origin_});
    job.stream_input = transform_->Accept(features, is_last);
    job.piece.features = std::move(features);
    job.piece.is_last = is_last;
    job.stream = chunk_decoder_.get();
    job.is_live = options_.is_live;
    return jobs;
  }
  for (Piece &piece :
       cutter_ ? cutter_->Accept(features, is_last) : pause_cutter_->Accept(features, is_last))
    jobs.push_back(JobFor(std::move(piece)));
  if (is_last)
    cutter_.reset();  // It has copies of the features, and the jobs may wait for a batch.
  // Only once a call, so that a decoder that has fallen behind guesses less.
  if (pause_cutter_ && options_.reports_guesses && !is_last) {
    if (std::optional<Piece> piece = pause_cutter_->Guess())
      jobs.push_back(JobFor(std::move(*piece)));
  }
  return jobs;
}

std::vector<Event> Session::Conclude(Job job) {
  std::vector<Event> events;
  if (job.stream != nullptr)
    events = std::move(job.events);
  else if (sentences_)
    engine_.OnDevice([&] { events = EventsOfSentences(std::move(job)); });
  else
    events = EventsOfTranscript(std::move(job));
  for (Event &event : events) {
    options_.confidence.Apply(&event.passage);
    if (event.kind == Event::Kind::kGuess) event.passage.is_rejected = false;
  }
  return events;
}

std::vector<Event> Session::EventsOfSentences(Job job) {
  const bool is_last = job.piece.is_last;
  const Index end = (options_.streaming == nullptr ? job.piece.frames : job.piece.untrimmed).end;
  std::vector<Event> events;
  Passage guess;
  if (job.piece.is_guess) {
    guess = sentences_->GuessWith(std::move(job.piece), job.projected);
  } else {
    sentences_->ReadPiece(std::move(job.piece), job.projected, end);
    if (is_last) sentences_->Finish(end);
    events = sentences_->TakeEvents();
    if (!events.empty()) guess_ = {};
    if (options_.streaming != nullptr) guess = sentences_->Guess();
  }
  if (options_.reports_guesses && guess.Text() != guess_.Text())
    events.push_back({Event::Kind::kGuess, guess});
  guess_ = std::move(guess);
  if (is_last) events.push_back({Event::Kind::kEnd});
  engine_.Loaded().CheckUnchanged();
  return events;
}

std::vector<Event> Session::EventsOfTranscript(Job job) {
  const LoadedModel &loaded = engine_.Loaded();
  const Piece &piece = job.piece;
  const double rate = loaded.GetPauseFinder().FramesPerSecond();
  const auto stretch = [&](const Span &frames) {
    return Passage{frames.begin / rate, frames.end / rate, {}};
  };
  Passage passage = stretch(options_.streaming == nullptr ? piece.frames : piece.untrimmed);
  if (!job.transcripts.empty())
    passage.words =
        TimeWords(job.transcripts.front(), loaded.TimelineOf(piece), loaded.GetModel().tokenizer);

  std::vector<Event> events;
  if (piece.is_guess) {
    if (passage.words.empty()) return events;
    if (passage.Text() != guess_.Text()) events.push_back({Event::Kind::kGuess, passage});
    guess_ = std::move(passage);
    return events;
  }
  guess_ = {};
  if (job.transcripts.empty() && !job.is_silent)
    events.push_back({Event::Kind::kNoSentence, stretch(piece.frames)});
  for (const Span &hole : job.holes) events.push_back({Event::Kind::kHole, stretch(hole)});
  events.push_back(
      {Event::Kind::kPassage, splicer_.Add(std::move(passage), piece.num_shared / rate)});
  if (piece.is_last) events.push_back({Event::Kind::kEnd});
  return events;
}

Passage Session::Guess() {
  if (chunk_decoder_) {
    engine_.OnDevice([this] { guess_ = chunk_decoder_->Guess(); });
  } else if (std::optional<Piece> piece = pause_cutter_.value().Guess()) {
    Job job = JobFor(std::move(*piece));
    engine_.Run({&job});
    if (!job.fault.empty()) JEBENA_ERROR << job.fault;
    Conclude(std::move(job));
  }
  Passage guess = guess_;
  options_.confidence.Apply(&guess);
  guess.is_rejected = false;
  return guess;
}

}  // namespace jebena
