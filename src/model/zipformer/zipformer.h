#pragma once

#include "model/encoder.h"
#include "model/zipformer/subsampling.h"
#include "model/zipformer/zipformer_layer.h"

namespace jebena {

// Layers at one frame rate. input, result: [50 Hz frames, dim].
class ZipformerStack {
 public:
  ZipformerStack(const Scope &scope, const ZipformerConfig &config, Index index, bool causal);

  Tensor operator()(const Tensor &input, const Context &context) const;
  Index Dim() const { return config_.dim; }

 private:
  StackFrames DescribeFrames(const Layout &layout, const Context &context) const;
  Tensor RunLayers(Tensor x, const Context &context) const;

  StackConfig config_;
  Index pos_dim_;
  Site site_;
  std::vector<ZipformerLayer> layers_;
  Tensor downsample_logits_;  // These two only below 50 Hz.
  std::optional<BypassLayer> combiner_;
};

// Yao et al., "Zipformer" (ICLR 2024), Figure 1: features at 100 Hz to frames at 25 Hz.
class Zipformer : public Encoder {
 public:
  Zipformer(const Scope &scope, const ZipformerConfig &config, const EncoderInput &input);

  Tensor operator()(const Tensor &features, const Context &mode) const override;
  Index OutputDim() const override;
  Index OutputFrames(Index input_frames) const override;
  Index InputFramesFor(Index output_frames) const override;
  std::optional<ChunkGeometry> Chunks() const override;

 private:
  // `context`, with the chunking that a causal model draws for a training step.
  Context WithChunking(Context context) const;

  ZipformerConfig config_;
  bool causal_;
  Subsampling subsampling_;
  std::vector<ZipformerStack> stacks_;
  Tensor output_downsample_logits_;
};

}  // namespace jebena
