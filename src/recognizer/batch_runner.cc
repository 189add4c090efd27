#include "recognizer/batch_runner.h"

#include <utility>

#include "base/option_set.h"
#include "data/batch_plan.h"
#include "feat/moments.h"
#include "feat/silence.h"
#include "recognizer/read_through.h"
#include "recognizer/side_by_side.h"

namespace jebena {
namespace {

Model LoadModel(const std::string &path, const BatchOptions &options) {
  Model model = Model::LoadForInference(path, options.device);
  if (options.feature_config.empty()) return model;
  const FeatureConfig given = FeatureConfig::Read(options.feature_config);
  if (model.features ? given != *model.features : given.Dim() != model.FeatureDim())
    JEBENA_ERROR << options.feature_config << " describes other features than " << path
                 << " was trained on. asr-info shows the model's.";
  model.features = given;
  return model;
}

// Batches have no padding, so there is nothing to gain from sorting by length.
class Batcher {
 public:
  Batcher(const BatchRunner &runner, const Inputs &inputs, Index max_frames,
          const BatchRunner::BatchSearch &search, const BatchRunner::Receiver &receiver)
      : runner_(runner),
        model_(runner.GetModel()),
        inputs_(inputs),
        max_frames_(max_frames),
        search_(search),
        receiver_(receiver) {}

  void Add(const Origin &origin, Piece piece) {
    const Index length = piece.features.NumRows();
    const bool is_silent = runner_.IsSilent(piece);
    if (num_frames_ + length > max_frames_ || Size(items_) == kMaxItems) Flush();
    features_.push_back(
        is_silent ? Matrix(0, model_.network.config.InputDim())
                  : runner_.NetworkInput(piece.features, inputs_.speaker_mean(origin.input)));
    num_frames_ += features_.back().NumRows();
    items_.push_back({origin, std::move(piece), is_silent});
  }

  void Fail(Index input, const std::string &message) {
    Flush();
    Report(input, message);
  }

  void Flush() {
    std::vector<Recognition> items = std::exchange(items_, {});
    num_frames_ = 0;
    if (items.empty()) return;
    Rankings results;
    try {
      results = search_(EncodeSideBySide(model_.network, std::exchange(features_, {})), items);
    } catch (const Error &error) {
      for (const Recognition &item : items)
        Report(item.origin.input,
               "Cannot decode " + inputs_.name(item.origin.input) + ". " + error.what());
    }
    for (Index i = 0; i < Size(results); ++i) {
      items[i].transcripts = std::move(results[i]);
      if (static_cast<Index>(items[i].origin.input) != failed_input_)
        receiver_.recognized(items[i]);
    }
  }

 private:
  static constexpr Index kMaxItems = 4096;  // Silent ones take no frames.

  void Report(Index input, const std::string &message) {
    if (std::exchange(failed_input_, input) != input) receiver_.failed(input, message);
  }

  const BatchRunner &runner_;
  const Model &model_;
  const Inputs &inputs_;
  Index max_frames_;
  const BatchRunner::BatchSearch &search_;
  const BatchRunner::Receiver &receiver_;
  std::vector<Recognition> items_;
  std::vector<Matrix> features_;
  Index num_frames_ = 0, failed_input_ = -1;
};

}  // namespace

void BatchOptions::Register(OptionSet *options) {
  options->Register("batch-seconds", &batch_seconds,
                    "Audio in one batch; a longer utterance is a batch of its own");
  options->Register("feature-config", &feature_config,
                    "A feats.conf, for a model trained on stored features of unknown origin");
  device.Register(options);
  device.RegisterPrecision(options);
}

BatchRunner::BatchRunner(const std::string &model_path, const BatchOptions &options)
    : model_path_(model_path),
      options_(options),
      model_(LoadModel(model_path, options)),
      find_pauses_(model_.features, /*withstands_noise=*/model_.tokenizer.IsForeign()) {}

const FeatureConfig &BatchRunner::FeatureSettings() const {
  if (!model_.features)
    JEBENA_ERROR
        << model_path_
        << " was trained on stored features of unknown origin, so it decodes stored features only. "
        << "To decode audio, give their settings with --feature-config=FILE.";
  return *model_.features;
}

Inputs BatchRunner::InputsOf(const DataDir &dir) const {
  if (!dir.stored_features) FeatureSettings();
  Inputs inputs = InputsOfDir(dir, model_, model_path_);
  if (dir.stored_features && model_.features && !dir.feature_config &&
      options_.feature_config.empty())
    JEBENA_WARN << dir.path
                << " has no feats.conf, so its features are taken on trust to be the model's kind.";
  return inputs;
}

Timeline BatchRunner::TimelineOf(const Piece &piece) const {
  return {piece.frames, piece.pauses, piece.frames.begin,
          model_.network.encoder->SubsamplingFactor(), find_pauses_.FramesPerSecond()};
}

bool BatchRunner::IsSilent(const Piece &piece) const {
  return IsDigitalSilence(piece.features) ||
         model_.network.encoder->OutputFrames(piece.features.NumRows()) == 0;
}

Matrix BatchRunner::NetworkInput(Matrix features, const std::vector<float> &speaker_mean) const {
  if (model_.features && model_.features->fbank.subtract_mean) {
    std::vector<float> mean = Moments(features).Mean();
    std::fill(mean.begin() + model_.features->fbank.Dim(), mean.end(), 0);  // The deltas.
    SubtractFromRows(mean, &features);
  }
  return model_.transform.Apply(std::move(features), speaker_mean);
}

void BatchRunner::Run(const Inputs &inputs, const Cutter::Options &cuts, const BatchSearch &search,
                      const Receiver &receiver) const {
  Batcher batcher(*this, inputs,
                  BatchFrameLimit(options_.batch_seconds, find_pauses_.FramesPerSecond()), search,
                  receiver);
  ReadThrough<Cutter, Piece>{
      [&] { return std::make_unique<Cutter>(find_pauses_, cuts, model_.FeatureDim()); },
      [&](const Origin &origin, Piece piece) { batcher.Add(origin, std::move(piece)); },
      [&](Index input, const std::string &message) { batcher.Fail(input, message); }}
      .Run(inputs);
  batcher.Flush();
}

}  // namespace jebena
