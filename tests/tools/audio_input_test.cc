#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "audio/resample.h"
#include "base/strings.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/run_tool.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

class AudioInput : public SpeechToolTest {
 protected:
  // In stereo, with the second channel upside down from that sample on.
  static Wave Miswired(const Wave &mono, Index from) {
    Wave stereo{mono.sample_rate, Matrix(2, mono.NumSamples())};
    for (Index t = 0; t < mono.NumSamples(); ++t) {
      stereo.samples(0, t) = mono.samples(0, t);
      stereo.samples(1, t) = t < from ? mono.samples(0, t) : -mono.samples(0, t);
    }
    return stereo;
  }

  Index NumLogLinesWith(const std::string &text) const {
    const std::vector<std::string> lines = Split(log_, '\n');
    return std::count_if(lines.begin(), lines.end(), [&](const std::string &line) {
      return line.find(text) != std::string::npos;
    });
  }

  Wave speech_ = ReadWave(DataPath("digits/a.wav"));
};

TEST_F(AudioInput, ChannelsThatCancelAreHeardByEveryTool) {
  const JoinedDigits spoken(2, 2);
  scratch_.Write("part.wav", WavBytes(Miswired(spoken.wave, spoken.wave.NumSamples() / 2)));
  const std::string line = spoken.Text() + "\n";
  EXPECT_EQ(Succeeds("asr-transcribe --piece-seconds=3 digits/pauses-v1.safetensors part.wav"),
            line);
  EXPECT_EQ(Succeeds("tail -c +45 part.wav | asr-transcribe --streaming --raw-sample-rate=22050 "
                     "--raw-channels=2 digits/causal-v1.safetensors -"),
            line);
  scratch_.Write("all.wav", WavBytes(Miswired(speech_, 0)));
  EXPECT_EQ(Succeeds("echo a all.wav > data/wav.scp; asr-decode model data -"),
            "a nine seven seven\n");
  const std::string features =
      " | compute-fbank-feats --mix-channels --sample-frequency=22050 scp:- ark,t:-";
  EXPECT_TRUE(Succeeds("echo a all.wav" + features) == Succeeds("echo a digits/a.wav" + features));
}

TEST_F(AudioInput, NarrowBandAudioGetsOneWarning) {
  scratch_.Write("phone.sln", WavBytes(Resample(speech_, 8000)).substr(44));
  Succeeds("mkdir calls; cp data/text calls; printf '%s phone.sln\\n' a b c > calls/wav.scp");
  for (const char *command :
       {"asr-transcribe model phone.sln phone.sln", "asr-decode model calls -",
        "asr-align model calls -",
        "asr-transcribe --streaming --raw-sample-rate=8000 digits/causal-v1.* - < phone.sln"}) {
    Succeeds(command);
    EXPECT_EQ(NumLogLinesWith("narrow-band, at 8000 Hz"), 1) << command;
  }
  Succeeds("asr-decode model data -");
  EXPECT_EQ(NumLogLinesWith("narrow-band"), 0);
  Succeeds(
      "printf -- '--sample-frequency=8000\\n' > calls/feats.conf\n"
      "asr-train --size=tiny --max-steps=1 --num-threads=1 calls calls digits exp\n");
  Succeeds("asr-transcribe exp/final.safetensors phone.sln");
  EXPECT_EQ(NumLogLinesWith("narrow-band"), 0);
}

TEST_F(AudioInput, TheTemporaryFolderIsBlamedForItsOwnFaults) {
  Succeeds("echo 'r cat digits/a.wav |' > piped.scp; echo 'u r 0 1' > segments");
  const std::string extract = "extract-segments scp:piped.scp segments ark:/dev/null";
  Fails("TMPDIR=gone " + extract, "folder gone: No such file.*TMPDIR");
  Fails("ulimit -f 8; " + extract, "too large.*TMPDIR");
  if (RunCommand("command -v ffmpeg").status != 0) GTEST_SKIP() << "ffmpeg is not installed.";
  const std::string transcribe = "asr-transcribe model '" + DataPath("audio/speech.m4a") + "'";
  Fails("TMPDIR=gone " + transcribe, "speech.m4a: Cannot keep audio .*gone: No such file.*TMPDIR");
  Fails("ulimit -f 8; " + transcribe, "speech.m4a: Cannot keep audio .*too large.*TMPDIR");
}

TEST_F(AudioInput, NoOutputReplacesARecordingThatIsRead) {
  Succeeds("cp digits/a.wav a.wav");
  Fails("perturb-speed --speed=0.9 a.wav a.wav", "a.wav");
  Succeeds("cmp a.wav digits/a.wav");
}

TEST_F(AudioInput, TerminationAndHangUpEndAStreamAsCtrlCDoes) {
  // The write returns only once the tool reads, since the audio is more than a pipe holds.
  const JoinedDigits spoken(3, 2);
  scratch_.Write("raw", WavBytes(spoken.wave).substr(44));
  const std::string start =
      "rm -f live; mkfifo live\nasr-transcribe --streaming --endpoint-seconds=60 "
      "--raw-sample-rate=22050 digits/causal-v1.safetensors live &\nexec 3> live; cat raw >&3\n";
  for (const std::string signal : {"TERM", "HUP"})
    EXPECT_EQ(Succeeds(start + "kill -" + signal + " $!; wait $!"), spoken.Text() + "\n");
  EXPECT_EQ(Succeeds("trap '' HUP; " + start + "kill -HUP $!; cat raw >&3; exec 3>&-; wait $!"),
            spoken.Text() + " " + spoken.Text() + "\n");
}

}  // namespace
}  // namespace jebena
