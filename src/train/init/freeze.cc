#include "train/init/freeze.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/strings.h"
#include "nn/layers/norm_layer.h"

namespace jebena {
namespace {

bool PartCovers(const std::string &part, const std::string &name) {
  const std::string pattern(Trim(part));
  return fnmatch(pattern.c_str(), name.c_str(), 0) == 0 ||
         fnmatch((pattern + ".*").c_str(), name.c_str(), 0) == 0;
}

// The names' first words, and the encoder's members up to their number.
std::vector<std::string> MainParts(const std::vector<NamedTensor> &parameters) {
  std::vector<std::string> parts;
  const auto add = [&](const std::string &part) {
    if (std::count(parts.begin(), parts.end(), part) == 0) parts.push_back(part);
  };
  for (const NamedTensor &parameter : parameters) {
    const std::vector<std::string> words = Split(parameter.name, '.');
    add(words[0]);
    if (words[0] == "encoder" && Size(words) > 3 && ParseNumber<int>(words[2]))
      add(Join({words.begin(), words.begin() + 3}, "."));
  }
  return parts;
}

bool IsOfFrontEnd(const std::string &name) {
  return PartCovers("encoder_embed", name) || PartCovers("feat_batchnorm", name);
}

bool IsOfEncoder(const std::string &name) {
  return IsOfFrontEnd(name) || PartCovers("encoder", name) || PartCovers("after_norm", name);
}

// Of a Conformer.
std::optional<Index> LayerOf(const std::string &name) {
  if (!StartsWith(name, "encoder.layers.")) return std::nullopt;
  return ParseNumber<Index>(Split(name, '.')[2]);
}

// `up` is zero, so the model starts as it was. `down` follows the weight's scale, and falls with
// the rank, so that one learning rate changes the outputs of all layers by about the same fraction.
Adapter FreshAdapter(const NamedTensor &weight, Index rank, Index seed) {
  constexpr double kGain = 32;
  const std::vector<float> values = weight.tensor.ToHost();
  double squares = 0;
  for (const float value : values) squares += value * value;
  const double deviation = kGain * std::sqrt(squares / Size(values)) / static_cast<double>(rank);
  Device &device = weight.tensor.GetDevice();
  const Index num_outputs = weight.tensor.Dim(0);
  const Shape shape{rank, Size(values) / num_outputs};
  const std::vector<float> down =
      FreshParameters(seed)({weight.name,
                             weight.name + ".lora_down",
                             shape,
                             {Init::kNormal, static_cast<float>(deviation)}});
  return {Tensor::FromHost(device, shape, down).WithGradient(),
          Tensor::Zeros(device, {num_outputs, rank}).WithGradient()};
}

}  // namespace

FrozenParts::FrozenParts(const TrainOptions &options)
    : freeze_(options.freeze),
      lora_rank_(options.lora_rank),
      seed_(options.seed),
      freezes_batch_norm_(options.freeze_batch_norm) {
  if (options.architecture.encoder != ConformerConfig::kName) return;
  const auto &conformer = options.architecture.Of<ConformerConfig>();
  if (options.train_layers >= 0)
    first_trained_layer_ = std::max<Index>(conformer.num_layers - options.train_layers, 0);
  if (conformer.norm == NormKind::kBatch && StatisticsFollowTheData()) return;
  const bool has_feature_norm = conformer.subsampling == 4 && conformer.norm == NormKind::kBatch;
  if (!Covers("encoder_embed") || (has_feature_norm && !Covers("feat_batchnorm"))) return;
  Index count = 0;
  while (count < conformer.num_layers && IsLeftAlone("encoder.layers." + std::to_string(count)))
    ++count;
  num_first_layers_ = count;
}

bool FrozenParts::IsNamed(const std::string &name) const {
  const std::vector<std::string> parts = Split(freeze_, ',');
  return std::any_of(parts.begin(), parts.end(),
                     [&](const std::string &part) { return PartCovers(part, name); });
}

bool FrozenParts::StatisticsFollowTheData() const {
  return !freezes_batch_norm_ && !first_trained_layer_ && lora_rank_ == 0;
}

bool FrozenParts::IsLeftAlone(const std::string &name) const {
  if (IsNamed(name)) return true;
  if (IsOfFrontEnd(name)) return first_trained_layer_ || lora_rank_ > 0;
  const std::optional<Index> layer = LayerOf(name);
  return layer && *layer < first_trained_layer_.value_or(0);
}

bool FrozenParts::Covers(const std::string &parameter) const {
  if (NormLayer::IsRunningStatistic(parameter) && StatisticsFollowTheData()) return false;
  return IsLeftAlone(parameter) || (lora_rank_ > 0 && IsOfEncoder(parameter)) ||
         (freezes_batch_norm_ && NormLayer::IsRunningStatistic(parameter));
}

bool FrozenParts::IsInFirstLayers(const std::string &parameter) const {
  if (!num_first_layers_) return false;
  const std::optional<Index> layer = LayerOf(parameter);
  return layer ? *layer < *num_first_layers_ : IsOfFrontEnd(parameter);
}

ParameterSource FrozenParts::Apply(const ParameterSource &source) const {
  ParameterSource result = source;
  result.constant = [*this, source](Device &device, const ParameterRequest &request) {
    if (!Covers(request.name)) return Tensor();
    if (Tensor offered = source.constant ? source.constant(device, request) : Tensor())
      return offered;
    const auto values = std::make_shared<std::vector<float>>(source(request));
    return Tensor::Constant(device, request.shape,
                            std::shared_ptr<const float>(values, values->data()));
  };
  result.adapter = [*this](const NamedTensor &weight) -> std::optional<Adapter> {
    if (lora_rank_ == 0 || !IsOfEncoder(weight.name) || IsLeftAlone(weight.name))
      return std::nullopt;
    return FreshAdapter(weight, lora_rank_, seed_);
  };
  return result;
}

void FrozenParts::Check(const Network &network) const {
  const std::vector<NamedTensor> &parameters = network.store.parameters;
  for (const std::string &part : Split(freeze_, ',')) {
    if (std::none_of(parameters.begin(), parameters.end(), [&](const NamedTensor &parameter) {
          return PartCovers(part, parameter.name);
        }))
      JEBENA_ERROR << "--freeze names " << Quoted(part)
                   << ", but the network has no such part. It has "
                   << Join(MainParts(parameters), ", ") << ".";
  }
  if (network.TrainedParameters().empty())
    JEBENA_ERROR << "--freeze=" << freeze_ << " leaves nothing to train.";
}

void LogWhatTrains(const Network &network, const TrainOptions &options) {
  Index count = 0;
  for (const NamedTensor &parameter : network.TrainedParameters())
    count += parameter.tensor.NumElements();
  if (count == network.NumParameters()) return;
  std::vector<std::string> choices;
  if (options.train_layers >= 0)
    choices.push_back("--train-layers=" + std::to_string(options.train_layers));
  if (options.lora_rank > 0) choices.push_back("--lora-rank=" + std::to_string(options.lora_rank));
  if (!options.freeze.empty()) choices.push_back("--freeze=" + options.freeze);
  if (options.recompute_layers) choices.emplace_back("--recompute-layers");
  if (options.keep_frozen_output) choices.emplace_back("--keep-frozen-output");
  JEBENA_LOG << count << " parameters are trained, with " << Join(choices, ", ") << ".";
}

}  // namespace jebena
