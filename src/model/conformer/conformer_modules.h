#pragma once

#include "model/conformer/conformer_config.h"
#include "model/conformer/residual_branch.h"
#include "nn/layers/relative_attention.h"

// The parts of a Conformer, under the names of icefall's. Each module gives the branch's x
// [frames, dim] with its own result added.

namespace jebena {

class ConformerFeedForward {
 public:
  ConformerFeedForward(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const ResidualBranch &branch) const;

 private:
  Site dropout_site_;
  LinearLayer expand_, contract_;
};

// What all layers share for one batch.
struct ConformerFrames {
  AttentionLayout layout;
  Tensor offsets;  // From EncodeOffsetsAsSinusoids; none if layers keep their projections.
  Tensor half;     // 0.5 for each utterance, as a mask.
  mutable Tensor sinusoids{};  // For ProjectedSinusoids.
};

class ConformerAttention {
 public:
  ConformerAttention(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const ResidualBranch &branch, const ConformerFrames &frames) const;

 private:
  LinearLayer in_proj_, out_proj_;
  Tensor position_weight_, content_bias_, position_bias_;
  std::shared_ptr<ProjectedSinusoids> kept_offsets_ = std::make_shared<ProjectedSinusoids>();
};

class ConformerConvolution {
 public:
  ConformerConvolution(const Scope &scope, const ConformerConfig &config);
  Tensor operator()(const ResidualBranch &branch) const;

 private:
  LinearLayer expand_;
  Weights depthwise_;
  NormLayer norm_;
  LinearLayer contract_;
};

}  // namespace jebena
