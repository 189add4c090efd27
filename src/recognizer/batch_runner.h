#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/device_options.h"
#include "recognizer/cutter.h"
#include "recognizer/inputs.h"
#include "recognizer/word_times.h"

namespace jebena {

struct BatchOptions {
  double batch_seconds = 240;
  std::string feature_config;  // A file, for a model that lacks its feature settings.
  DeviceOptions device;

  void Register(OptionSet *options);
};

// What was heard in one piece of a signal.
struct Recognition {
  Origin origin;
  Piece piece;
  bool is_silent;
  std::vector<Transcript> transcripts{};  // Best first; perhaps none.
};

// Cuts inputs into pieces, takes those through a model's encoder in batches, and hands each batch
// to a search. Threads may share one.
class BatchRunner {
 public:
  BatchRunner(const std::string &model_path, const BatchOptions &options);

  const Model &GetModel() const { return model_; }
  const std::string &ModelPath() const { return model_path_; }
  const PauseFinder &GetPauseFinder() const { return find_pauses_; }
  // Throws if the model has none.
  const FeatureConfig &FeatureSettings() const;
  // The directory must outlive the result.
  Inputs InputsOf(const DataDir &dir) const;
  Timeline TimelineOf(const Piece &piece) const;
  // Whether it is digital silence, or too short for a frame of the encoder.
  bool IsSilent(const Piece &piece) const;
  // Normalises the features as an utterance of their own.
  Matrix NetworkInput(Matrix features, const std::vector<float> &speaker_mean) const;

  // Gives the transcripts of each item. A silent one has no frames.
  using BatchSearch =
      std::function<Rankings(const Tensor &encoded, const std::vector<Recognition> &items)>;

  // Both are called on the caller's thread, in the order of the inputs, as each batch is done. An
  // input fails at most once, with a message that names it. The rest go on unless the call throws.
  struct Receiver {
    std::function<void(const Recognition &)> recognized;
    std::function<void(Index input, const std::string &message)> failed;
  };

  void Run(const Inputs &inputs, const Cutter::Options &cuts, const BatchSearch &search,
           const Receiver &receiver) const;

 private:
  std::string model_path_;
  BatchOptions options_;
  Model model_;
  PauseFinder find_pauses_;
};

}  // namespace jebena
