#include "train/feed/parallel_load.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <numeric>

#include "base/parallel.h"
#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"
#include "support/step_rig.h"
#include "support/waves.h"
#include "train/given_options.h"

namespace jebena {
namespace {

class ParallelLoad : public testing::Test {
 protected:
  ~ParallelLoad() override { SetNumThreads(usual_threads_); }

  // Utterance i is the file "i.wav", through `command` if there is one.
  Corpus Open(int count, const std::string &given, const std::string &command = "") const {
    std::string text, recordings;
    for (int i = 0; i < count; ++i) {
      const std::string path =
          scratch_.Write(fmt::format("{}.wav", i), WavBytes(Tone(200 + 50 * i, 6000 + 300 * i)));
      text += fmt::format("{:02} {}\n", i, i % 2 == 0 ? "six" : "four eight");
      recordings += command.empty() ? fmt::format("{:02} {}\n", i, path)
                                    : fmt::format("{:02} {} {} |\n", i, command, path);
    }
    scratch_.Write("text", text);
    scratch_.Write("wav.scp", recordings);
    const TrainOptions options = GivenOptions(given).Values();
    FeatureSource source(DataDir::Read(scratch_.Path(), Transcripts::kRequired));
    const Durations durations(source);
    return {ModelInput(std::move(source), options.input),
            durations,
            *rig_.network.encoder,
            supervision_,
            options,
            Corpus::Use::kTraining};
  }

  const int usual_threads_ = NumThreads();
  Scratch scratch_;
  StepRig rig_{CpuDevice()};
  Supervision supervision_{Tokenizer::FromLangDir(DataPath("digits")), "", ""};
};

TEST_F(ParallelLoad, GivesTheSerialBatchOnAnyNumberOfThreads) {
  const Corpus corpus =
      Open(20, "--time-stretch=0.1\n--reverb=synthetic\n--noise-clips=0.1\n--noise=" +
                   scratch_.Write("noise.wav", WavBytes(Tone(700, 3000))));
  for (const char *name : {"3.wav", "17.wav"}) std::remove(scratch_.Path(name).c_str());
  std::vector<Index> planned(corpus.NumExamples());
  std::iota(planned.rbegin(), planned.rend(), 0);
  const Batch expected = corpus.Load(planned, 7);
  ASSERT_EQ(Size(expected.ids), 20);  // Two are lost, and two are noise.
  for (const int num_threads : {1, 3, 20}) {
    SetNumThreads(num_threads);
    const Batch batch = LoadInParallel(corpus, planned, 7);
    ASSERT_EQ(batch.ids, expected.ids);
    EXPECT_EQ(batch.texts, expected.texts);
    EXPECT_EQ(batch.transcripts, expected.transcripts);
    EXPECT_EQ(batch.faults, expected.faults);
    EXPECT_EQ(batch.num_skipped, 2);
    EXPECT_EQ(batch.seconds, expected.seconds);
    for (Index u = 0; u < Size(batch.ids); ++u)
      EXPECT_EQ(batch.features[u].Values(), expected.features[u].Values());
  }
  EXPECT_TRUE(LoadInParallel(corpus, {}, 7).ids.empty());
}

TEST_F(ParallelLoad, ReadsUtterancesAtOnceAndThrowsTheFirstFaultOfTheMachine) {
  const std::string reader = scratch_.Write("read.sh", "cat \"$1\"\n");
  const Corpus corpus = Open(2, "", "sh " + reader);
  SetNumThreads(2);
  // Each command goes on only once the other has begun.
  scratch_.Rewrite("read.sh", R"(touch "$1.begun"; cd "${1%/*}"
      for _ in $(seq 3000); do
        [ -e 0.wav.begun ] && [ -e 1.wav.begun ] && exec cat "$1"
        sleep 0.01
      done)");
  EXPECT_THAT(LoadInParallel(corpus, {0, 1}, 1).ids, testing::ElementsAre("00", "01"));
  scratch_.Rewrite("read.sh", "exit 127\n");
  EXPECT_THAT(ErrorFrom([&] {
                LoadInParallel(corpus, {1, 0}, 1);
              }),
              testing::AllOf(testing::HasSubstr("Utterance 01"), testing::HasSubstr("PATH")));
}

}  // namespace
}  // namespace jebena
