#pragma once

#include "model/conformer/conformer_modules.h"
#include "model/encoder.h"

namespace jebena {

// Gulati et al., "Conformer" (Interspeech 2020), Figure 1.  input, result: [frames, dim].
class ConformerLayer {
 public:
  ConformerLayer(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(Tensor x, const ConformerFrames &frames, const Context &context) const;

 private:
  Site dropout_site_;
  ConformerFeedForward feed_forward1_;
  ConformerAttention attention_;
  ConformerConvolution convolution_;
  ConformerFeedForward feed_forward2_;
  NormLayer feed_forward1_norm_, attention_norm_, convolution_norm_, feed_forward2_norm_;
  NormLayer final_norm_;
};

// Features at 100 Hz to frames at 25 Hz, or at 12.5 Hz in a FastConformer.
class Conformer : public Encoder {
 public:
  Conformer(const Scope &scope, const ConformerConfig &config, const EncoderInput &input);

  Tensor operator()(const Tensor &features, const Context &context) const override;
  Tensor FrozenLayers(const Tensor &features) const override;
  Tensor OtherLayers(const Tensor &input, const Context &context) const override;
  Index OutputDim() const override { return front_end_->OutputDim(); }
  Index OutputFrames(Index frames) const override { return front_end_->OutputFrames(frames); }
  Index InputFramesFor(Index frames) const override { return front_end_->InputFramesFor(frames); }

 private:
  Tensor Embed(const Tensor &features, const Context &context) const;
  ConformerFrames FramesOf(const Tensor &x, const Context &context, bool keeps_offsets) const;

  bool scales_input_;
  std::unique_ptr<const Encoder> front_end_;
  std::vector<ConformerLayer> layers_;
  std::optional<NormLayer> output_norm_;
  bool has_frozen_front_end_;
  Index num_frozen_layers_ = 0;  // Those right after a frozen front end.
};

}  // namespace jebena
