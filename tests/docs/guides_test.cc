#include <gmock/gmock.h>

#include "base/files.h"
#include "docs/markdown.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

// A built checkout, and the files that the guides take the reader to have. Each speaker says the
// three stored utterances at a speed of their own, since copies would not be held out.
constexpr char kSetUp[] = R"sh(
  mkdir -p build/bin interviews
  ln -s "$source"/egs .
  ln -s "$tools"/* build/bin
  rm build/bin/{asr-download,asr-train}
  digits=$source/tests/data/digits
  for speaker in 0 1 2 3 4 5 6 7; do
    folder=my-recordings/speaker$speaker
    mkdir -p $folder
    while read -r id words; do
      perturb-speed --speed=1.0$speaker "$digits/$id.wav" $folder/$id.wav
      echo "$words" >$folder/$id.txt
    done <"$digits/text"
  done
  cp "$digits/a.wav" talk.wav
  cp "$digits"/{b,c}.wav interviews)sh";

// The real tool checks the options and the name. A tiny Parakeet then stands for the download.
constexpr char kDownload[] = R"sh(
  "$tools/asr-download" --list "$@" | grep "^${*: -2:1} " >/dev/null
  "$tools/asr-import-nemo" "${@:1:$#-2}" "$source/tests/data/parakeet/tdt" "${@: -1}")sh";

constexpr char kTrain[] = R"sh(exec "$tools/asr-train" --max-steps=2 "$@")sh";

// A page must put the tools on the PATH itself, and `make` only checks its targets.
constexpr char kReadersShell[] = R"sh(
  PATH=${PATH#*:}
  unset MAKEFLAGS
  export JEBENA_BUILD=$PWD/build
  make() { command make --dry-run --directory="$source" "$@" >/dev/null; }
  trap 'echo "Failed: $BASH_COMMAND" >&2' ERR
)sh";

// The server takes a free port in place of the page's, and curl's connections are led there.
constexpr char kOnFreePort[] = R"sh(
  asr-serve() {
    grep -oP -- '--port=\K[0-9]+' <<<"$*" >asked-port
    exec "$tools/asr-serve" "${@/#--port=*/--port=0}" 2>serve.log
  }
  curl() {
    until port=$(grep -soP 'Listening on .*:\K[0-9]+' serve.log); do
      kill -0 $! || { cat serve.log >&2 && return 1; }
      sleep 0.1
    done
    [[ $* == *"http://localhost:$(<asked-port)/"* ]]
    command curl --noproxy '*' --connect-to "::127.0.0.1:$port" "$@"
  }
  trap 'kill $(jobs -p) 2>/dev/null || true' EXIT
)sh";

// Runs the blocks of a page that are marked `bash`, in order and in one shell. Examples that cannot
// run here, and what commands print, are marked `text`.
class Guide : public testing::Test {
 protected:
  void SetUp() override {
    Run(kSetUp);
    scratch_.Write("build/bin/asr-download", "#!/usr/bin/env bash\n" + preamble_ + kDownload);
    scratch_.Write("build/bin/asr-train", "#!/usr/bin/env bash\n" + preamble_ + kTrain);
    Run("chmod +x build/bin/{asr-download,asr-train}");
  }

  // Returns what the commands print.
  std::string Follow(const std::string &page, const std::string &first = "") const {
    return Run(kReadersShell + first + Markdown(ReadFile(SourcePath(page))).commands);
  }

  std::string Run(const std::string &commands) const {
    const CommandResult result = RunCommand(preamble_ + commands, scratch_.Path());
    EXPECT_EQ(result.status, 0) << result.err;
    return result.out;
  }

  const std::string preamble_ =
      "set -eo pipefail; source='" + SourcePath(".") + "' tools='" + ToolPath(".") + "'\n";
  Scratch scratch_;
};

TEST_F(Guide, TheReadmeTranscribesAndTrains) {
  EXPECT_THAT(Follow("README.md"), ContainsRegex("%WER .*asr-transcribe .*final.safetensors"));
  EXPECT_THAT(Run("asr-info parakeet.safetensors"), HasSubstr("weights: int8"));
}

TEST_F(Guide, TranscribeEndsWithSubtitles) {
  EXPECT_THAT(Follow("docs/transcribe.md"), HasSubstr(R"({"file":"talk.wav")"));
  EXPECT_THAT(scratch_.Read("talk.srt"), ContainsRegex("^1\n00:00:0[0-9,]+ --> "));
  EXPECT_EQ(Run("ls subtitles"), "b.vtt\nc.vtt\n");
}

// The stand-in for Parakeet has random weights, so it hears none of the commands.
TEST_F(Guide, CommandsMakesAGraphOfEachKind) {
  EXPECT_THAT(Follow("docs/commands.md"),
              ContainsRegex(R"("file":"talk.wav".*"file":"-".*False alarms.*To listen live)"));
  EXPECT_EQ(Run("grep -l jebena-graph-3 */LG.fst"),
            "commands/LG.fst\nhome/LG.fst\nnumerals/LG.fst\n");
}

TEST_F(Guide, ServeAnswersAsAsrTranscribeDoesAndStops) {
  const std::string output = Follow("docs/serve.md", kOnFreePort);
  const std::string words(Trim(Run("asr-transcribe parakeet.safetensors talk.wav")));
  EXPECT_THAT(output, HasSubstr("{\"status\":\"ok\"}\n{\"text\":\"" + words + "\""));
  EXPECT_THAT(scratch_.Read("talk.srt"), ContainsRegex("^1\n00:00:0[0-9,]+ --> "));
  EXPECT_THAT(scratch_.Read("serve.log"), HasSubstr("Stopping."));
}

TEST_F(Guide, AligningEndsWithSubtitlesAndUtterances) {
  // The tiny Parakeet knows no words.
  Run(R"sh(
    digits=$source/tests/data/digits
    cp "$digits/model-v1.safetensors" parakeet.safetensors
    cp talk.wav chapter.wav
    echo 'Nine, seven seven!' >chapter.txt
    cp -r interviews lectures)sh");
  EXPECT_THAT(Follow("docs/aligning.md", "PATH=$tools:$PATH\n"), HasSubstr("as 2 utterances"));
  EXPECT_THAT(scratch_.Read("chapter.srt"), HasSubstr("\nNine, seven seven!\n"));
}

TEST_F(Guide, OnnxExportsForUtterancesAndForStreams) {
  Run(R"sh(
    install -D "$source/tests/data/digits/pauses-v1.safetensors" exp/final.safetensors
    install -D "$source/tests/data/digits/causal-v1.safetensors" exp/causal/final.safetensors)sh");
  Follow("docs/onnx.md", "PATH=$tools:$PATH\n");
  for (const std::string dir : {"onnx", "onnx-live"})
    EXPECT_EQ(Run("ls " + dir), "decoder.onnx\nencoder.onnx\njoiner.onnx\ntokens.txt\n");
}

TEST_F(Guide, OwnDataEndsWithAModelOfTheChosenKind) {
  EXPECT_THAT(Follow("docs/own-data.md"), HasSubstr("test: %WER "));
  EXPECT_THAT(Run("asr-info my-model/exp/auto/final.safetensors"), HasSubstr("conformer"));
}

TEST_F(Guide, VideosEndWithASmallModelAndAFineTunedOne) {
  if (RunCommand("command -v ffmpeg").status != 0) GTEST_SKIP() << "ffmpeg is not installed.";
  // The teacher must know the words. The subtitles' times are wrong, and one video has none.
  Run(R"sh(
    sed -i '$s|.*|cp "$source/tests/data/digits/pauses-v1.safetensors" "${@: -1}"|' build/bin/asr-download
    mkdir videos
    for n in 0 1 2 3 4 5; do
      ffmpeg -v error $(printf -- '-i %s ' my-recordings/speaker$n/*.wav) -f lavfi -i color=s=16x16:r=1:d=1 \
        -filter_complex concat=n=3:v=0:a=1 -c:v mpeg4 videos/$n.mp4 </dev/null
      printf '1\n00:00:00,100 --> 00:00:01,000\nNine seven seven. Five four eight.\nFour eight six four!\n' >videos/$n.srt
    done
    rm videos/5.srt)sh");
  EXPECT_THAT(Follow("docs/videos.md"), ContainsRegex("test: %WER .* before, .* after"));
  EXPECT_THAT(Run("cat small-model/data/test/text"), HasSubstr("eight six four"));
  EXPECT_THAT(Run("cat small-model/data/train/utt2labeller"), testing::StartsWith("5-"));
}

TEST_F(Guide, StepByStepEndsWithAScoredModel) {
  // The test set is one speaker, who says ten words.
  EXPECT_THAT(Follow("docs/step-by-step.md"), ContainsRegex("%WER [0-9.]+ \\[ [0-9]+ / 10,"));
  EXPECT_THAT(scratch_.Read("exp/report.html"), HasSubstr("seven"));
}

}  // namespace
}  // namespace jebena
