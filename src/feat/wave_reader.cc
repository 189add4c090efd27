#include "feat/wave_reader.h"

#include "audio/audio_file.h"
#include "audio/resample.h"
#include "io/table.h"

namespace jebena {
namespace {

std::optional<std::map<std::string, double>> ReadSpeeds(const std::string &rspecifier) {
  if (rspecifier.empty()) return std::nullopt;
  std::map<std::string, double> speeds;
  for (const auto &[utterance, words] : ReadTable<Tokens>(rspecifier)) {
    try {
      const std::optional<double> speed = ParseNumber<double>(Join(words));
      if (!speed) JEBENA_ERROR << "Expected a speed, but found " << Quoted(Join(words)) << ".";
      CheckSpeed(*speed);
      speeds[utterance] = *speed;
    } catch (const Error &error) {
      JEBENA_ERROR << rspecifier << ": Utterance " << Quoted(utterance) << ": " << error.what();
    }
  }
  return speeds;
}

// As writing a WAV file and reading it would.
void RoundTo16Bits(Wave *wave) {
  // Floats of this size have no fractions, so adding it rounds, in a loop that vectorises.
  constexpr float kWhole = 3 << 22;
  float *samples = wave->samples.Data();
  const Index count = wave->samples.NumElements();
#pragma omp simd
  for (Index i = 0; i < count; ++i) {
    const float scaled = samples[i] * kInt16Scale;
    const float above = scaled < -kInt16Scale ? -kInt16Scale : scaled;
    const float clipped = above > kInt16Scale - 1 ? kInt16Scale - 1 : above;
    samples[i] = (clipped + kWhole - kWhole) / kInt16Scale;
  }
}

}  // namespace

WaveReader::WaveReader(const std::string &rspecifier, const std::string &speeds_rspecifier)
    : speeds_(ReadSpeeds(speeds_rspecifier)), source_(rspecifier, /*archive_is_lines=*/false) {}

const Wave *WaveReader::Next(std::string *utterance) {
  perturbed_ = {};
  if (!source_.Next(utterance, [this] { Decode(); })) return nullptr;
  if (!speeds_ || speeds_->count(*utterance) == 0) return &decoded_;
  perturbed_ = ChangeSpeed(decoded_, speeds_->at(*utterance));
  RoundTo16Bits(&perturbed_);
  return &perturbed_;
}

void WaveReader::Decode() {
  if (speeds_ && source_.IsScript() && source_.RestOfLine() == location_) return;
  location_.clear();
  decoded_ = {};
  decoded_ = source_.IsScript() ? ReadObject<Wave>(source_.RestOfLine())
                                : Codec<Wave>::Read(source_.Archive());
  if (source_.IsScript()) location_ = source_.RestOfLine();
}

}  // namespace jebena
