#pragma once

#include <functional>
#include <optional>

#include "audio/wave.h"
#include "feat/feature_extractor.h"

// Whether stored features were made from some audio. Both tests allow for compression, dither and
// rounding to 16 bits, compare the frames that both have, and take mono audio.

namespace jebena {

// By computing them again. This also finds a change of volume, or of a few frames.
bool AreFeaturesOf(const Matrix &stored, const Wave &wave, const FeatureExtractor &extractor);

// For unknown settings: whether the features rise and fall with the audio's loudness, as
// filterbanks, MFCC and PLP do, normalised or not. Nothing if the audio is too short or too steady
// to tell.
std::optional<bool> FollowsLoudnessOf(const Matrix &stored, double frames_per_second,
                                      const Wave &wave);

// Tries a test on the mix and then on each channel, until it does not fail. Kaldi takes the first
// channel where we mix them, and a call has a side for each speaker.
std::optional<bool> MatchesAnyChannel(const Wave &wave,
                                      const std::function<std::optional<bool>(const Wave &)> &test);

}  // namespace jebena
