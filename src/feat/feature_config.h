#pragma once

#include <string>

#include "feat/deltas.h"
#include "feat/fbank.h"

namespace jebena {

// How features are made from audio: the contents of a data directory's feats.conf, which are the
// flags of compute-fbank-feats and add-deltas.
struct FeatureConfig {
  FbankOptions fbank;
  DeltaOptions deltas{/*order=*/0};

  // icefall's settings: 80 bins up to 400 Hz below Nyquist, unit scale, no snipping, no dither.
  static FeatureConfig ForTraining();
  // NeMo's log mel spectrogram, before its normalisation.
  static FeatureConfig OfNemo(int num_bins);
  // `text` has one --name=value a line. `origin` names it in errors.
  static FeatureConfig Parse(const std::string &text, const std::string &origin);
  static FeatureConfig Read(const std::string &path);
  // The settings that differ from the defaults, in the form that Parse reads.
  std::string ToText() const;

  void Register(OptionSet *options);
  Index Dim() const { return fbank.Dim() * NumBlocks(); }
  Index NumBlocks() const { return deltas.NumBlocks(); }
  double FramesPerSecond() const;
};

// Whether both make the same features of mono audio at their sample rate, dither aside.
bool operator==(const FeatureConfig &a, const FeatureConfig &b);
inline bool operator!=(const FeatureConfig &a, const FeatureConfig &b) { return !(a == b); }

}  // namespace jebena
