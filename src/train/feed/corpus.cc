#include "train/feed/corpus.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/duration_text.h"
#include "base/progress.h"
#include "base/stop_signals.h"
#include "base/strings.h"
#include "data/augment/sound_level.h"
#include "data/augment/synthetic_sound.h"
#include "data/even_sample.h"
#include "feat/fbank_batch.h"
#include "train/feed/frozen_outputs.h"
#include "train/teacher/encoder_targets.h"

namespace jebena {

Corpus::Corpus(ModelInput input, const Durations &durations, const Encoder &encoder,
               const Supervision &supervision, TrainOptions options, Use use)
    : input_(std::move(input)),
      encoder_(encoder),
      supervision_(supervision),
      options_(std::move(options)),
      use_(use) {
  supervision.CheckKnows(input_.Source().Dir(), use == Use::kTraining);
  const Index num_utterances = input_.Source().NumUtterances();
  examples_.reserve(num_utterances);
  std::vector<std::pair<Index, std::string>> faults;
  RandomKey hash;
  {
    Progress progress("Spelling " + Path(), num_utterances);
    for (Index u = 0; u < num_utterances; ++u, progress.Advance()) {
      try {
        hash = AddExample(u, durations, encoder, hash);
      } catch (const Error &error) {
        faults.emplace_back(u, error.what());
      }
    }
  }
  if (examples_.empty())
    JEBENA_ERROR << "No utterance of " << Path() << " can be used. "
                 << (faults.empty() ? "" : faults.front().second);
  for (const auto &[utterance, reason] : faults) ReportSkipped(utterance, reason);
  if (std::all_of(examples_.begin(), examples_.end(),
                  [](const Example &example) { return example.num_tokens == 0; }))
    JEBENA_WARN << "Every transcript in " << Path() << "/text is empty.";
  fingerprint_ =
      std::to_string(NumUsable()) + " utterances with the hash " + std::to_string(hash.Bits(0));
  if (use == Use::kTraining) SetUpAugmentation();
  if (use == Use::kEvaluation) options_.teacher.targets = nullptr;
  if (const auto &targets = options_.teacher.targets)
    fingerprint_ += " and the teacher " + targets->TeacherHash();
  if (options_.keep_frozen_output) frozen_outputs_ = std::make_shared<FrozenOutputs>(encoder);
}

// Returns the hash with the example's added, or throws.
RandomKey Corpus::AddExample(Index utterance, const Durations &durations, const Encoder &encoder,
                             RandomKey hash) {
  if (const auto fault = durations.faults.find(utterance); fault != durations.faults.end())
    throw Error(fault->second);
  const std::string text(Utterances().Text(utterance));
  std::vector<Index> tokens;
  try {
    tokens = supervision_.Tokens(text);
  } catch (const Error &error) {
    JEBENA_ERROR << "Utterance " << Utterances().Id(utterance) << ": " << error.what();
  }
  Example example{utterance, Size(tokens), 0};
  if (use_ == Use::kTraining)
    example.min_frames = encoder.InputFramesFor(MinEncoderFrames(tokens, options_.objective));
  Index num_frames = durations.num_frames[utterance];
  if (durations.is_estimate[utterance]) {
    const double limit = options_.max_utterance_seconds * input_.Source().FramesPerSecond();
    num_frames = std::max(std::min(num_frames, static_cast<Index>(limit)), example.min_frames);
  }
  CheckLength(example, num_frames, 1);
  examples_.push_back(example);
  num_frames_.push_back(num_frames);

  hash = hash.With(Utterances().Id(utterance)).With(num_frames);
  for (const Index token : tokens) hash = hash.With(token);
  return supervision_.HasLexicon() ? hash.With(supervision_.SpellingsHash(text)) : hash;
}

void Corpus::SetUpAugmentation() {
  const FeatureSource &source = input_.Source();
  if (!source.Config() && options_.volume.probability > 0) {
    options_.volume.probability = 0;
    if (!options_.input.NeedsWholeUtterance())
      JEBENA_WARN << "The volume of features of unknown origin cannot be changed, so the model may "
                     "fail on quieter speech. Give --feature-config=FILE or --cmvn=utterance.";
  }
  if (!source.FromAudio()) options_.waveform.CheckSuitsStoredFeatures(Path());
  augmenter_ =
      std::make_unique<WaveformAugmenter>(options_.waveform, source.Dir().audio_cache_bytes);
  if (const std::string sources = augmenter_->Fingerprint(); !sources.empty())
    fingerprint_ += " and " + sources;
  if (!augmenter_->Summary().empty())
    JEBENA_LOG << "From step " << std::max<Index>(options_.augment_from_step, 1) << ", "
               << augmenter_->Summary() << ".";

  const WaveformAugmentationOptions &waveform = options_.waveform;
  if (waveform.joining.probability > 0 || waveform.babble_clips > 0) {
    splicer_ = std::make_unique<UtteranceSplicer>(source, waveform.joining);
    for (Index e = 0; e < NumUsable(); ++e) {
      splicer_->Add(examples_[e].utterance, SecondsOf(num_frames_[e]));
      if (MaxJoinedFrames(examples_[e]) > 0)
        most_joinable_tokens_ = std::max(most_joinable_tokens_, examples_[e].num_tokens);
    }
  }
  if (!waveform.noise.empty()) AddClips(Clip::kNoise, waveform.noise_clips);
  if (source.Config()) AddClips(Clip::kSynthetic, waveform.synthetic_clips);
  AddClips(Clip::kBabble, waveform.babble_clips);
  if (!clips_.empty()) JEBENA_LOG << "Clips with no words in each epoch: " << clips_.size() << ".";
}

// They get the lengths of utterances, so that the model cannot tell them by length. What it makes
// for itself also gets those of padded and joined ones.
void Corpus::AddClips(Clip kind, float share) {
  constexpr double kRunSeconds = 3;
  const double run_frames = options_.waveform.joining.probability > 0
                                ? kRunSeconds * input_.Source().FramesPerSecond()
                                : 0;
  const double most_added =
      kind == Clip::kNoise ? 0 : static_cast<double>(MaxPaddingFrames()) + run_frames;
  const Index count = std::llround(share * static_cast<double>(NumUsable()));
  for (const Index model : EvenSample(NumUsable(), count)) {
    const double draw = RandomKey().With("clip length").Uniform(Size(clips_));
    num_frames_.push_back(num_frames_[model] + std::llround(most_added * draw * draw));
    clips_.push_back(kind);
  }
}

std::string Corpus::IdOf(Index example) const {
  // With spaces, which no utterance's id has.
  if (IsClip(example)) return "(noise clip " + std::to_string(example - NumUsable()) + ")";
  return std::string(Utterances().Id(examples_[example].utterance));
}

Index Corpus::NumSkipped() const {
  const std::lock_guard lock(mutex_);
  return input_.Source().Dir().num_skipped + Size(skipped_);
}

double Corpus::SecondsOf(double num_frames) const {
  return num_frames / input_.Source().FramesPerSecond();
}

double Corpus::Seconds() const {
  return SecondsOf(std::accumulate(num_frames_.begin(), num_frames_.begin() + NumUsable(), 0.0));
}

TokenBigram Corpus::EstimateBigram(Index vocab_size) const {
  constexpr Index kMaxTranscripts = 100000;
  std::vector<std::vector<Index>> transcripts;
  for (const Index example : EvenSample(NumUsable(), kMaxTranscripts)) {
    const Utterance utterance = Utterances()[examples_[example].utterance];
    transcripts.push_back(supervision_.DrawTokens(utterance.text, RandomKey().With(utterance.id)));
  }
  return TokenBigram::Estimate(transcripts, vocab_size);
}

Index Corpus::BatchFrames() const {
  return BatchFrameLimit(options_.batch_seconds, input_.Source().FramesPerSecond());
}

BatchPlan Corpus::PlanEpoch(Index epoch) const {
  return PlanShuffledBatches(num_frames_, BatchFrames(),
                             RandomKey(options_.seed).With("epoch").With(epoch));
}

BatchPlan Corpus::PlanSorted() const { return PlanSortedBatches(num_frames_, BatchFrames()); }

Index Corpus::MaxPaddingFrames() const {
  return static_cast<Index>(
      std::ceil(2 * options_.waveform.padding.seconds * input_.Source().FramesPerSecond()));
}

Index Corpus::MaxJoinedFrames(const Example &example) const {
  if (!splicer_) return 0;
  return static_cast<Index>(
      std::ceil(splicer_->MaxAddedSeconds(example.utterance) * input_.Source().FramesPerSecond()));
}

Corpus::Extent Corpus::ExtentOf(Index example) const {
  Extent extent{num_frames_[example], IsClip(example) ? 0 : examples_[example].num_tokens};
  if (use_ == Use::kEvaluation) return extent;
  if (const Index joined = IsClip(example) ? 0 : MaxJoinedFrames(examples_[example]); joined > 0) {
    extent.frames += joined;
    extent.tokens += (JoinOptions::kMaxClips - 1) * most_joinable_tokens_;
  }
  const float slowest = *std::min_element(options_.speeds.begin(), options_.speeds.end());
  if (const auto &config = input_.Source().Config();
      config && input_.Source().FromAudio() && slowest < 1) {
    // The audio may be up to a window longer than its frames' shifts.
    const FrameOptions &frames = config->fbank.frames;
    extent.frames += frames.snip_edges ? DivideRoundingUp(frames.Length(), frames.Shift()) : 1;
    extent.frames = static_cast<Index>(static_cast<double>(extent.frames) / slowest) + 1;
  }
  extent.frames += MaxPaddingFrames();
  extent.frames = options_.augment.MaxFrames(extent.frames);
  return extent;
}

Batch Corpus::Placeholder(Index example) const {
  Batch batch;
  const Index frames = ExtentOf(example).frames;
  Append(example,
         {frozen_outputs_ ? frozen_outputs_->Placeholder(frames) : Matrix(frames, input_.Dim())},
         std::nullopt, &batch);
  return batch;
}

Batch Corpus::Load(const std::vector<Index> &planned, std::optional<Index> step,
                   const DeviceTraits &device) const {
  const FeatureSource &source = input_.Source();
  const bool defers = source.FromAudio() && ComputesFeatures(device, source.Config().value().fbank);
  Batch batch;
  for (const Index example : planned) {
    try {
      Append(example, Read(example, step, defers), step, &batch);
    } catch (const Error &error) {
      // The signal that stops a run may also end its commands, and must still lead to a checkpoint.
      const bool is_machine = dynamic_cast<const MachineError *>(&error) != nullptr;
      if (IsClip(example) || (is_machine && !StopSignals::HaveArrived())) throw;
      ReportSkipped(examples_[example].utterance, error.what());
      ++batch.num_skipped;
      batch.faults.emplace_back(error.what());
    }
  }
  return batch;
}

std::string Corpus::TextOf(Index example, std::optional<Index> step) const {
  if (IsClip(example)) return "";
  const Index utterance = examples_[example].utterance;
  std::string text(Utterances().Text(utterance));
  if (!splicer_ || !IsAugmented(step)) return text;
  const RandomKey key = AugmentationKey(options_, *step, IdOf(example)).With("run");
  for (const Index follower : splicer_->DrawFollowers(utterance, key))
    text = Trim(text + " " + std::string(Utterances().Text(follower)));
  return text;
}

void Corpus::Append(Index example, Features features, std::optional<Index> step,
                    Batch *batch) const {
  if (options_.teacher.targets)
    batch->teacher_targets.push_back(ReadTeacherTargets(example, features.NumFrames(), step));
  const std::string text = TextOf(example, step);
  batch->ids.push_back(IdOf(example));
  batch->texts.push_back(text);
  if (features.deferred)
    batch->deferred.push_back(std::move(*features.deferred));
  else
    batch->features.push_back(std::move(features.computed));
  batch->transcripts.push_back(supervision_.FirstSpelling(text));
  if (supervision_.HasLexicon()) batch->spellings.push_back(supervision_.Spellings(text));
  batch->seconds += SecondsOf(num_frames_[example]);
}

Corpus::Features Corpus::Read(Index example, std::optional<Index> step, bool defers) const {
  JEBENA_CHECK(!step || use_ == Use::kTraining);
  if (frozen_outputs_ && frozen_outputs_->IsFilled()) return {frozen_outputs_->Read(IdOf(example))};
  const RandomKey key = AugmentationKey(options_, step.value_or(0), IdOf(example));
  Features features = IsClip(example) ? ReadClip(example, key.With("clip"), defers)
                                      : ReadUtterance(examples_[example], step, key, defers);
  if (!IsAugmented(step)) return features;
  const Index num_frames = features.NumFrames(), num_blocks = input_.NumBlocks();
  const Index min_frames = IsClip(example) ? num_frames : examples_[example].min_frames;
  if (features.deferred)
    features.deferred->warp =
        FeatureWarp::Draw(num_frames, input_.Dim() / num_blocks, min_frames, options_.augment, key);
  else
    features.computed =
        WarpFeatures(std::move(features.computed), num_blocks, min_frames, options_.augment, key);
  return features;
}

Corpus::Features Corpus::ReadUtterance(const Example &example, std::optional<Index> step,
                                       RandomKey key, bool defers) const {
  Playback playback;
  float decibels = 0;
  if (step) playback.speed = DrawSpeed(key);
  if (IsAugmented(step)) {
    playback.distort = augmenter_->DrawDistortion(key.With("acoustics"));
    if (splicer_ && !splicer_->DrawFollowers(example.utterance, key.With("run")).empty()) {
      playback.distort = [&, then = playback.distort](Wave first) {
        Wave run =
            splicer_->Join(std::move(first), example.utterance, playback.speed, key.With("run"));
        return then ? then(std::move(run)) : run;
      };
    }
    decibels = options_.volume.Draw(key.With("volume"));
  }
  const auto read = [&, u = example.utterance]() -> Features {
    if (!defers) return {input_.Read(u, playback, decibels)};
    return {{},
            DeferredFeatures(input_, input_.Source().ReadFrames(u, playback), input_.SpeakerMean(u),
                             decibels)};
  };
  Features features = read();
  if (playback.speed > 1 && features.NumFrames() < example.min_frames) {
    playback.speed = 1;
    features = read();
  }
  // The length was checked before, but perhaps as an estimate, and at another speed.
  constexpr double kTolerance = 1.1;
  const double pauses = SecondsOf(MaxPaddingFrames() + MaxJoinedFrames(example)) / playback.speed /
                        options_.max_utterance_seconds;
  CheckLength(example, features.NumFrames(), kTolerance / playback.speed + pauses);
  return features;
}

Corpus::Features Corpus::ReadClip(Index example, RandomKey key, bool defers) const {
  const FrameOptions &frames = input_.Source().Config().value().fbank.frames;
  const Index num_samples = (num_frames_[example] - 1) * frames.Shift() +
                            (frames.snip_edges ? frames.Length() : frames.Shift());
  const int rate = frames.SampleRate();
  Wave clip;
  switch (clips_[example - NumUsable()]) {
    case Clip::kNoise:
      clip = augmenter_->DrawNoiseClip(num_samples, rate, key);
      break;
    case Clip::kSynthetic:
      clip = SyntheticClip(num_samples, rate, key);
      break;
    case Clip::kBabble:  // It is treated as speech is, so that nothing else gives it away.
      clip = splicer_->DrawBabble(num_samples, rate, DrawSpeed(key), key);
      if (const auto distort = augmenter_->DrawDistortion(key.With("acoustics")))
        clip = distort(std::move(clip));
      SetPower(Power(clip) * PowerRatio(options_.volume.Draw(key.With("volume"))), &clip);
  }
  if (!defers) return {input_.Compute(std::move(clip))};
  return {{}, DeferredFeatures(input_, input_.Source().Frame(std::move(clip)))};
}

double Corpus::DrawSpeed(RandomKey key) const {
  if (!input_.Source().FromAudio()) return 1;
  return options_.speeds[key.With("speed").Below(Size(options_.speeds), 0)];
}

Index Corpus::TeacherValuesPerFrame() const {
  const auto &targets = options_.teacher.targets;
  return targets ? targets->Dim() / encoder_.SubsamplingFactor() : 0;
}

// `num_frames` are those that Read gave. Outside a step, only the shape counts.
Matrix Corpus::ReadTeacherTargets(Index example, Index num_frames,
                                  std::optional<Index> step) const {
  const EncoderTargets &targets = *options_.teacher.targets;
  const Index num_outputs = frozen_outputs_ ? num_frames : encoder_.OutputFrames(num_frames);
  if (!step || IsClip(example)) return Matrix(num_outputs, targets.Dim());
  TimeMap map;
  if (*step >= options_.augment_from_step && num_frames > 0) {
    const RandomKey key = AugmentationKey(options_, *step, IdOf(example));
    const AddedPauses pauses = augmenter_->PausesOfDistortion(key.With("acoustics"));
    const double seconds =
        pauses.before + SecondsOf(num_frames_[example]) / DrawSpeed(key) + pauses.after;
    AugmentOptions unstretched = options_.augment;
    unstretched.time_stretch = 0;
    const FeatureWarp warp = FeatureWarp::Draw(num_frames, 1, 0, unstretched, key);
    const auto length = static_cast<double>(num_frames);
    map = {pauses.before / seconds, 1 - pauses.after / seconds, warp.from / length,
           warp.to / length};
  }
  return targets.Read(examples_[example].utterance, num_outputs, map);
}

// `tolerance` is a factor on the longest length.
void Corpus::CheckLength(const Example &example, Index num_frames, double tolerance) const {
  const std::string_view id = Utterances().Id(example.utterance);
  if (num_frames < example.min_frames)
    JEBENA_ERROR << "Utterance " << id << " has " << num_frames << " frames, but needs "
                 << example.min_frames << " for its " << example.num_tokens << " tokens.";
  if (SecondsOf(num_frames) > options_.max_utterance_seconds * tolerance)
    JEBENA_ERROR << "Utterance " << id << " lasts " << DurationText(SecondsOf(num_frames))
                 << ". Cut it with asr-segment, or raise --max-utterance-seconds.";
}

void Corpus::ReportSkipped(Index utterance, const std::string &reason) const {
  const std::lock_guard lock(mutex_);
  if (skipped_.insert(utterance).second)
    JEBENA_WARN << "Skipping an utterance of " << Path() << ". " << reason;
}

}  // namespace jebena
