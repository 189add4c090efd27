// What the tools do when the machine around them changes or runs short.
#include <gmock/gmock.h>

#include "support/speech_tools.h"

namespace jebena {
namespace {

using testing::HasSubstr;
using MachineFaults = SpeechToolTest;

TEST_F(MachineFaults, AModelThatIsWrittenOverGivesAnErrorAndNoWords) {
  // The tool has loaded its model when it opens the FIFO.
  for (const std::string change : {"cat digits/pauses-v1.safetensors >m", ": >m"}) {
    Fails("rm -f fifo; mkfifo fifo; cat model >m; { exec 3>fifo; " + change +
              "; cat digits/a.wav >&3; } & asr-transcribe m fifo",
          "m was changed");
  }
  EXPECT_EQ(Succeeds(R"(cat model >m; : >other; { exec 3>fifo; mv other m; cat digits/a.wav >&3; } &
    asr-transcribe m fifo)"),
            "nine seven seven\n");
}

TEST_F(MachineFaults, ALiveTranscriptIsOnDiskAsItGrowsAndOutlivesTheNextSession) {
  const std::string session = R"(rm -f fifo; mkfifo fifo
    asr-transcribe --streaming --raw-sample-rate=22050 --output-dir=out \
      digits/causal-v1.safetensors - <fifo &
    exec 3>fifo
    { tail -c +45 digits/$clip.wav; head -c 176000 /dev/zero; } >&3
    for _ in {1..600}; do grep -qs $word out/stdin.txt && break; sleep 0.05; done
    kill -KILL $!; wait $! || true
  )";
  Succeeds("clip=a word=nine; " + session + "clip=b word=five; " + session);
  EXPECT_EQ(scratch_.Read("out/stdin-1.txt"), "nine seven seven");
  EXPECT_EQ(scratch_.Read("out/stdin.txt"), "five four eight");
}

TEST_F(MachineFaults, ClosedStandardDescriptorsDoNoHarm) {
  for (const std::string closed : {"<&-", ">&-", "2>&-", "<&- >&- 2>&-"}) {
    Succeeds("rm -f hyp; asr-decode --print-args model data hyp " + closed + "; cmp hyp data/text");
    Succeeds("asr-align model data ctm " + closed + "; test $(wc -l <ctm) = 10");
  }
  Fails("asr-transcribe model digits/a.wav >&-", "Cannot write standard output");
  Fails("normalize-text - plain <&-", "Cannot read standard input");
}

TEST_F(MachineFaults, RunningOutOfMemoryNamesTheInputAndARemedy) {
  Fails(
      "ulimit -v 300000; seq 99999999 2>&- | ngram-train --ids=false /dev/stdin lm; exit "
      "${PIPESTATUS[1]}",
      "Out of memory while reading /dev/stdin. Lower --order");
}

TEST_F(MachineFaults, NothingIsSaidOfAGpuThatIsNotThere) {
  Succeeds("asr-transcribe model digits/a.wav");
  EXPECT_THAT(log_, testing::Not(HasSubstr("driver")));
}

}  // namespace
}  // namespace jebena
