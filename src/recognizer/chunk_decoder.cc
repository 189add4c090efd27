#include "recognizer/chunk_decoder.h"

#include <algorithm>
#include <utility>

#include "recognizer/speech_activity.h"
#include "text/scripts.h"

namespace jebena {
namespace {

// A passage that is this long, in seconds, is settled but for its last few.
constexpr double kLongestPassage = 12, kUnsettled = 3;
// A causal model marks a word late, but one that comes longer than this into a pause is imagined.
constexpr double kLongestDelay = 1;

EncoderStream OpenEncoder(const BatchRunner &runner, const StreamingOptions &options) {
  const Model &model = runner.GetModel();
  try {
    EncoderStream encoder(model.network, options.chunks,
                          1 / runner.GetPauseFinder().FramesPerSecond());
    if (model.transform.options.NeedsWholeUtterance() ||
        (model.features && model.features->fbank.subtract_mean))
      JEBENA_ERROR << "Its features need the mean of a whole utterance or speaker. Train with "
                   << "--cmvn=global, and without --subtract-mean.";
    return encoder;
  } catch (const Error &error) {
    JEBENA_ERROR << "Cannot stream with " << runner.ModelPath() << ". " << error.what();
  }
}

}  // namespace

ChunkDecoder::ChunkDecoder(const BatchRunner &runner, const Searcher &searcher,
                           const StreamingOptions &options, bool reports_guesses)
    : runner_(&runner),
      subsampling_(runner.TimelineOf({}).subsampling),
      endpoint_frames_(runner.GetPauseFinder().Frames(options.endpoint_seconds)),
      reports_guesses_(reports_guesses),
      normalisation_(runner.GetModel().transform),
      deltas_({std::exchange(normalisation_.options.delta_order, 0)},
              runner.GetModel().FeatureDim()),
      encoder_(OpenEncoder(runner, options)),
      search_(searcher.OpenStream()),
      heard_(runner.GetModel().FeatureDim()) {}

std::vector<ChunkDecoder::Event> ChunkDecoder::Accept(const Matrix &features, bool is_last) {
  std::vector<Event> events;
  if (features.NumRows() == 0 && !is_last) return events;
  heard_.Append(features);
  const Matrix input = deltas_.Accept(normalisation_.Apply(features), is_last);
  for (Index begin = 0, count = 0; begin < input.NumRows(); begin += count) {
    const Index chunk = encoder_.ChunkRows();
    const Index to_next_chunk =
        chunk - (num_encoded_ + chunk - encoder_.LookAheadRows() % chunk) % chunk;
    count = std::min(to_next_chunk, input.NumRows() - begin);
    Matrix rows(count, input.NumCols());
    std::copy_n(input.Row(begin), rows.NumElements(), rows.Data());
    const Tensor encoded = encoder_.Accept(rows);
    num_encoded_ += count;
    if (encoded.NumRows() == 0) continue;
    search_->Accept(encoded);
    AfterChunk(&events);
  }
  if (is_last) {
    search_->Accept(encoder_.Finish());
    Settle(search_->Finish(), heard_.End(), &events);
    events.push_back({Event::Kind::kEnd, {}});
  }
  return events;
}

void ChunkDecoder::AfterChunk(std::vector<Event> *events) {
  const PauseFinder &clock = runner_->GetPauseFinder();
  const Index now = search_->NumFrames() * subsampling_;
  const std::vector<Index> frames = search_->Best().hypothesis.frames;
  if (!frames.empty() && now - (frames.back() + 1) * subsampling_ >= endpoint_frames_) {
    Settle(search_->Finish(), now, events);
  } else if (now - passage_start_ >= clock.Frames(kLongestPassage)) {
    Index end = now - clock.Frames(kUnsettled);
    const Transcript taken = search_->TakeWordsBefore(end / subsampling_);
    const std::vector<Index> rest = search_->Best().hypothesis.frames;
    // The limit keeps memory flat even if one word should never end.
    if (!rest.empty())
      end = std::clamp(rest.front() * subsampling_, passage_start_ + clock.Frames(1), end);
    Settle(taken, end, events);
  }
  if (!reports_guesses_) return;
  Passage guess = Guess();
  if (std::exchange(last_guess_, guess.Text()) != last_guess_)
    events->push_back({Event::Kind::kGuess, std::move(guess)});
}

Passage ChunkDecoder::Guess() {
  return Timed(search_->Best(), std::max(search_->NumFrames() * subsampling_, passage_start_));
}

Passage ChunkDecoder::Timed(const Transcript &transcript, Index end) const {
  const PauseFinder &find_pauses = runner_->GetPauseFinder();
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
    return std::any_of(timeline.pauses.begin(), timeline.pauses.end(), [&](const Span &pause) {
      return (pause.begin == 0 || first > pause.begin + find_pauses.Frames(kLongestDelay)) &&
             (pause.end == num_encoded_ || last < pause.end - find_pauses.Frames(kLongestDelay));
    });
  };
  real.words.erase(std::remove_if(real.words.begin(), real.words.end(), is_imagined),
                   real.words.end());
  passage.words = TimeWords(real, timeline, runner_->GetModel().tokenizer);
  if (!passage.words.empty() &&
      (transcript.continues_word || JoinWithoutSpace(last_word_, passage.words[0].text)))
    passage.words[0].follows_space = false;
  return passage;
}

void ChunkDecoder::Settle(const Transcript &transcript, Index end, std::vector<Event> *events) {
  end = std::max(end, passage_start_);
  Passage passage = Timed(transcript, end);
  const PauseFinder &find_pauses = runner_->GetPauseFinder();
  const Matrix features = heard_.Rows(heard_.Begin(), num_encoded_);
  const SpeechActivity activity(find_pauses, features, heard_.Begin(),
                                find_pauses(features, heard_.Begin()));
  const double rate = find_pauses.FramesPerSecond();
  for (const SpeechActivity::Hole &hole : activity.FindHoles(passage.words, {passage_start_, end}))
    events->push_back({Event::Kind::kHole, {hole.speech.begin / rate, hole.speech.end / rate, {}}});
  passage_start_ = end;
  heard_.DropBefore(end - find_pauses.Reach());
  last_guess_.clear();
  if (!passage.words.empty()) last_word_ = passage.words.back().text;
  events->push_back({Event::Kind::kPassage, std::move(passage)});
}

}  // namespace jebena
