#pragma once

#include <functional>
#include <string>
#include <vector>

#include "audio/audio_file.h"
#include "audio/channel_choice.h"
#include "audio/raw_format.h"
#include "data/dir/data_dir.h"
#include "feat/frame_stream.h"
#include "model/model.h"

namespace jebena {

// The next features of each signal of a recording, before the model's transform.
struct FeatureBlock {
  std::vector<Matrix> signals;
  bool is_last;
};

// The same before the filterbank.
struct AudioBlock {
  std::vector<FrameSpan> signals;
  bool is_last;
};

// Gives, for an input, a function that reads on at each call.
struct InputOpener : std::function<std::function<FeatureBlock()>(Index)> {
  using function::function;

  // If set, another way to the same inputs, which leaves their features to a GPU.
  std::function<std::function<AudioBlock()>(Index)> audio;
};

// Recordings to decode. Threads may read different ones. An Error names its recording.
struct Inputs {
  Index count;
  std::function<std::string(Index)> name;
  InputOpener open;
  // Empty if each piece is its own speaker.
  std::function<std::vector<float>(Index)> speaker_mean;
  bool is_live = false;  // Whether reading ahead might wait for a speaker.
  // May be empty. Once it is true, what still waits in the engine fails. It must be quick.
  std::function<bool()> is_abandoned{};
};

struct AudioOptions {
  ChannelChoice channel;
  RawOptions raw;
  bool ends_at_interrupt = false;  // As for OpenAudioStream. Only a tool may claim the signals.

  void Register(OptionSet *options);
};

// The arguments must outlive the result.

// "-" is standard input.
Inputs InputsOfFiles(const std::vector<std::string> &paths, const AudioOptions &options,
                     const FeatureConfig &config);
// One recording, whose channels are mixed.
Inputs InputsOfBlocks(const WaveBlocks &read, const std::string &name, const FeatureConfig &config);
Inputs InputsOfSamples(const float *samples, Index count, int sample_rate,
                       const FeatureConfig &config);
// Each utterance is read whole. Throws unless the directory's features suit the model.
Inputs InputsOfDir(const DataDir &dir, const Model &model, const std::string &model_path);

// Warns, once in a process, if audio at this rate lacks much of the band that the features cover.
void WarnIfNarrowBand(const std::string &name, int sample_rate, const FeatureConfig &config);
// From now on it warns of every input, as a server must, whose warnings go to each one's sender.
void WarnOfEachNarrowBandInput();

// These throw an Error for what a caller of the public interface got wrong.
void CheckSampleRate(int sample_rate);
void CheckSamples(const float *samples, Index count);

}  // namespace jebena
