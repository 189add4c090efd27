#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstdlib>

#include "base/random.h"
#include "base/strings.h"
#include "support/devices.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

class TrainingSurvives : public SpeechToolTest {
 protected:
  // One command with no newline, for a very small network. `data` is the dev set.
  static std::string Train(const std::string &options, const std::string &experiment = "exp",
                           const std::string &train = "data") {
    return "asr-train --config=digits/checkpoint-v1.conf --num-threads=1 " + options + " " + train +
           " data digits " + experiment;
  }

  // The command with a further option.
  static std::string With(const std::string &option, std::string command) {
    return command.insert(command.find(' '), " " + option);
  }

  // Adds `count` tones to the data directory `clips`, with the ids NAME0, NAME1 and so on.
  void AddClips(const std::string &name, Index count, double seconds, Index num_words = 2) {
    scratch_.Write(name + ".wav", WavBytes(Tone(440, static_cast<Index>(16000 * seconds))));
    const std::vector<std::string> digits{" one", " two", " three", " four", " five"};
    for (Index i = 0; i < count; ++i) {
      recordings_ += name + std::to_string(i) + " " + name + ".wav\n";
      text_ += name + std::to_string(i);
      for (Index word = 0; word < num_words; ++word) text_ += digits[(i + word) % Size(digits)];
      text_ += "\n";
    }
    scratch_.Write("clips/wav.scp", recordings_);
    scratch_.Write("clips/text", text_);
  }

  std::vector<double> Column(const std::string &name, const std::string &experiment = "exp") {
    const std::string key = "\"" + name + "\": ";
    std::vector<double> values;
    for (const std::string &line : Split(Trim(scratch_.Read(experiment + "/metrics.jsonl")), '\n'))
      values.push_back(std::strtod(line.c_str() + line.find(key) + key.size(), nullptr));
    return values;
  }
  double Largest(const std::string &name, const std::string &experiment = "exp") {
    const std::vector<double> values = Column(name, experiment);
    return *std::max_element(values.begin(), values.end());
  }

  Index NumberInLogAfter(const std::string &text) const {
    const std::size_t place = log_.find(text);
    EXPECT_NE(place, std::string::npos) << log_;
    return place == std::string::npos ? -1 : std::stol(log_.substr(place + text.size()));
  }

  // In MiB, as the trainer gives it when it refuses a smaller one.
  Index LeastBudget(const std::string &options) {
    Fails(Train(options + " --max-memory=1M", "refused", "clips"),
          "--max-memory allows 1 MiB, but this model needs at least [0-9]+ MiB");
    return NumberInLogAfter("at least ");
  }

  // The peak is the kernel's high-water mark of the resident set, read after the model is written.
  void ExpectToTrainWithin(Index mib, const std::string &command) {
    Succeeds(With("--max-memory=" + std::to_string(mib) + "M", command));
    const Index peak = NumberInLogAfter("Peak memory: ");
    EXPECT_LE(peak, mib);
    RecordProperty("peak_mib", static_cast<int>(peak));
  }

  static bool LargeTestsAreWanted() {
    const char *requested = std::getenv("JEBENA_LARGE_TESTS");
    return requested != nullptr && std::string(requested) == "1";
  }

  std::string recordings_, text_;
};

// The shell function `await N` returns once exp/metrics.jsonl has N lines, or the job has ended.
constexpr char kAwaitSteps[] = R"sh(
  await() {
    until [ "$(cat exp/metrics.jsonl 2>/dev/null | wc -l)" -ge "$1" ]; do
      kill -0 $! 2>/dev/null || return 0
      sleep 0.005
    done
  }
)sh";

TEST_F(TrainingSurvives, TwentyKillsAtRandomMomentsBitForBit) {
  AddClips("clip", 12, 3);
  std::string options = "--batch-seconds=12 --num-epochs=40 --checkpoint-steps=2 ";
  options += "--max-memory=" + std::to_string(LeastBudget(options)) + "M";
  Succeeds(Train(options, "straight", "clips"));
  EXPECT_GT(Largest("parts", "straight"), 1);
  const std::string train = Train(options, "exp", "clips");
  const std::string finish = train + "\ncmp exp/final.safetensors straight/final.safetensors\n";
  Index step = 0;
  for (Index kills = 0, attempt = 0; kills < 20; ++attempt) {
    ASSERT_LT(attempt, 200) << log_;
    const RandomKey key(attempt);
    step += key.Below(9, 0);  // With no advance, the kill comes while it starts up or resumes.
    const std::string status =
        Succeeds(kAwaitSteps + train +
                 fmt::format(" &\nawait {}; sleep {:.3f}; kill -9 $! || true; wait $! || echo $?",
                             static_cast<int>(step), 0.03 * key.Uniform(1)));
    if (status == "137\n") {
      ++kills;
    } else {  // On a busy machine it may outrun us.
      ASSERT_EQ(status, "") << log_;
      Succeeds(finish + "rm -r exp");
      step = 0;
    }
  }
  Succeeds(finish);
  EXPECT_EQ(Column("loss"), Column("loss", "straight"));
  EXPECT_EQ(Succeeds("ls -A exp"), Succeeds("ls -A straight"));
}

TEST_F(TrainingSurvives, SignalsBySavingFirst) {
  const std::string options = "--num-epochs=100000 ";
  Index step = 0;
  for (const std::string signal : {"TERM", "INT", "HUP"}) {
    // Without job control, a job in the background would ignore SIGINT.
    Fails("set -m\n" + (kAwaitSteps + Train(options)) + " &\nawait " + std::to_string(step + 2) +
              "; kill -" + signal + " $!; wait $!",
          "Stopped by a signal after step [0-9]+, which is saved");
    const Index first_step = step + 1;
    step = NumberInLogAfter("signal after step ");
    EXPECT_EQ(Column("step").back(), step);
    EXPECT_EQ(Column("first_step").back(), first_step);
  }
  const std::string rest = options + "--max-steps=" + std::to_string(step + 2);
  Succeeds("test ! -e exp/final.safetensors\n" + Train(rest, "straight") + "\n" + Train(rest) +
           "\ncmp exp/final.safetensors straight/final.safetensors");
  EXPECT_EQ(Column("first_step").back(), step + 1);
}

TEST_F(TrainingSurvives, DamagedCheckpointsAndPrunesOldOnes) {
  const std::string train = Train("--checkpoint-steps=2 --keep-epochs=2");
  const std::string list = "LC_ALL=C ls exp | sed 's/.safetensors//' | xargs";
  Succeeds(train + "\nmv exp/final.safetensors expected");
  EXPECT_EQ(Succeeds(list),
            "audio.stamps checkpoint-10 checkpoint-8 checkpoint dev.stamps epoch-3 epoch-4 "
            "lengths metrics.jsonl\n");
  Succeeds(R"(
    asr-transcribe exp/epoch-3.safetensors digits/a.wav
    printf damage | dd of=exp/checkpoint.safetensors bs=1 seek=60000 conv=notrunc
    : > exp/checkpoint-10.safetensors
    : > exp/lengths.safetensors)");
  Fails(With("--seed=1", train), "checkpoint-8.safetensors is from another run");
  Succeeds(train + "\ncmp exp/final.safetensors expected");
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING: exp/checkpoint.safetensors is damaged[^\n]*"
                                           "Falling back on exp/checkpoint-8.safetensors"));
  EXPECT_EQ(Column("first_step").back(), 9);
  EXPECT_EQ(Succeeds("ls exp | grep -c damaged"), "2\n");

  // As after a death between the two renamings.
  Succeeds("mv exp/checkpoint.safetensors exp/checkpoint-12.safetensors\n" + train +
           "\ncmp exp/final.safetensors expected; test -e exp/checkpoint.safetensors");
  EXPECT_THAT(log_, testing::HasSubstr("Resuming after step 12."));
}

TEST_F(TrainingSurvives, AFullDiskWithAllThatWasSaved) {
  const std::string train = Train("--checkpoint-steps=1 --keep-checkpoints=2 --keep-epochs=0");
  const std::string sums = "ls -A exp; cksum exp/*.safetensors";
  const std::string before = Succeeds(With("--max-steps=4", train) + "\n" + sums);
  Fails("ulimit -f 50\n" + train, "exp/checkpoint-5.safetensors.*too large");
  EXPECT_EQ(Succeeds(sums), before);
  Succeeds(train + "\n" + Train("", "straight") +
           "\ncmp exp/final.safetensors straight/final.safetensors");
}

TEST_F(TrainingSurvives, AudioThatVanishesUpToACeiling) {
  AddClips("clip", 30, 0.5);
  AddClips("frail", 2, 0.5);
  AddClips("mount", 11, 0.5);
  Succeeds(R"(
    sed -i 's/frail.wav/ls exp | grep -c epoch-1 | grep -q 0 \&\& cat & |/' clips/wav.scp
    sed -i 's/mount.wav/ls exp | grep -c epoch-2 | grep -q 0 \&\& cat & |/' clips/wav.scp)");
  const std::string train = Train("--batch-seconds=100 --checkpoint-steps=1", "exp", "clips");
  Fails(train, "13 of the 43 utterances of clips have failed in this epoch.*--max-unreadable");
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING: Skipping[^\n]*frail1"));
  EXPECT_THAT(Column("skipped"), testing::ElementsAre(0, 2));
  // It is the same run, although the lost utterances can no longer be measured.
  Succeeds(With("--max-unreadable=0.5", train));
  EXPECT_THAT(Column("utterances"), testing::ElementsAre(47, 45, 34, 34));  // 4 are of noise.
  EXPECT_THAT(log_, testing::HasSubstr("Utterances skipped: 13 in training"));
}

TEST_F(TrainingSurvives, ByNotStartingWithoutMuchOfItsAudio) {
  AddClips("clip", 30, 0.5);
  AddClips("mount", 11, 0.5);
  const std::string train = Train("--max-steps=1", "exp", "clips");
  Fails("rm mount.wav; " + train,
        "11 of the 41 utterances of clips cannot be read.*mount.wav.*--max-unreadable");
  Succeeds(With("--max-unreadable=0.5", train));
  EXPECT_THAT(log_, testing::HasSubstr("(utterances: 30)"));
}

TEST_F(TrainingSurvives, ByStoppingAtAFaultOfTheMachineHoweverFewItAffects) {
  AddClips("clip", 30, 0.5);
  Succeeds(
      "mkdir disk; cp clip.wav disk; echo far disk/clip.wav >>clips/wav.scp\n"
      "echo far one >>clips/text; mv disk elsewhere");
  const std::string train = Train("--max-steps=1", "exp", "clips");
  Fails(train, "Utterance far.*folder disk does not exist");
  Succeeds("mv elsewhere disk; " + train);
  EXPECT_THAT(log_, testing::HasSubstr("(utterances: 31)"));
}

TEST_F(TrainingSurvives, ByNotResumingOnOtherAudioOfTheSameLength) {
  AddClips("clip", 3, 0.5);
  AddClips("other", 1, 0.5);
  const auto train = [&](int steps) {
    return Train("--max-steps=" + std::to_string(steps), "exp", "clips");
  };
  Succeeds(train(1) + "\ntouch -d 2001-01-01 other.wav\n" + train(2));
  Fails("printf noise | dd of=other.wav bs=1 seek=999 conv=notrunc status=none\n" + train(3),
        "audio of 'other.', 'other.wav', has changed since the run in exp began");
  Succeeds(With("--allow-changed-audio", train(3)));
  // As in a directory from before there were stamps.
  Succeeds("rm exp/audio.stamps\n" + train(4));
  EXPECT_THAT(log_, testing::HasSubstr("Resuming after step 3."));
}

TEST_F(TrainingSurvives, ByNoticingAnotherDevSetOnResuming) {
  AddClips("clip", 3, 0.5);
  const auto train = [&](int steps) {
    return Train("--max-steps=" + std::to_string(steps), "exp", "clips");
  };
  Succeeds("cat digits/b.wav >b.wav; sed -i s,digits/b,b, data/wav.scp\n" + train(1) +
           "\ntouch -d 2001-01-01 b.wav\n" + train(2));
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("cannot be compared")));
  Fails("printf noise | dd of=b.wav bs=1 seek=999 conv=notrunc status=none\n" + train(3),
        "audio of 'b', 'b.wav', has changed since the run in exp was scored on it");
  Succeeds(With("--allow-changed-audio", train(3)));
  Succeeds("sed -i /^c/d data/{wav.scp,text}\n" + train(4));
  EXPECT_THAT(log_, testing::HasSubstr("'c' has been removed in data, so dev results"));
}

TEST_F(TrainingSurvives, DivergenceByNamingTheLayerAndKeepingTheGoodCheckpoint) {
  Fails(Train("--base-lr=1e30 --num-epochs=20 --checkpoint-steps=1 --clipping-scale=0"),
        "diverged: 10 of the steps 2 to 11 were not finite.*--base-lr.*"
        "The first to overflow or be NaN is the output of encoder_embed.conv.0 ");
  EXPECT_THAT(log_,
              testing::ContainsRegex("step 2 is not finite, and was left out. Its utterances: "
                                     "[abc] .asr-train --replay=exp/skipped-step-2.safet"));
  EXPECT_EQ(Column("utterances")[1], 0);
  EXPECT_EQ(Column("skipped")[1], 1);
  EXPECT_EQ(Succeeds("ls exp | grep -E 'checkpoint|epoch|final'"), "checkpoint.safetensors\n");
  Succeeds("asr-train --replay=exp/skipped-step-2.safetensors");
  EXPECT_THAT(log_, testing::HasSubstr("the output of encoder_embed.conv.0 "));
}

TEST_F(TrainingSurvives, WithAWarningIfItLearnsOnlyBlanksOrIgnoresTheAudio) {
  Succeeds(Train("--blank-bias=50 --max-steps=11"));
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("only blanks")));  // It is not over yet.
  Succeeds(Train("--blank-bias=50"));
  EXPECT_THAT(log_,
              testing::ContainsRegex("WARNING: The model gives almost only blanks.*--base-lr"));
  AddClips("same", 16, 0.5);
  Succeeds("cp clips/* data/\n" + Train("--blank-bias=-5 --num-epochs=1", "deaf"));
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING: [^\n]*ignore the audio.*--decoder-dropout"));
}

TEST_F(TrainingSurvives, WithinItsBudgetAndNamesFirstWhatCannotFit) {
  AddClips("short", 200, 3);
  AddClips("long", 1, 50);
  AddClips("wordy", 1, 5, 2000);
  AddClips("endless", 1, 119);
  const std::string options =
      "--batch-seconds=600 --num-epochs=1 --objective=pruned-transducer --transducer-type=regular";
  const Index budget = LeastBudget(options) + 100;  // The clip of 50 s needs over 60.
  ExpectToTrainWithin(budget, Train(options + " --log-steps=1", "exp", "clips"));
  EXPECT_LT(log_.find("Utterance endless0, with 2 tokens, alone needs more"), log_.find("step 1,"));
  EXPECT_THAT(log_, testing::HasSubstr("Utterances skipped: 1 in training"));
  EXPECT_GT(Largest("parts"), 1);
  EXPECT_EQ(Largest("skipped"), 1);
}

TEST_F(TrainingSurvives, AnotherProgramTakingTheGpusMemory) {
  AddClips("clip", 8, 0.4);
  Succeeds("head -n 1 clips/wav.scp > data/wav.scp; head -n 1 clips/text > data/text");
  const std::string options = "--batch-seconds=10 --max-steps=2 --synthetic-clips=0 ";
  // Memory is otherwise taken in pieces too large to emulate a step of.
  const std::string gpu = "JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() +
                          "' JEBENA_CUDA_DEBUG=1 JEBENA_EMULATED_LEFT_KIB=";
  Succeeds(Train(options + "--device=cpu --precision=float32", "cpu", "clips") + "\n" + gpu +
           "600 " + Train(options + "--device=cuda", "exp", "clips"));
  EXPECT_THAT(log_, testing::ContainsRegex("another program may have taken some. Trying again in"));
  EXPECT_THAT(Column("parts"), testing::Each(testing::Gt(1)));
  EXPECT_THAT(Column("utterances"), testing::ElementsAre(8, 8));
  EXPECT_NEAR(Column("loss")[0], Column("loss", "cpu")[0], 1e-4);
  Fails(gpu + "300 " + Train(options + "--device=cuda", "starved", "clips"),
        "Out of GPU memory.*failed-step-1");
}

TEST_F(TrainingSurvives, LargeZipformerSInTwoGigabytes) {
  if (!LargeTestsAreWanted()) GTEST_SKIP() << "Takes minutes. Set JEBENA_LARGE_TESTS=1 to run it.";
  AddClips("clip", 40, 12, 30);
  const std::string train = "asr-train --size=small --batch-seconds=200 clips data digits exp";
  ExpectToTrainWithin(2048, With("--max-steps=1", train));
  ExpectToTrainWithin(2048, With("--max-steps=2", train));  // It reads a checkpoint too.
  EXPECT_GT(Largest("parts"), 1);
  EXPECT_GT(Largest("audio_seconds"), 190);
  EXPECT_EQ(Largest("skipped"), 0);
}

TEST_F(TrainingSurvives, LargeZipformerSOnUnevenClipsInTwoGigabytes) {
  if (!LargeTestsAreWanted()) GTEST_SKIP() << "Takes minutes. Set JEBENA_LARGE_TESTS=1 to run it.";
  AddClips("short", 200, 3);
  AddClips("long", 1, 50, 100);
  AddClips("wordy", 1, 5, 2000);
  const std::string train =
      "asr-train --size=small --batch-seconds=200 --num-epochs=1 --num-threads=2 "
      "--precision=float32 clips data digits";
  ExpectToTrainWithin(1700, train + " exp");
  EXPECT_THAT(log_, testing::HasSubstr("Utterance long0, with 100 tokens, alone needs more"));
  EXPECT_THAT(log_, testing::HasSubstr("cut it with asr-segment"));
  EXPECT_THAT(log_, testing::HasSubstr("Utterances skipped: 1 in training"));
  ExpectToTrainWithin(2048, train + " roomier");
  EXPECT_THAT(log_, testing::HasSubstr("Utterances skipped: 0 in training"));
}

TEST_F(TrainingSurvives, LargeNumberOfStepsInFlatMemory) {
  if (!LargeTestsAreWanted()) GTEST_SKIP() << "Takes a minute. Set JEBENA_LARGE_TESTS=1 to run it.";
  for (Index i = 0; i < 10; ++i) AddClips("clip" + std::to_string(i) + "-", 10, 0.3 + 0.05 * i);
  Succeeds(Train("--num-epochs=1000 --max-steps=15000", "exp", "clips"));
  const std::vector<double> peaks = Column("peak_mib");
  ASSERT_EQ(peaks.size(), 15000U);
  EXPECT_LE(peaks.back(), peaks[2500] + 2);  // By then it has saved and evaluated.
  RecordProperty("peak_mib", fmt::format("{:g} to {:g}", peaks[2500], peaks.back()));
}

}  // namespace
}  // namespace jebena
