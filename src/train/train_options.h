#pragma once

#include <string>

#include "data/augment/augment.h"
#include "data/augment/volume.h"
#include "data/augment/waveform_augmentation.h"
#include "data/dir/data_dir.h"
#include "device/device_options.h"
#include "feat/input_transform.h"
#include "model/network_config.h"
#include "optim/learning_rate.h"
#include "optim/optimizer_options.h"
#include "train/feed/durations.h"
#include "train/objective.h"
#include "train/teacher/teacher_options.h"

namespace jebena {

// The values here are icefall's. presets.h adapts them to a corpus.
struct TrainOptions {
  static constexpr char kEarlierDefaults[] = "the defaults";  // A name in DefiningText.

  // What defines a run: a checkpoint resumes only under the same values.
  std::string size = "auto";
  Architecture architecture;
  ObjectiveOptions objective;
  DataDirOptions data;
  DurationSource durations = DurationSource::kAuto;
  InputTransformOptions input;
  double batch_seconds = 150, max_utterance_seconds = 120;
  Index seed = 0;
  float blank_bias = 0;
  std::string dropout = "0:0.3,20000:0.1";
  double batch_count_start = 0, batch_count_per_step = 0;
  LearningRateOptions learning_rate;
  OptimizerOptions optimizer;
  double average_from = 0.75;
  Index average_steps = 200;
  std::vector<float> speeds{0.9f, 1, 1.1f};
  AugmentOptions augment;
  VolumeOptions volume;
  WaveformAugmentationOptions waveform;
  Index augment_from_step = 0;
  std::string freeze;
  Index lora_rank = 0, train_layers = -1;
  bool freeze_batch_norm = false;
  TeacherOptions teacher;
  std::string init_hash = "none";     // Of the file of --init. It is no option.
  bool has_earlier_defaults = false;  // Nor is this: see EarlierRun.

  // What may change between a run and its resumption.
  Index num_epochs = 30, max_steps = 0;
  Index checkpoint_steps = 2000, dev_steps = 0, log_steps = 50;
  Index long_run_dev_steps = 2000;  // The most that --dev-steps=0 comes to. It is no option.
  std::string feature_config, replay;
  std::string init, lexicon, den_graph;  // The files may move, but their contents may not change.
  bool recompute_layers = false;
  bool keep_frozen_output = false;  // If so, batches hold that output in place of features.
  DeviceOptions device;

  void Register(OptionSet *options);
  // A "name=value" line for each option that defines the run, and for the initial model.
  std::string DefiningText() const;
  void Check() const;

 private:
  void CheckFineTuning() const;
  void RegisterDefining(OptionSet *options);
};

// Decides how one utterance is augmented in one step.
RandomKey AugmentationKey(const TrainOptions &options, Index step, const std::string &id);

// The mode of training step `step`, which counts from 1, on the utterances with these ids.
Context TrainingContext(const TrainOptions &options, Index step,
                        const std::vector<std::string> &ids, Device &device);

}  // namespace jebena
