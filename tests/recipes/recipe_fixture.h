#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <string>

#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {

// Runs the scripts of egs/ in a scratch directory, on the built tools except for asr-train,
// asr-decode, asr-transcribe and make-graph. Stand-ins replace those, since only their order
// matters here.
class RecipeTest : public testing::Test {
 protected:
  RecipeTest() {
    WriteProgram("build/bin/asr-train", R"(
      echo run >>"$5/runs"
      [ ! -e interrupt ] || exit 1
      cat "${1#--config=}" "$2/feats.conf" >"$5/final.safetensors")");
    WriteProgram("build/bin/asr-decode", R"(cp "$3/text" "$4")");
    WriteProgram("build/bin/make-graph", R"(mkdir -p "$3" && cp "${1#--lm=}" "$3/LG.fst")");
    WriteProgram("build/bin/asr-transcribe", R"([ -f "$1" ] && [ -f "$2" ] && echo heard)");
  }

  void WriteProgram(const std::string &path, const std::string &script) const {
    scratch_.Write(path, "#!/bin/sh\n" + script + "\n");
    Output("chmod +x " + path);
  }

  // In the command, $egs is the folder of recipes.
  CommandResult Run(const std::string &command) const {
    return RunCommand("export JEBENA_BUILD=$PWD/build; egs='" + SourcePath("egs") + "'; " + command,
                      scratch_.Path());
  }

  std::string Output(const std::string &command) const {
    const CommandResult result = Run(command);
    EXPECT_EQ(result.status, 0) << command << "\n" << result.err;
    return result.out;
  }

  void ExpectOneLineError(const std::string &command, const std::string &message) const {
    const CommandResult result = Run(command);
    EXPECT_EQ(result.status, 1) << command;
    EXPECT_THAT(result.err, testing::HasSubstr(message));
    EXPECT_EQ(std::count(result.err.begin(), result.err.end(), '\n'), 1) << result.err;
  }

  // AN4's layout under "Bob's corpora/an4", with training speakers s10, s11, ..., listed in
  // descending order, and test speaker t1. Each says one utterance.
  void MakeAn4(int num_speakers) const {
    Output("last=" + std::to_string(9 + num_speakers) + R"sh(
      set -e
      mkdir -p "Bob's corpora"/an4/{etc,wav/test/t1}
      cd "Bob's corpora/an4"
      flite -voice kal16 -t go -o wav/test/t1/cen2-t1-b.wav
      echo test/t1/cen2-t1-b >etc/an4_test.fileids
      printf 'GO  NO (cen2-t1-b)\r\n' >etc/an4_test.transcription
      for ((i = last; i >= 10; i--)); do
        mkdir -p wav/train/s$i
        cp wav/test/t1/cen2-t1-b.wav wav/train/s$i/an1-s$i-b.wav
        echo train/s$i/an1-s$i-b >>etc/an4_train.fileids
        echo "<s> GO NO YES </s> (an1-s$i-b)" >>etc/an4_train.transcription
      done)sh");
  }

  // Folders clips/s0, clips/s1, ..., of at most ten speakers. Each says the three stored utterances
  // at a speed of their own.
  void MakeDigitClips(int num_speakers) const {
    Output("set -e; count=" + std::to_string(num_speakers) + " digits='" + DataPath("digits") +
           R"sh('
      for ((s = 0; s < count; s++)); do
        mkdir -p clips/s$s
        while read -r id words; do
          perturb-speed --speed=1.0$s "$digits/$id.wav" clips/s$s/$id.wav
          echo "$words" >clips/s$s/$id.txt
        done <"$digits/text"
      done)sh");
  }

  Scratch scratch_;
};

}  // namespace jebena
