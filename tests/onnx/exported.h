#pragma once

#include <gmock/gmock.h>

#include <random>
#include <string>
#include <vector>

#include "base/option_set.h"
#include "base/strings.h"
#include "interop/onnx/export_onnx.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {

// Settings of small networks, in which no two sizes are alike.
inline const std::string kSmallZipformer =
    "--embed-channels=3,5,6 --downsampling-factor=1,2,4,2 --num-encoder-layers=1,2,1,1 "
    "--encoder-dim=16,24,36,20 --encoder-unmasked-dim=16 --feedforward-dim=28 --num-heads=2,3,2,1 "
    "--query-head-dim=7 --value-head-dim=5 --pos-head-dim=4 --cnn-module-kernel=7,5,15,3 "
    "--pos-dim=12 ";
inline const std::string kSmallConformer =
    "--encoder=conformer --conformer-embed-channels=4,6 --conformer-layers=2 --conformer-dim=18 "
    "--conformer-feedforward-dim=28 --conformer-heads=3 --conformer-kernel=7 ";

template <class Options>
Options WithFlags(Options options, const std::string &flags) {
  OptionSet set;
  options.Register(&set);
  set.ReadConfigText(Join(SplitWords(flags), "\n"), "the test's flags");
  return options;
}

// A model with both heads, whose parameters all matter: fresh ones often start at 0 or 1.
inline Model RandomModel(const std::string &network_flags, const std::string &feature_flags = "",
                         const std::string &transform_flags = "") {
  std::mt19937 generator(1);
  const auto jitter = [&](std::vector<float> values, float size) {
    for (float &value : values) value += std::uniform_real_distribution(-size, size)(generator);
    return values;
  };
  const FeatureConfig features = WithFlags(FeatureConfig::ForTraining(), feature_flags);
  InputTransform transform{WithFlags(InputTransformOptions(), transform_flags), {}, {}};
  const std::string &cmvn = transform.options.cmvn;
  if (cmvn == "global") transform.mean = jitter(std::vector<float>(features.Dim(), 1), 1);
  if (cmvn != "none" && cmvn != "per-feature")
    transform.deviation = jitter(std::vector<float>(features.Dim(), 2), 1);

  const Tokenizer tokenizer = Tokenizer::FromFile(DataPath("digits/bpe.model"));
  NetworkConfig config;
  config.architecture =
      WithFlags(Architecture(), "--decoder-dim=12 --joiner-dim=10 " + network_flags);
  config.num_bins = features.fbank.Dim();
  config.num_input_channels = transform.NumBlocks(features.NumBlocks());
  config.vocab_size = tokenizer.VocabSize();
  config.has_ctc = true;
  const ParameterSource source = [&, fresh = FreshParameters(1)](const ParameterRequest &request) {
    return jitter(fresh(request), 0.25f);
  };
  return {features, transform, Network(CpuDevice(), config, source), tokenizer, ""};
}

// Exports the model to the folder "onnx".
inline void Export(const Model &model, const Scratch &scratch, const std::string &flags = "") {
  model.Save(scratch.Path("model"));
  ExportOnnx(scratch.Path("model"), scratch.Path("onnx"), WithFlags(OnnxExportOptions(), flags));
}

}  // namespace jebena
