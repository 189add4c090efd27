#include "recognizer/engine/chunk_decoder.h"

#include <algorithm>
#include <utility>

#include "base/option_set.h"
#include "base/parallel.h"
#include "recognizer/pieces/speech_activity.h"
#include "text/scripts.h"

namespace jebena {
namespace {

// A passage that is this long, in seconds, is settled but for its last few.
constexpr double kLongestPassage = 12, kUnsettled = 3;

EncoderStream OpenEncoder(const LoadedModel &loaded, const StreamingOptions &options) {
  const Model &model = loaded.GetModel();
  try {
    EncoderStream encoder(model.network, options.chunks,
                          1 / loaded.GetPauseFinder().FramesPerSecond());
    if (model.transform.options.NeedsWholeUtterance() ||
        (model.features && model.features->fbank.subtract_mean))
      JEBENA_ERROR << "Its features need the mean of a whole utterance or speaker. Train with "
                   << "--cmvn=global, and without --subtract-mean.";
    return encoder;
  } catch (const Error &error) {
    JEBENA_ERROR << "Cannot stream with " << loaded.Path() << ". " << error.what();
  }
}

}  // namespace

void StreamingOptions::Register(OptionSet *options) {
  chunks.Register(options);
  options->Register("endpoint-seconds", &endpoint_seconds,
                    "In streaming, a passage ends after a pause of this length; for a causal "
                    "model, when no token has come for so long");
}

ChunkDecoder::ChunkDecoder(const LoadedModel &model, const Searcher &searcher,
                           const StreamingOptions &options, const RejectionOptions &rejection,
                           bool reports_guesses)
    : model_(&model),
      searcher_(&searcher),
      subsampling_(model.TimelineOf({}).subsampling),
      endpoint_frames_(model.GetPauseFinder().Frames(options.endpoint_seconds)),
      reports_guesses_(reports_guesses),
      encoder_(OpenEncoder(model, options)),
      heard_(model.GetModel().FeatureDim()) {
  if (searcher.HasSentences())
    sentences_ = std::make_unique<SentenceDecoder>(
        model, searcher, SentenceDecoder::Options{rejection, options.endpoint_seconds, true});
  else
    search_ = searcher.OpenStream();
}

void ChunkDecoder::Push(const Matrix &features, const Matrix &network_input, bool is_last) {
  heard_.Append(features);
  encoder_.Push(network_input);
  num_pushed_ += network_input.NumRows();
  if (is_last) stage_ = Stage::kHasAllRows;
  EndIfDue();
}

bool ChunkDecoder::CanShareBatchWith(const ChunkDecoder &other) const {
  return searcher_ == other.searcher_ && encoder_.CanShareBatchWith(other.encoder_);
}

void ChunkDecoder::Step(const std::vector<ChunkDecoder *> &decoders) {
  std::vector<EncoderStream *> encoders;
  encoders.reserve(decoders.size());
  for (ChunkDecoder *decoder : decoders) encoders.push_back(&decoder->encoder_);
  const Tensor encoded = EncoderStream::Step(encoders);
  std::vector<Matrix> projected = decoders.front()->searcher_->Project(encoded);
  const auto read = [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) decoders[i]->Read(std::move(projected[i]));
  };
  // A transducer's search runs the joiner on the device, and only the CPU's can be shared.
  if (encoded.GetDevice().IsHost() && decoders.size() > 1)
    ParallelFor(Size(decoders), 1, read);
  else
    read(0, Size(decoders));
}

void ChunkDecoder::Read(Matrix projected) {
  if (stage_ != Stage::kFlushing) num_encoded_ = encoder_.NumRowsSeen();
  if (sentences_) {
    ReadSentences(projected);
  } else {
    search_->AcceptProjected(std::move(projected));
    if (stage_ != Stage::kFlushing) AfterChunk();
  }
  if (stage_ != Stage::kFlushing) ReportGuess();
  EndIfDue();
}

void ChunkDecoder::ReadSentences(const Matrix &projected) {
  const PauseFinder &find_pauses = model_->GetPauseFinder();
  sentences_->ReadChunk(projected, num_encoded_, [this, &find_pauses] {
    Piece heard{{heard_.Begin(), num_encoded_}};
    heard.features = heard_.Rows(heard_.Begin(), num_encoded_);
    heard.pauses = find_pauses(heard.features, heard_.Begin());
    return heard;
  });
  TakeSentences();
  heard_.DropBefore(sentences_->FirstNeeded() - find_pauses.Reach());
}

void ChunkDecoder::TakeSentences() {
  for (Event &event : sentences_->TakeEvents()) {
    last_guess_.clear();
    events_.push_back(std::move(event));
  }
}

void ChunkDecoder::EndIfDue() {
  if (HasChunk()) return;
  num_encoded_ = num_pushed_;
  if (stage_ == Stage::kHasAllRows) {
    encoder_.End();
    stage_ = Stage::kFlushing;
  }
  if (stage_ != Stage::kFlushing || HasChunk()) return;
  if (sentences_) {
    sentences_->Finish(heard_.End());
    TakeSentences();
  } else {
    Settle(search_->Finish(), heard_.End());
  }
  events_.push_back({Event::Kind::kEnd});
}

void ChunkDecoder::AfterChunk() {
  const PauseFinder &clock = model_->GetPauseFinder();
  const Index now = search_->NumFrames() * subsampling_;
  const std::vector<Index> frames = search_->Best().hypothesis.frames;
  if (!frames.empty() && now - (frames.back() + 1) * subsampling_ >= endpoint_frames_) {
    Settle(search_->Finish(), now);
  } else if (now - passage_start_ >= clock.Frames(kLongestPassage)) {
    Index end = now - clock.Frames(kUnsettled);
    const Transcript taken = search_->TakeWordsBefore(end / subsampling_);
    const std::vector<Index> rest = search_->Best().hypothesis.frames;
    // The limit keeps memory flat even if one word should never end.
    if (!rest.empty())
      end = std::clamp(rest.front() * subsampling_, passage_start_ + clock.Frames(1), end);
    Settle(taken, end);
  }
}

void ChunkDecoder::ReportGuess() {
  if (!reports_guesses_) return;
  Passage guess = Guess();
  if (std::exchange(last_guess_, guess.Text()) != last_guess_)
    events_.push_back({Event::Kind::kGuess, std::move(guess)});
}

Passage ChunkDecoder::Guess() const {
  if (sentences_) return sentences_->Guess();
  return Timed(search_->Best(), std::max(search_->NumFrames() * subsampling_, passage_start_));
}

Passage ChunkDecoder::Timed(const Transcript &transcript, Index end) const {
  const PauseFinder &find_pauses = model_->GetPauseFinder();
  const double rate = find_pauses.FramesPerSecond();
  Passage passage{passage_start_ / rate, end / rate, {}};
  if (transcript.words.empty()) return passage;
  Timeline timeline{{passage_start_, end},
                    find_pauses(heard_.Rows(heard_.Begin(), num_encoded_), heard_.Begin()),
                    0,
                    subsampling_,
                    rate};
  Transcript real = transcript;
  const auto is_imagined = [&](const Transcript::Word &word) {
    if (word.first_token == word.end_token) return false;
    const Index first = transcript.hypothesis.frames[word.first_token] * subsampling_;
    const Index last = transcript.hypothesis.frames[word.end_token - 1] * subsampling_;
    return IsImagined({first, last}, timeline.pauses, num_encoded_, find_pauses);
  };
  real.words.erase(std::remove_if(real.words.begin(), real.words.end(), is_imagined),
                   real.words.end());
  passage.words = TimeWords(real, timeline, model_->GetModel().tokenizer);
  if (!passage.words.empty() &&
      (transcript.continues_word || JoinWithoutSpace(last_word_, passage.words[0].text)))
    passage.words[0].follows_space = false;
  return passage;
}

void ChunkDecoder::Settle(const Transcript &transcript, Index end) {
  end = std::max(end, passage_start_);
  Passage passage = Timed(transcript, end);
  const PauseFinder &find_pauses = model_->GetPauseFinder();
  const Matrix features = heard_.Rows(heard_.Begin(), num_encoded_);
  const SpeechActivity activity(find_pauses, features, heard_.Begin(),
                                find_pauses(features, heard_.Begin()));
  const double rate = find_pauses.FramesPerSecond();
  for (const SpeechActivity::Hole &hole : activity.FindHoles(passage.words, {passage_start_, end}))
    events_.push_back({Event::Kind::kHole, {hole.speech.begin / rate, hole.speech.end / rate, {}}});
  passage_start_ = end;
  heard_.DropBefore(end - find_pauses.Reach());
  last_guess_.clear();
  if (!passage.words.empty()) last_word_ = passage.words.back().text;
  events_.push_back({Event::Kind::kPassage, std::move(passage)});
}

}  // namespace jebena
