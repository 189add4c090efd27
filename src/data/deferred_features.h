#pragma once

#include <memory>
#include <vector>

#include "data/augment/feature_warp.h"
#include "data/model_input.h"

namespace jebena {

// An utterance as far as the host takes it when a GPU computes the features: its audio, and what is
// to be done after the filterbank.
struct DeferredFeatures {
  // `speaker_mean` and `decibels` are as for ModelInput::Read.
  DeferredFeatures(const ModelInput &model_input, FrameSpan frames,
                   std::vector<float> mean_of_speaker = {}, float gain = 0);

  Index NumFrames() const { return warp.num_frames; }

  const ModelInput *input;
  std::shared_ptr<const FrameSpan> audio;
  std::vector<float> speaker_mean;  // Empty if the utterance is its own speaker.
  float decibels;
  FeatureWarp warp;
};

// What ModelInput::Read and WarpFeatures give, to within rounding, for one or more utterances of
// the same input. It does not wait for the device.
// result: float32 [frames, input->Dim()], packed.
Tensor ComputeDeferred(const std::vector<DeferredFeatures> &utterances, Device &device);

}  // namespace jebena
