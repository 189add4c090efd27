#include "model/zipformer/zipformer.h"

#include <algorithm>
#include <cmath>

#include "model/zipformer/ops/resampling.h"
#include "nn/ops/masks.h"
#include "nn/ops/shape_ops.h"
#include "nn/stream_state.h"

namespace jebena {
namespace {

// One site for all stacks, so that an utterance loses its upper channels in each of them.
constexpr Site kFeatureMaskSite = RandomKey::Hash("feature_mask");
constexpr Site kChunkingSite = RandomKey::Hash("chunking");

}  // namespace

ZipformerStack::ZipformerStack(const Scope &scope, const ZipformerConfig &config, Index index,
                               bool causal)
    : config_(config.Stack(index, causal)), pos_dim_(config.pos_dim), site_(scope.GetSite()) {
  const Index factor = config_.downsampling_factor;
  // One layer after another lowers its skip rate, and all have done so by this batch count.
  constexpr double kWarmupCount = 4000, kInitialSkipRate = 0.5, kFinalSkipRate = 0.035;
  const auto warm_up_end = [&](Index layer) {
    return kWarmupCount *
           (static_cast<double>(index + 1) + static_cast<double>(layer) / config_.num_layers) /
           (config.NumStacks() + 1);
  };
  const Scope layers = (factor > 1 ? scope / "encoder" : scope) / "layers";
  for (Index layer = 0; layer < config_.num_layers; ++layer) {
    const Schedule skip{{warm_up_end(layer), kInitialSkipRate},
                        {warm_up_end(layer + 1), kFinalSkipRate * std::sqrt(factor)}};
    layers_.emplace_back(layers.Copy(layer), config_, pos_dim_, skip);
  }
  if (factor == 1) return;
  downsample_logits_ = scope.Parameter("downsample.bias", {factor}, {Init::kConstant, 0});
  combiner_.emplace(scope / "out_combiner", config_.dim);
}

Tensor ZipformerStack::operator()(const Tensor &input, const Context &context) const {
  if (!combiner_) return RunLayers(input, context);
  const Tensor slow = RunLayers(Downsample(input, downsample_logits_), context);
  return (*combiner_)(input, Upsample(slow, config_.downsampling_factor, input.GetLayout()),
                      context);
}

StackFrames ZipformerStack::DescribeFrames(const Layout &layout, const Context &context) const {
  const Chunking chunking = context.chunking.Downsampled(config_.downsampling_factor);
  std::optional<Chunks> chunks;
  if (config_.causal) chunks.emplace(layout, chunking.size);
  if (context.streams == nullptr) {
    const AttentionLayout attention(layout, layout, chunking);
    return {attention, EncodeOffsets(attention, pos_dim_, context, site_), chunks};
  }
  // A stream needs no mask, since it keeps just the keys that the chunk may see.
  std::vector<Index> num_keys(layout.NumUtterances());
  for (Index u = 0; u < Size(num_keys); ++u)
    num_keys[u] = std::min(context.streams->NumChunks(u), chunking.left_chunks) * chunking.size +
                  layout.Length(u);
  const AttentionLayout attention(layout, Layout(layout.GetDevice(), num_keys));
  Tensor &offsets = context.streams->Slot(site_);
  if (!offsets || offsets.NumRows() != attention.NumOffsets())
    offsets = EncodeOffsets(attention, pos_dim_, context, site_);
  return {attention, offsets, chunks, chunking.LeftFrames()};
}

Tensor ZipformerStack::RunLayers(Tensor x, const Context &context) const {
  const StackFrames frames = DescribeFrames(x.GetLayout(), context);
  const Tensor mask = DrawFeatureMask(context, kFeatureMaskSite, config_.dim, config_.unmasked_dim);
  x = ApplyMask(x, mask);
  for (const ZipformerLayer &layer : layers_) x = ApplyMask(layer(x, frames, context), mask);
  return x;
}

Zipformer::Zipformer(const Scope &scope, const ZipformerConfig &config, const EncoderInput &input)
    : config_(config), causal_(input.causal), subsampling_(scope / "encoder_embed", config, input) {
  for (Index index = 0; index < config_.NumStacks(); ++index)
    stacks_.emplace_back(scope / "encoder.encoders" / std::to_string(index), config_, index,
                         causal_);
  output_downsample_logits_ =
      scope.Parameter("encoder.downsample_output.bias", {2}, {Init::kConstant, 0});
}

Context Zipformer::WithChunking(Context context) const {
  if (causal_ && context.training) {
    const auto draw = [&](const std::vector<Index> &choices, Index number) {
      return choices[context.key.With(kChunkingSite).Below(Size(choices), number)];
    };
    context.chunking =
        Chunking::OfFrames(draw(config_.chunk_size, 0), draw(config_.left_context_frames, 1));
  }
  JEBENA_CHECK(context.chunking.IsLimited()
                   ? causal_ && context.chunking.size % config_.ChunkUnit() == 0
                   : context.streams == nullptr);
  return context;
}

Tensor Zipformer::operator()(const Tensor &features, const Context &mode) const {
  const Context context = WithChunking(mode);
  Tensor x = subsampling_(features, context);
  Tensor latest = x;  // Each channel from the last stack so far that is wide enough to have it.
  for (const ZipformerStack &stack : stacks_) {
    x = stack(ResizeChannels(x, stack.Dim()), context);
    latest = ResizeChannels(x, std::max(x.NumCols(), latest.NumCols()), latest);
  }
  return Downsample(latest, output_downsample_logits_);
}

Index Zipformer::OutputDim() const {
  Index dim = 0;
  for (const ZipformerStack &stack : stacks_) dim = std::max(dim, stack.Dim());
  return dim;
}

Index Zipformer::OutputFrames(Index input_frames) const {
  return DivideRoundingUp(Subsampling::OutputFrames(input_frames), 2);
}

Index Zipformer::InputFramesFor(Index output_frames) const {
  return output_frames == 0 ? 0 : 4 * output_frames + 5;
}

std::optional<ChunkGeometry> Zipformer::Chunks() const {
  if (!causal_) return std::nullopt;
  return ChunkGeometry{/*rows_per_frame=*/2, config_.ChunkUnit(), Subsampling::LookAhead(config_)};
}

}  // namespace jebena
