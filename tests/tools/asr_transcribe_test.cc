#include <fmt/format.h>
#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "support/recordings.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

class AsrTranscribe : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    scratch_.Write("long.wav", WavBytes(spoken_.wave));
    Succeeds(
        "ln -s digits/causal-v1.safetensors causal; ln -sf digits/pauses-v1.safetensors model");
  }

  // Runs a command whose input stays open until its output matches the pattern.
  std::string OutputBeforeTheEnd(const std::string &command, const std::string &pattern) {
    return Succeeds(
        "{ head -c 40 long.wav; printf '\\0\\0\\0\\200'; tail -c +45 long.wav\n"
        "for i in {1..600}; do grep -q '" +
        pattern +
        "' out && break; sleep 0.1; done\n"
        "cp out early; } | " +
        command + " > out; cat early");
  }

  // In KiB, on that many copies of long.wav from a pipe or a file.
  double PeakMemory(const std::string &options, int num_copies, bool is_piped) {
    const std::string audio = fmt::format(
        "{{ head -c 40 long.wav; printf '\\0\\0\\0\\0'; for i in {{1..{}}}; do tail -c +45 "
        "long.wav; "
        "done; }}",
        num_copies);
    Succeeds(audio + (is_piped ? " | " : " > copies.wav; ") +
             "env time -f %M -o peak asr-transcribe " + "--num-threads=1 " + options +
             (is_piped ? " -" : " copies.wav") + " > /dev/null");
    return ParseNumber<double>(Trim(scratch_.Read("peak"))).value();
  }

  JoinedDigits spoken_{6, 2};
};

TEST_F(AsrTranscribe, ALongRecordingIsOneLineFromAFileAPipeOrADirectory) {
  const std::string line = spoken_.Text() + "\n";
  EXPECT_EQ(Succeeds("asr-transcribe --piece-seconds=3 model long.wav"), line);
  EXPECT_EQ(Succeeds("cat long.wav | asr-transcribe --piece-seconds=3 --batch-seconds=1 model -"),
            line);
  EXPECT_EQ(Succeeds("tail -c +45 long.wav | asr-transcribe --raw-sample-rate=22050 "
                     "--piece-seconds=3 model -"),
            line);
  EXPECT_EQ(Succeeds("echo x long.wav > data/wav.scp; asr-decode --piece-seconds=3 model data -"),
            "x " + line);
  EXPECT_EQ(Succeeds("asr-decode --streaming causal data -"), "x " + line);
  EXPECT_EQ(Succeeds("asr-transcribe --streaming causal long.wav gone.wav - < long.wav || echo $?"),
            "long.wav\t" + line + "-\t" + line + "1\n");
}

TEST_F(AsrTranscribe, ResultsAreWrittenBeforeTheInputEnds) {
  EXPECT_THAT(
      OutputBeforeTheEnd("asr-transcribe --piece-seconds=3 --batch-seconds=1 model -", "five"),
      testing::StartsWith("nine seven seven five"));
  EXPECT_THAT(
      OutputBeforeTheEnd("asr-transcribe --streaming --format=json --partial-results causal -",
                         R"("text":"five)"),
      testing::AllOf(testing::ContainsRegex(R"("partial":true[^[]*"text":"nine")"),
                     testing::ContainsRegex(R"("-","start"[^[]*"text":"nine seven seven")")));
}

TEST_F(AsrTranscribe, CtrlCEndsAStreamsInputAndLosesNoWord) {
  // The writer stays open. Its write returns only once the tool reads, and leaves audio in the
  // pipe. Without job control, a job in the background would ignore SIGINT.
  ASSERT_GT(spoken_.wave.NumSamples(), 1 << 16);
  for (const std::string input : {"live", "- < live"}) {
    EXPECT_EQ(
        Succeeds(
            "rm -f live; mkfifo live; set -m\n"
            "asr-transcribe --streaming --endpoint-seconds=60 --raw-sample-rate=22050 causal " +
            input + " &\nexec 3> live; tail -c +45 long.wav >&3; kill -INT $!; wait $!"),
        spoken_.Text() + "\n");
  }
}

TEST_F(AsrTranscribe, MemoryDoesNotGrowWithTheRecording) {
  const std::string pieces = "--piece-seconds=3 --batch-seconds=10 model";
  for (const bool is_piped : {false, true})
    EXPECT_LT(PeakMemory(pieces, 30, is_piped), 1.15 * PeakMemory(pieces, 3, is_piped));
  scratch_.Write("long.wav", WavBytes(JoinedDigits(12, 0).wave));
  const std::string stream = "--streaming --method=beam causal";
  EXPECT_LT(PeakMemory(stream, 20, true), 1.1 * PeakMemory(stream, 2, true));
}

TEST_F(AsrTranscribe, AResultIsNeverHiddenTooLongOrAnothersChannel) {
  const std::string deep = std::string(150, 'x') + "/" + std::string(150, 'y');
  Succeeds("mkdir -p in/.old in/new in/" + deep + "; for to in .old new " + deep +
           "; do cp digits/a.wav in/$to; done");
  Succeeds("cd in; asr-transcribe --output-dir=../out ../model ./.old/a.wav ./new ./" + deep);
  EXPECT_EQ(Succeeds("cat out/*"), "nine seven seven\nnine seven seven\nnine seven seven\n");
  Succeeds("cp digits/b.wav a.0.wav");
  Wave stereo = ReadWave(scratch_.Path("digits/a.wav"));
  const std::vector<float> side = stereo.samples.Values();
  stereo.samples = Matrix(2, Size(side));
  std::copy(side.begin(), side.end(), stereo.samples.Row(0));
  scratch_.Write("a.wav", WavBytes(stereo));
  Succeeds("asr-transcribe --channel=each --output-dir=each model a.wav a.0.wav");
  EXPECT_EQ(Succeeds("cat each/a.0.txt"), "nine seven seven\n");
  EXPECT_THAT(Succeeds("cat each/a.0.wav.txt"), testing::HasSubstr("five four eight"));
}

TEST_F(AsrTranscribe, APublishedModelAsItIsGetsTheToolThatConvertsIt) {
  for (const char *source : {"ctc.nemo", "tdt", "tdt/model.safetensors"})
    Fails("asr-transcribe " + DataPath(std::string("parakeet/") + source) + " digits/a.wav",
          "asr-import-nemo");
  Fails("asr-transcribe parakeet-ctc-0.6b digits/a.wav", "asr-download");
}

TEST_F(AsrTranscribe, AFolderGetsAFileForEachInputAndNoneIsOverwritten) {
  Succeeds("mkdir other; cp digits/b.wav other/a.wav");
  Fails(
      "asr-transcribe --format=vtt --output-dir=out/new model digits/a.wav gone.wav other/a.wav "
      "digits/c.wav",
      "gone.wav");
  EXPECT_EQ(Succeeds("cd out/new; tail -n +4 * | grep ."),
            "==> c.vtt <==\nfour eight six four\n==> digits%2Fa.wav.vtt <==\nnine seven seven\n"
            "==> other%2Fa.wav.vtt <==\nfive four eight\n");
  Fails("asr-transcribe --format=srt model digits/a.wav digits/b.wav", "--output-dir");
  Fails("asr-transcribe --output-dir=long.wav model digits/a.wav", "long.wav");
  EXPECT_EQ(Succeeds("asr-decode --format=srt --output-dir=srt model data -; sed -n 3p srt/b.srt"),
            scratch_.Read("data/text") + "five four eight\n");
}

TEST_F(AsrTranscribe, TheSidesOfACallMakeADialogue) {
  // The clips go to the sides 1, 0, 0, 1, 0, 1. A third channel is silent.
  const int rate = spoken_.wave.sample_rate;
  Wave call{rate, Matrix(3, spoken_.wave.NumSamples())};
  std::vector<std::string> texts;
  for (const Index side : {1, 0, 0, 1, 0, 1}) {
    const JoinedDigits::Clip &clip = spoken_.clips[texts.size()];
    const Index begin = std::lround(clip.start * rate), end = std::lround(clip.end * rate);
    std::copy(spoken_.wave.samples.Data() + begin, spoken_.wave.samples.Data() + end,
              call.samples.Row(side) + begin);
    texts.push_back(Join(clip.words));
  }
  scratch_.Write("call.wav", WavBytes(call));
  const auto dialogue = [&](const std::string &a, const std::string &b) {
    return b + texts[0] + "\n" + a + texts[1] + " " + texts[2] + "\n" + b + texts[3] + "\n" + a +
           texts[4] + "\n" + b + texts[5] + "\n";
  };
  const std::string command = "asr-transcribe --channel=each --piece-seconds=3 ";
  for (const char *rest : {"model call.wav", "--batch-seconds=1 model call.wav",
                           "--streaming model call.wav", "--streaming causal call.wav"})
    EXPECT_EQ(Succeeds(command + rest), dialogue("call.wav-0\t", "call.wav-1\t") + "call.wav-2\t\n")
        << rest;
  EXPECT_EQ(Succeeds(command +
                     "--format=json model call.wav | grep -o 'channel..[0-9]' | cut -c 10 | xargs"),
            "1 0 0 1 0 1 2\n");
  EXPECT_EQ(
      Succeeds(command + "--format=srt model call.wav | grep -E -o '^([0-9]+$|[AB]: )' | xargs"),
      "1 B: 2 A: 3 A: 4 B: 5 A: 6 B:\n");
  EXPECT_EQ(Succeeds(command + "--format=ctm model call.wav | cut -d ' ' -f 1,2 | uniq"),
            "call A\ncall B\n");
  EXPECT_EQ(Succeeds(command +
                     "--output-dir=out model call.wav; ls out; cat out/call.txt out/call.1.txt"),
            "call.0.txt\ncall.1.txt\ncall.2.txt\ncall.txt\n" + dialogue("A: ", "B: ") + texts[0] +
                " " + texts[3] + " " + texts[5] + "\n");
}

TEST_F(AsrTranscribe, AFolderStandsForItsAudio) {
  Succeeds(
      "mkdir -p in/deeper empty; cp digits/b.wav in/b.WAV; cp digits/a.wav in/deeper; cp "
      "digits/c.wav in/.c.wav; touch in/b.txt");
  EXPECT_EQ(Succeeds("asr-transcribe model in"),
            "in/b.WAV\tfive four eight\nin/deeper/a.wav\tnine seven seven\n");
  EXPECT_EQ(Succeeds("asr-transcribe model in/deeper/"), "in/deeper/a.wav\tnine seven seven\n");
  Fails("asr-transcribe model empty", "empty has no audio files");
  Fails("asr-transcribe model data", "asr-decode takes a data directory");
}

TEST_F(AsrTranscribe, SpeechThatGetsNoWordsIsReportedWithItsTimes) {
  Succeeds("asr-transcribe --piece-seconds=3 model long.wav");
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("WARNING")));
  // No word is worth its penalty.
  for (const char *model : {"model", "--streaming model", "--streaming causal"}) {
    Succeeds(std::string("asr-transcribe --piece-seconds=3 --word-bonus=-100 ") + model +
             " long.wav");
    EXPECT_THAT(log_, testing::ContainsRegex(
                          "WARNING: long.wav seems to have speech from 2.[0-9] to 3.[0-9] s"))
        << model;
  }
}

TEST_F(AsrTranscribe, ASegmentsWordsAreTimedInItsRecording) {
  const JoinedDigits::Clip &clip = spoken_.clips[4];
  scratch_.Write("data/segments", fmt::format("u rec {:.3f} {:.3f}\n", clip.start, clip.end));
  const std::vector<std::string> fields = SplitWords(
      Succeeds("echo rec long.wav > data/wav.scp; asr-decode --format=ctm model data -"));
  ASSERT_EQ(Size(fields), 6 * Size(clip.words));
  EXPECT_EQ(fields[0], "rec");
  EXPECT_NEAR(ParseNumber<double>(fields[2]).value(), clip.start + 0.25, 0.26);
}

TEST_F(AsrTranscribe, WhatCannotStreamIsRefusedOnce) {
  Fails("asr-transcribe --streaming --endpoint-seconds=0 model digits/a.wav digits/b.wav",
        "--endpoint-seconds");
  Fails("asr-transcribe --streaming --chunk-seconds=0.33 causal long.wav", "--chunk-seconds");
  Fails("asr-transcribe --partial-results causal long.wav", "needs --streaming");
  Fails("asr-decode --streaming --nbest=2 causal data -", "--nbest takes no");
  Fails("asr-transcribe --piece-seconds=0.1 model long.wav", "--piece-seconds");
}

}  // namespace
}  // namespace jebena
