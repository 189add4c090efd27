#include "feat/fbank_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "audio/resample.h"
#include "base/command_line.h"
#include "base/progress.h"
#include "feat/feature_device.h"
#include "feat/feature_extractor.h"
#include "feat/wave_reader.h"
#include "io/foreign_matrix.h"
#include "io/table.h"
#include "tensor/tensor.h"

namespace jebena {
namespace {

// Each utterance's VTLN warp, by --vtln-map and --utt2spk.
std::map<std::string, float> ReadWarps(const FbankTableOptions &options) {
  if (options.vtln_map.empty()) {
    if (!options.utt2spk.empty()) JEBENA_ERROR << "--utt2spk is of use only with --vtln-map.";
    return {};
  }
  std::map<std::string, float> warps = ReadTable<float>(options.vtln_map);
  if (warps.empty()) JEBENA_ERROR << options.vtln_map << " has no warps.";
  if (options.utt2spk.empty()) return warps;
  std::map<std::string, float> by_utterance;
  for (const auto &[utterance, speaker] : ReadWordTable(options.utt2spk)) {
    if (const auto warp = warps.find(speaker); warp != warps.end())
      by_utterance[utterance] = warp->second;
  }
  return by_utterance;
}

// Why the wave is to be skipped, or "".
std::string ReasonToSkip(const FbankTableOptions &options, const Wave &wave) {
  const FbankOptions &fbank = options.fbank;
  const int rate = fbank.frames.SampleRate();
  if (wave.Seconds() < options.min_duration)
    return fmt::format("it lasts {:g} s, less than --min-duration", wave.Seconds());
  if (fbank.channel >= wave.NumChannels())
    return fmt::format("--channel is {}, but its last channel is {}", fbank.channel,
                       static_cast<int>(wave.NumChannels() - 1));
  if (wave.sample_rate != rate && !fbank.AllowsResamplingFrom(wave.sample_rate))
    return fmt::format(
        "it is sampled at {} Hz, but --sample-frequency is {}. Change that or add {}",
        wave.sample_rate, rate,
        wave.sample_rate > rate ? "--allow-downsample" : "--allow-upsample");
  return "";
}

// The one channel to use, at the options' rate; or nothing, if the wave is just that.
std::optional<Wave> Conformed(const FbankTableOptions &options, const std::string &utterance,
                              const Wave &wave) {
  const int channel = options.fbank.channel, rate = options.fbank.frames.SampleRate();
  std::optional<Wave> mono;
  if (wave.NumChannels() > 1) {
    const bool mixes = channel < 0 && options.mix_channels;
    if (channel < 0 && !mixes)
      JEBENA_WARN
          << "Utterance " << utterance << " has " << wave.NumChannels()
          << " channels; using the first. Choose one with --channel, or add --mix-channels.";
    mono = mixes ? MixChannels(wave) : SelectChannel(wave, std::max(channel, 0));
  }
  if (wave.sample_rate == rate) return mono;
  return ResampleLikeKaldi(mono ? *mono : wave, rate);
}

// Takes waves, and writes their features in the same order.
class FeatureWriter {
 public:
  FeatureWriter(const FbankTableOptions &options, const std::string &wspecifier, Device &device)
      : options_(options.fbank), extractor_({options_}), device_(device) {
    if (options.output_format == "htk") {
      htk_.emplace(wspecifier);
    } else {
      kaldi_.emplace(wspecifier);
    }
  }

  void Add(const std::string &utterance, const Wave &wave, float warp) {
    if (warp != options_.mel.vtln_warp) {
      Flush();
      options_.mel.vtln_warp = warp;
      extractor_ = FeatureExtractor({options_});
    }
    const RandomKey dither = RandomKey().With("dither").With(utterance);
    if (device_.IsHost()) return Write(utterance, extractor_.Compute(wave, dither));
    num_samples_ += wave.NumSamples();
    utterances_.push_back(utterance);
    waves_.push_back(wave);
    dither_.push_back(dither);
    if (num_samples_ >= kFeatureBatchSize) Flush();
  }

  // As for TableWriter.
  void Finish() {
    Flush();
    if (htk_) htk_->Finish();
    if (kaldi_) kaldi_->Finish();
  }
  void Close() {
    if (htk_) htk_->Close();
    if (kaldi_) kaldi_->Close();
  }

 private:
  void Flush() {
    if (waves_.empty()) return;
    std::vector<Matrix> features = extractor_.Compute(waves_, device_, dither_).Unpack();
    for (Index u = 0; u < Size(features); ++u) Write(utterances_[u], std::move(features[u]));
    utterances_.clear();
    waves_.clear();
    dither_.clear();
    num_samples_ = 0;
  }

  void Write(const std::string &utterance, Matrix features) {
    if (features.NumRows() == 0) {
      JEBENA_WARN << "Utterance " << utterance << " is too short for a frame; its matrix is empty.";
      features = {};
    }
    if (kaldi_) kaldi_->Write(utterance, features);
    if (!htk_) return;
    const FrameOptions &frames = options_.frames;
    const auto period =
        std::lround(1e7 * static_cast<double>(frames.Shift()) / frames.SampleRate());
    const int kind = (options_.cepstra ? HtkMatrix::kMfcc : HtkMatrix::kFbank) |
                     (options_.use_energy ? HtkMatrix::kHasEnergy : HtkMatrix::kHasC0);
    htk_->Write(utterance, {std::move(features), static_cast<int>(period), kind});
  }

  FbankOptions options_;
  FeatureExtractor extractor_;
  Device &device_;
  std::optional<TableWriter<Matrix>> kaldi_;
  std::optional<TableWriter<HtkMatrix>> htk_;
  // The batch that waits for a GPU.
  std::vector<std::string> utterances_;
  std::vector<Wave> waves_;
  std::vector<RandomKey> dither_;
  Index num_samples_ = 0;
};

}  // namespace

void FbankTableOptions::Register(OptionSet *options) {
  fbank.Register(options);
  options->Register("mix-channels", &mix_channels,
                    "Without --channel, mix the channels, as the asr- tools do");
  options->Register("min-duration", &min_duration, "Skip utterances shorter than so many seconds");
  options->Register("vtln-map", &vtln_map, "An rspecifier of each utterance's or speaker's warp");
  options->Register("utt2spk", &utt2spk, "An rspecifier of speakers, if they key --vtln-map");
  options->Register("speed-map", &speed_map,
                    "An rspecifier of speeds for some utterances, applied as by perturb-speed");
  options->Register("write-utt2dur", &write_utt2dur, "A wspecifier for durations in seconds");
  options->RegisterChoice("output-format", &output_format, {"kaldi", "htk"},
                          "The format of the features");
  options->Register("max-feature-vectors", &max_feature_vectors, "Has no effect");
}

void ComputeFbankTable(const FbankTableOptions &options, const std::string &wav_rspecifier,
                       const std::string &feats_wspecifier, Device &device) {
  options.fbank.Check();
  WarnOfEmptyFilters(options.fbank.mel, options.fbank.frames);
  const std::map<std::string, float> warps = ReadWarps(options);
  WaveReader waves(wav_rspecifier, options.speed_map);
  FeatureWriter feats(options, feats_wspecifier, device);
  std::optional<TableWriter<float>> durations;
  if (!options.write_utt2dur.empty()) durations.emplace(options.write_utt2dur);

  Index num_read = 0, num_written = 0;
  Progress progress("Utterances");
  for (std::string utterance; const Wave *wave = waves.Next(&utterance);) {
    ++num_read;
    progress.Advance();
    const auto warp = warps.find(utterance);
    const bool lacks_warp = !options.vtln_map.empty() && warp == warps.end();
    const std::string reason_to_skip =
        lacks_warp ? "--vtln-map has no warp for it" : ReasonToSkip(options, *wave);
    if (!reason_to_skip.empty()) {
      JEBENA_WARN << "Skipping utterance " << utterance << ": " << reason_to_skip << ".";
      continue;
    }
    if (durations) durations->Write(utterance, static_cast<float>(wave->Seconds()));
    const std::optional<Wave> conformed = Conformed(options, utterance, *wave);
    feats.Add(utterance, conformed ? *conformed : *wave,
              warp != warps.end() ? warp->second : options.fbank.mel.vtln_warp);
    ++num_written;
  }
  if (num_written == 0) JEBENA_ERROR << wav_rspecifier << " has no utterance that can be used.";
  feats.Finish();
  if (durations) durations->Close();
  feats.Close();
  JEBENA_LOG << "Computed the features of " << num_written << " of "
             << num_read + waves.NumSkipped() << " utterances.";
}

void RunFbankTool(const FbankOptions &defaults, CommandLine &command_line) {
  FbankTableOptions options;
  options.fbank = defaults;
  FeatureDeviceOptions device;
  options.Register(&command_line);
  device.Register(&command_line);
  const auto [wav_rspecifier, feats_wspecifier] = command_line.Parse<2>();
  ComputeFbankTable(options, wav_rspecifier, feats_wspecifier, device.Open());
}

}  // namespace jebena
