#include <algorithm>

#include "base/strings.h"
#include "distributed/launch.h"
#include "io/safetensors.h"
#include "support/devices.h"
#include "support/speech_tools.h"
#include "support/tensors.h"

namespace jebena {
namespace {

class TrainingOnRanks : public SpeechToolTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_MPI();
    SpeechToolTest::SetUp();
  }

  // A Conformer with layer norm has no statistics of the batch. Each step has all three utterances,
  // so the shares of two ranks differ in size, and one of four ranks has none.
  static std::string Conformer(const std::string &options, const std::string &experiment) {
    return "asr-train --encoder=conformer --conformer-embed-channels=2,2 --conformer-layers=1 "
           "--conformer-dim=8 --conformer-feedforward-dim=8 --conformer-heads=2 --num-epochs=4 "
           "--batch-seconds=100 --augment-from-step=0 --num-threads=1 " +
           options + " data data digits " + experiment + "\n";
  }

  static std::string Zipformer(const std::string &options, const std::string &experiment) {
    return "asr-train --config=digits/checkpoint-v1.conf --batch-seconds=100 --num-epochs=5000 "
           "--num-threads=1 --keep-epochs=0 " +
           options + " data data digits " + experiment + "\n";
  }

  std::vector<float> Metric(const std::string &name, const std::string &experiment) {
    std::vector<float> values;
    for (const std::string &text : SplitWords(Succeeds(
             "sed -E 's/.*\"" + name + R"(": ([^,}]*).*/\1/' )" + experiment + "/metrics.jsonl")))
      values.push_back(std::stof(text));
    return values;
  }

  // Adam's mean of the gradients. Unlike a weight, it does not magnify a gradient's rounding.
  std::vector<float> MeanGradients(const std::string &experiment) const {
    const SafetensorsReader checkpoint(scratch_.Path(experiment + "/checkpoint.safetensors"));
    std::vector<float> all;
    for (const std::string &name : checkpoint.Names()) {
      if (!EndsWith(name, ".exp_avg")) continue;
      const std::vector<float> values = checkpoint.Read<float>(name);
      all.insert(all.end(), values.begin(), values.end());
    }
    EXPECT_GT(all.size(), 1000);
    return all;
  }

  void ExpectSameRun(const std::string &experiment, const std::string &reference) {
    EXPECT_EQ(Metric("utterances", experiment), Metric("utterances", reference));
    EXPECT_EQ(Metric("skipped", experiment), Metric("skipped", reference));
    EXPECT_TRUE(AllNearRelative(Metric("loss", experiment), Metric("loss", reference), 1e-5));
    EXPECT_TRUE(AllNearRelative(MeanGradients(experiment), MeanGradients(reference), 1e-4));
  }

  // Trains on two ranks, and signals rank 1 once there is a checkpoint. Returns a step beyond it.
  int TrainUntilSignalled(const std::string &signal, const std::string &options) {
    scratch_.Write("rank", "echo $$ >pid.$OMPI_COMM_WORLD_RANK; exec " +
                               Zipformer("--checkpoint-steps=2 " + options, "exp"));
    const int status = std::stoi(Succeeds(Mpirun(2) + R"(sh rank >&2 &
      until [ -e exp/checkpoint.safetensors ]; do kill -0 $!; sleep 0.02; done
      kill -)" + signal + R"sh( $(cat pid.1)
      wait $! && echo 0 || echo $?)sh"));
    EXPECT_THAT(status, testing::Not(testing::AnyOf(0, 124))) << log_;
    const std::string metrics = scratch_.Read("exp/metrics.jsonl");
    return std::count(metrics.begin(), metrics.end(), '\n') + 1;
  }
};

TEST_F(TrainingOnRanks, SeveralMatchOneWithinRounding) {
  Succeeds(Conformer("", "one") + Mpirun(2) + Conformer("", "two") + Mpirun(4) +
           Conformer("", "four"));
  EXPECT_THAT(Metric("ranks", "two"), testing::ElementsAre(2, 2, 2, 2));
  ExpectSameRun("two", "one");
  ExpectSameRun("four", "one");
}

TEST_F(TrainingOnRanks, TwoEmulatedGpusMatchOneCpuAndBucketsChangeNoBit) {
  const auto on_gpus = [&](const std::string &nccl, const std::string &experiment) {
    Succeeds("CUDA_VISIBLE_DEVICES=0 JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() +
             "' JEBENA_NCCL='" + nccl + "' " + Mpirun(2) +
             Conformer("--max-steps=2 --device=cuda --bucket-kib=2", experiment));
  };
  Succeeds(Conformer("--max-steps=2 --precision=float32", "one"));
  on_gpus(ToolPath("../lib/libemulated_nccl.so"), "two");
  EXPECT_THAT(log_, testing::ContainsRegex("NCCL made [1-9][0-9] sums."));
  ExpectSameRun("two", "one");
  on_gpus("absent.so", "through-host");
  Succeeds("cmp two/final.safetensors through-host/final.safetensors");
}

TEST_F(TrainingOnRanks, AFaultOnOneGpuIsNamedAndSavedWhileTheOtherIsStuckInASum) {
  scratch_.Write(
      "rank",
      "[ $OMPI_COMM_WORLD_RANK = 0 ] || export JEBENA_EMULATED_FAULT=SumTransducerPaths\n"
      "exec " +
          Conformer("--device=cuda --bucket-kib=2", "exp"));
  EXPECT_EQ(Succeeds("CUDA_VISIBLE_DEVICES=0 JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() +
                     "' JEBENA_NCCL='" + ToolPath("../lib/libemulated_nccl.so") + "' " + Mpirun(2) +
                     "sh rank >&2 || echo $?"),
            "1\n");
  EXPECT_THAT(log_, testing::ContainsRegex("rank 1.*illegal memory access.*rank-1-failed-step-1"));
  Succeeds("test -s exp/rank-1-failed-step-1.safetensors");
}

TEST_F(TrainingOnRanks, AfterAKilledRankTheJobResumesBitForBit) {
  const std::string until = "--max-steps=" + std::to_string(TrainUntilSignalled("KILL", "") + 1);
  Succeeds(Mpirun(2) + Zipformer(until, "exp"));
  EXPECT_THAT(log_, testing::HasSubstr("Resuming after step"));
  Succeeds(Mpirun(2) + Zipformer(until, "unbroken") +
           "cmp exp/final.safetensors unbroken/final.safetensors");
}

TEST_F(TrainingOnRanks, AfterAStoppedRankTheJobResumesOnOtherNumbersOfRanks) {
  const int step = TrainUntilSignalled("STOP", "--rank-timeout=4");
  EXPECT_THAT(log_, testing::HasSubstr("After 4 seconds, rank 1 has not answered"));
  Succeeds(Mpirun(3) + Zipformer("--max-steps=" + std::to_string(step), "exp") +
           Zipformer("--max-steps=" + std::to_string(step + 1), "exp"));
  const std::vector<float> ranks = Metric("ranks", "exp");
  ASSERT_EQ(Size(ranks), step + 1);
  EXPECT_THAT((std::vector{ranks[0], ranks[step - 1], ranks[step]}), testing::ElementsAre(2, 3, 1));
}

TEST_F(TrainingOnRanks, ASignalToOneRankMakesAllSaveAndStop) {
  const int step = TrainUntilSignalled("TERM", "");
  EXPECT_THAT(log_,
              testing::HasSubstr("Stopped by a signal after step " + std::to_string(step - 1)));
}

TEST_F(TrainingOnRanks, VanishedAudioIsSkippedAlikeWhicheverRankReadsIt) {
  Succeeds("mkdir audio; cp digits/?.wav audio; sed -i s/digits/audio/ data/wav.scp\n" +
           Conformer("--max-steps=2", "start"));
  for (const std::string id : {"a", "b", "c"}) {
    Succeeds("rm -rf one two audio/" + id + ".wav; cp -r start one; cp -r start two\n" +
             Conformer("", "one"));
    Succeeds(Mpirun(2) + Conformer("", "two") + "cp digits/?.wav audio");
    EXPECT_THAT(log_, testing::ContainsRegex("WARNING[^\n]*audio/" + id + ".wav"));
    EXPECT_THAT(Metric("skipped", "two"), testing::ElementsAre(0, 0, 1, 1));
    ExpectSameRun("two", "one");
  }
}

}  // namespace
}  // namespace jebena
