#include "audio/channel_choice.h"

#include "base/error.h"
#include "base/option_set.h"
#include "base/strings.h"

namespace jebena {

void ChannelChoice::Register(OptionSet *options) {
  options->Register("channel", &channel,
                    "mix: all channels together; a number, from 0: that one; each: one by one");
}

void ChannelChoice::Check() const {
  if (!IsMix() && !IsEach() && ParseNumber<int>(channel).value_or(-1) < 0)
    JEBENA_ERROR << "--channel must be mix, each or a number from 0, but is " << Quoted(channel)
                 << ".";
}

std::vector<Wave> ChannelChoice::Apply(const Wave &wave) const {
  Check();
  std::vector<Wave> waves;
  if (IsMix()) {
    waves.push_back(MixChannels(wave));
  } else if (IsEach()) {
    for (Index c = 0; c < wave.NumChannels(); ++c) waves.push_back(SelectChannel(wave, c));
  } else {
    waves.push_back(SelectChannel(wave, ParseNumber<int>(channel).value_or(-1)));
  }
  return waves;
}

}  // namespace jebena
