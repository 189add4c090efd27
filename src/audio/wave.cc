#include "audio/wave.h"

#include <algorithm>

#include "audio/channel_mixer.h"
#include "base/error.h"

namespace jebena {

Wave MixChannels(const Wave &wave) { return ChannelMixer().Accept(wave, /*is_last=*/true); }

Wave SelectChannel(const Wave &wave, Index channel) {
  if (channel < 0 || channel >= wave.NumChannels())
    JEBENA_ERROR << "There is no channel " << channel << ": the audio has " << wave.NumChannels()
                 << ", counted from 0.";
  Wave selected{wave.sample_rate, Matrix(1, wave.NumSamples())};
  std::copy_n(wave.samples.Row(channel), wave.NumSamples(), selected.samples.Data());
  return selected;
}

}  // namespace jebena
