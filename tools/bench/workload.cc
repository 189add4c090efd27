#include "workload.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <iostream>

#include "base/option_range.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "device/slab.h"

namespace jebena {

void Workload::Parse(CommandLine &command_line) {
  command_line.RegisterChoice("encoder", &encoder,
                              std::vector<std::string>{"zipformer", "conformer"},
                              "The kind of encoder");
  command_line.Register("objective", &objective,
                        "As for asr-train; MMI has a bigram of random text");
  command_line.RegisterChoice("size", &size,
                              std::vector<std::string>{"tiny", "small", "medium", "large"},
                              "Of the encoder");
  command_line.Register("num-utterances", &num_utterances, "In the batch");
  command_line.Register("num-frames", &num_frames, "Of each utterance, at 100 a second");
  command_line.Register(
      "ragged", &ragged,
      "Spread the lengths evenly from half to 1.5 times --num-frames and --num-tokens");
  command_line.Register("num-tokens", &num_tokens, "Of each utterance");
  command_line.Register("vocab-size", &vocab_size, "Tokens, blank included");
  command_line.Register("num-channels", &num_channels, "1, plus the order of the deltas");
  command_line.Register("num-steps", &num_steps, "Steps to time, after one to warm up");
  device.Register(&command_line);
  device.RegisterPrecision(&command_line);
  command_line.Parse<0>();
  CheckOptionRange("num-steps", num_steps, 1, 1e6);
  CheckOptionRange("vocab-size", vocab_size, 2, 1e6);
}

NetworkConfig Workload::Config() const {
  ObjectiveOptions objectives;
  objectives.objective = objective;
  objectives.Check();
  NetworkConfig config;
  config.architecture = Architecture::OfSize(size);
  config.architecture.encoder = encoder;
  config.has_transducer = objectives.Has("pruned-transducer");
  config.has_ctc = objectives.NeedsCtcHead();
  config.vocab_size = vocab_size;
  config.num_input_channels = num_channels;
  return config;
}

Batch Workload::RandomBatch(Index feature_dim) const {
  Batch batch;
  for (Index u = 0; u < num_utterances; ++u) {
    const RandomKey key = RandomKey(1).With(u);
    const double scale = ragged ? 0.5 + (u + 0.5) / num_utterances : 1;
    Matrix &features = batch.features.emplace_back(std::lround(scale * num_frames), feature_dim);
    for (Index i = 0; i < features.NumElements(); ++i) features.Data()[i] = key.Normal(i);
    std::vector<Index> &transcript = batch.transcripts.emplace_back();
    for (Index i = 0; i < std::lround(scale * num_tokens); ++i)
      transcript.push_back(1 + key.Below(vocab_size - 1, i));
    batch.ids.push_back(std::to_string(u));
    batch.seconds += static_cast<double>(features.NumRows()) / 100;
  }
  return batch;
}

Timing Time(Device &device, int num_runs, const std::function<void(int)> &run) {
  const auto time_run = [&](int index) {
    const auto start = std::chrono::steady_clock::now();
    run(index);
    device.Wait();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time_run(0);
  std::vector<double> seconds(num_runs);
  if (!device.IsGpu()) StartProfile();
  for (int i = 0; i < num_runs; ++i) seconds[i] = time_run(i + 1);
  if (device.IsGpu()) {
    device.SetSynchronous(true);
    StartProfile();
    for (int i = 0; i < num_runs; ++i) run(i + 1);
    device.SetSynchronous(false);
  }
  std::sort(seconds.begin(), seconds.end());
  return {seconds[num_runs / 2], seconds.front(), seconds.back(), StopProfile()};
}

void PrintTiming(const Timing &timing, const Workload &work, const Network &network) {
  Device &device = network.GetDevice();
  const double audio_seconds = static_cast<double>(work.num_utterances * work.num_frames) / 100;
  std::cout << work.encoder << " " << work.size << ", " << work.objective << ", "
            << network.NumParameters() << " parameters; " << work.num_utterances
            << " utterances of " << work.num_frames << " frames and " << work.num_tokens
            << " tokens; V = " << work.vocab_size << "; " << device.Name() << ", " << NumThreads()
            << " threads\n\n"
            << FormatProfile(timing.costs, work.num_steps) << "\n"
            << fmt::format("time:        {:.4f} s (median of {}; {:.4f} to {:.4f})\n",
                           timing.seconds, work.num_steps, timing.fastest, timing.slowest)
            << fmt::format("throughput:  {:.1f} audio-seconds per second\n",
                           audio_seconds / timing.seconds)
            << "peak memory: " << (device.Memory().Peak() >> 20) << " MiB of tensors\n";
}

}  // namespace jebena
