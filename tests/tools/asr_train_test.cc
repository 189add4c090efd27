#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/strings.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

class AsrTrain : public SpeechToolTest {
 protected:
  // Three steps an epoch, with augmentation and averaging in play.
  static std::string Train(const std::string &options, const std::string &experiment = "exp",
                           const std::string &data = "data") {
    return "asr-train --config=digits/checkpoint-v1.conf " + options + " " + data + " " + data +
           " digits " + experiment + "\n";
  }

  // The values of one field of metrics.jsonl, with a space after each.
  std::string Metric(const std::string &name) {
    return Succeeds("sed -E 's/.*\"" + name +
                    R"(": ([^,}]*).*/\1/' exp/metrics.jsonl | tr '\n' ' ')");
  }

  // A very small Conformer, one step an epoch, with every kind of mask from the first step.
  static std::string TrainConformer(const std::string &options, const std::string &lang = "digits",
                                    const std::string &experiment = "exp") {
    return "asr-train --encoder=conformer --conformer-embed-channels=2,2 --conformer-layers=1 "
           "--conformer-dim=8 --conformer-feedforward-dim=8 --conformer-heads=2 --num-epochs=3 "
           "--augment-from-step=0 --ctc-warmup-steps=1 " +
           options + " data data " + lang + " " + experiment + "\n";
  }

  // A P for each step at which the metric is positive, and a 0 where it is 0.
  std::string Signs(const std::string &name) {
    std::string signs;
    for (const std::string &value : SplitWords(Metric(name)))
      signs += value == "0" ? '0' : (ParseNumber<double>(value).value_or(0) > 0 ? 'P' : '?');
    return signs;
  }

  void StoreFeatures() {
    Succeeds(R"(
      cp -r data stored
      printf '%s\n' --allow-downsample --dither=0 > fbank.conf
      compute-fbank-feats --config=fbank.conf scp:data/wav.scp ark,scp:feats.ark,stored/feats.scp)");
  }
};

TEST_F(AsrTrain, LogsItsProgressAndWritesAModelThatDecodes) {
  Succeeds(Train("--num-epochs=2 --dev-steps=3 --log-steps=2"));
  EXPECT_THAT(log_, testing::ContainsRegex("step 4, epoch 2/2: loss [0-9.]+, .* audio-seconds per "
                                           "second, time left [0-9]+ (s|min)"));
  EXPECT_THAT(log_, testing::ContainsRegex("step 3: dev loss [0-9.]+, dev WER [0-9.]+%"));
  EXPECT_EQ(Metric("step"), "1 2 3 4 5 6 ");
  EXPECT_EQ(Metric("utterances"), "1 1 1 1 1 1 ");
  EXPECT_EQ(Metric("ranks"), "1 1 1 1 1 1 ");
  EXPECT_EQ(Succeeds("ls -A exp | sed 's/.safetensors//' | xargs"),
            "audio.stamps checkpoint dev.stamps epoch-1 epoch-2 final lengths metrics.jsonl\n");
  EXPECT_EQ(Succeeds("asr-decode exp/final.safetensors data - | cut -d' ' -f1"), "a\nb\nc\n");
}

TEST_F(AsrTrain, TrainsInBf16AndResumesInThePrecisionOfItsCheckpoint) {
  Succeeds(Train("--precision=float32 --num-epochs=3"));
  const std::vector<std::string> exact = SplitWords(Metric("loss"));
  Succeeds("mv exp float32\n" + Train("--precision=bf16 --num-epochs=3"));
  const std::vector<std::string> rounded = SplitWords(Metric("loss"));
  ASSERT_EQ(rounded.size(), 9);
  EXPECT_NE(rounded, exact);
  for (Index step = 0; step < 9; ++step)
    EXPECT_NEAR(std::stod(rounded[step]), std::stod(exact[step]), 0.02 * std::stod(exact[step]));

  Succeeds("mv exp bf16");
  for (const std::string precision : {"float32", "bf16"}) {
    Succeeds("rm -rf exp\n" + Train("--num-epochs=3 --max-steps=4 --precision=" + precision) +
             Train("--num-epochs=3"));
    EXPECT_EQ(scratch_.Read("exp/final.safetensors"),
              scratch_.Read(precision + "/final.safetensors"));
  }
}

TEST_F(AsrTrain, EvaluatesAShortRunEightTimesAndRecordsTheFinalModel) {
  const auto steps_with = [&](const std::string &name) {
    return Succeeds("grep -n '\"" + name + "\"' exp/metrics.jsonl | cut -d: -f1 | xargs");
  };
  Succeeds(Train("--num-epochs=6"));
  const std::string log = log_, metrics = scratch_.Read("exp/metrics.jsonl");
  EXPECT_EQ(steps_with("dev_wer"), "2 4 6 8 10 12 14 16 18\n");
  EXPECT_EQ(steps_with("final_dev_wer"), "18\n");
  const auto last = [&](const char *name) { return std::stod(SplitWords(Metric(name)).back()); };
  EXPECT_THAT(log, testing::HasSubstr(fmt::format("final model: dev loss {:.4f}, dev WER {:.2f}%",
                                                  last("final_dev_loss"), last("final_dev_wer"))));
  Succeeds(Train("--num-epochs=6"));
  EXPECT_EQ(scratch_.Read("exp/metrics.jsonl"), metrics);

  Succeeds("mv exp often\n" + Train("--num-epochs=6 --dev-steps=7") +
           "cmp exp/final.safetensors often/final.safetensors");
  EXPECT_EQ(steps_with("dev_wer"), "7 14\n");
}

TEST_F(AsrTrain, ResumesBitForBit) {
  Succeeds(Train("--num-threads=1", "straight") + Train("--max-steps=4") +
           "cp exp/checkpoint.safetensors early\n" + Train("--max-steps=6") +
           "cp early exp/checkpoint.safetensors\n" + Train("--max-steps=10") + Train(""));
  EXPECT_EQ(Metric("first_step"), "1 1 1 1 5 5 5 5 5 5 11 11 ");
  Succeeds("cmp exp/final.safetensors straight/final.safetensors; rm exp/final.safetensors\n" +
           Train("") + "cmp exp/final.safetensors straight/final.safetensors");
  Succeeds("touch exp/.jebena-1-0.tmp\n" + Train("") + "test ! -e exp/.jebena-1-0.tmp");
  Fails(Train("--seed=9"), "checkpoint.safetensors is from another run: --seed was 0 and is now 9");
  Fails("sed -i 's/^a /a one /' data/text\n" + Train(""), "another run: the training data was");
}

TEST_F(AsrTrain, RefusesToStartFromAFileThatItWouldReplaceOrRemove) {
  const std::string sums = "cksum exp/*", train = "asr-train --max-steps=1 --init=";
  const std::string before = Succeeds(Train("--num-epochs=2 --checkpoint-steps=3") + sums);
  Succeeds("ln -s exp/epoch-2.safetensors link.safetensors");
  for (const std::string name :
       {"exp/final", "exp/epoch-1", "exp/checkpoint", "exp/checkpoint-3", "link"})
    Fails(train + name + ".safetensors data data digits ./exp/", "would replace or remove");
  EXPECT_EQ(Succeeds(sums), before);
  Succeeds("mkdir new; cp exp/final.safetensors new/start.safetensors\n" + train +
           "new/start.safetensors data data digits new");
}

TEST_F(AsrTrain, AVersion1CheckpointKeepsResuming) {
  Succeeds("mkdir exp; cp digits/checkpoint-v1.safetensors exp/checkpoint.safetensors\n" +
           Train("--max-steps=11") + Train(""));
  EXPECT_EQ(Metric("step"), "11 12 ");
  // The stored weights and optimiser state must give the losses of a run that was never stopped.
  const std::vector<std::string> losses = SplitWords(Metric("loss")),
                                 expected =
                                     SplitWords(scratch_.Read("digits/checkpoint-v1.losses"));
  ASSERT_EQ(losses.size(), expected.size());
  for (std::size_t i = 0; i < losses.size(); ++i)
    EXPECT_NEAR(std::stod(losses[i]) / std::stod(expected[i]), 1, 1e-3);
}

TEST_F(AsrTrain, SkipsNamesAndCountsWhatItCannotTrainOn) {
  const std::string options =
      "--num-epochs=2 --batch-seconds=100 --cmvn=none --max-utterance-seconds=3";
  Succeeds(
      "cp digits/a.wav noise.wav; echo quiet noise.wav >> data/wav.scp; echo quiet >> data/text\n" +
      Train(options, "clean"));
  Succeeds(R"(
    head -c 1000 digits/a.wav > short.wav
    printf '%s\n' 'gone gone.wav' 'garbled data/text' 'short short.wav' 'wordy digits/a.wav' 'untold digits/a.wav' >> data/wav.scp
    printf '%s\n' 'gone one' 'garbled one' 'short one' >> data/text
    echo 'lengthy perturb-speed --speed=0.5 digits/a.wav - |' >> data/wav.scp
    echo lengthy one >> data/text
    echo wordy $(seq 300 | sed 's/.*/two/') >> data/text
    )" + Train(options));
  for (const char *id : {"gone", "garbled", "short", "wordy", "lengthy", "untold"})
    EXPECT_THAT(log_, testing::ContainsRegex(fmt::format("WARNING[^\n]*{}", id)));
  EXPECT_THAT(log_, testing::HasSubstr("Utterances skipped: 6 in training"));
  EXPECT_EQ(Metric("utterances"), "4 4 ");
  EXPECT_EQ(Metric("skipped"), "6 6 ");
  Succeeds("cmp exp/final.safetensors clean/final.safetensors");
}

TEST_F(AsrTrain, AnUtteranceFoundBadWhenReadDoesNotHarmItsBatch) {
  StoreFeatures();
  Succeeds(R"(
    copy-feats 'scp:head -n 1 stored/feats.scp |' ark,t:- | sed '1s/a/broken/; 5s/[0-9.]\+/nan/' |
      copy-feats ark:- ark,scp:broken.ark,broken.scp
    copy-feats scp:broken.scp ark,t:- | sed '1s/broken/huge/; s/-\?nan/1e20/' |
      copy-feats ark:- ark,scp:huge.ark,huge.scp
    cat broken.scp huge.scp >> stored/feats.scp
    printf '%s one\n' broken huge >> stored/text)");
  Succeeds(Train("--num-epochs=1 --batch-seconds=100", "exp", "stored"));
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING: Skipping[^\n]*broken"));
  EXPECT_EQ(Metric("utterances") + Metric("skipped"), "3 2 ");
  Fails(
      "cp -r stored dev; cp broken.scp dev/feats.scp\n"
      "asr-train --max-steps=1 stored dev digits other",
      "No utterance of dev can be read");
  EXPECT_GT(std::stod(Metric("loss")), 0);
}

TEST_F(AsrTrain, TrainsEachObjectiveOnNothingButEmptyTranscripts) {
  Succeeds("sed -i 's/ .*//' data/text");
  for (const std::string objective : {"ctc", "pruned-transducer", "cr-ctc", "mmi"}) {
    Succeeds(
        "rm -rf exp\n" +
        Train("--max-steps=1 --batch-seconds=100 --ctc-warmup-steps=0 --objective=" + objective));
    EXPECT_EQ(Metric("utterances"), "3 ");
    EXPECT_GT(std::stod(Metric("loss")), 0);
    Succeeds("asr-transcribe --method=beam exp/final.safetensors digits/a.wav");
  }
}

TEST_F(AsrTrain, AConformerWithBatchNormAndEveryObjectiveResumesBitForBit) {
  const std::string options = "--conformer-norm=batch --objective=pruned-transducer,mmi,cr-ctc";
  Succeeds(TrainConformer(options + " --num-threads=1", "digits", "straight") +
           TrainConformer(options + " --max-steps=2") + TrainConformer(options) +
           "cmp exp/final.safetensors straight/final.safetensors");
  EXPECT_EQ(Signs("pruned_loss") + Signs("ctc_loss") + Signs("consistency_loss"), "PPPPPPPPP");
  EXPECT_EQ(Metric("utterances"), "3 3 3 ");
  EXPECT_THAT(Succeeds("asr-info exp/final.safetensors"),
              testing::AllOf(testing::HasSubstr("encoder: conformer"),
                             testing::HasSubstr("token bigram: 12 pairs")));
  EXPECT_EQ(Succeeds("asr-decode exp/final.safetensors data - | cut -d' ' -f1"), "a\nb\nc\n");
}

TEST_F(AsrTrain, MmiWarmsUpWithCtcAndNamesWhatItSkips) {
  Succeeds(R"(
    echo wordy digits/a.wav >> data/wav.scp
    echo wordy $(seq 30 | sed 's/.*/two/') >> data/text
    )" + TrainConformer("--objective=mmi"));
  EXPECT_THAT(log_, testing::ContainsRegex("Skipping[^\n]*wordy"));
  EXPECT_EQ(Signs("ctc_loss") + " " + Signs("mmi_loss"), "P00 0PP");
}

TEST_F(AsrTrain, MmiTakesADenominatorOfHigherOrder) {
  const std::string options = "--objective=mmi --den-graph=";
  Succeeds(
      "bpe-encode digits < data/text | ngram-train --order=3 - den.arpa\n"
      "arpa2fst den.arpa den.fst\n"
      "echo odd digits/a.wav >> data/wav.scp; echo odd zero >> data/text\n" +
      TrainConformer(options + "den.arpa"));
  EXPECT_THAT(log_, testing::ContainsRegex("Utterance odd: den.arpa has no path for .zero"));
  EXPECT_EQ(Signs("mmi_loss"), "0PP");
  Fails("bpe-encode digits < digits/text | ngram-train --order=2 - other.arpa\n" +
            TrainConformer(options + "other.arpa"),
        "another run: the hash of --den-graph");
  Succeeds("rm -r exp\n" + TrainConformer(options + "den.fst"));
  EXPECT_EQ(Signs("mmi_loss"), "0PP");
  Fails(TrainConformer(options + "nowhere"), "nowhere");
  Fails(TrainConformer("--den-graph=den.fst"), "--den-graph needs --objective=mmi");
}

TEST_F(AsrTrain, TrainsOnPhonesWithSeveralPronunciationsAndOptionalSilence) {
  scratch_.Write("lexicon",
                 "<sil> SIL\nnine N AY N\nseven S EH V AH N\nseven S EH V N\n"
                 "five F AY V\nfour F AO R\neight EY T\nsix S IH K S\n");
  Succeeds(R"(
    awk '{ $1 = NR; print }' lexicon > phones
    bpe-train --model-type=word --vocab-size=17 phones lang
    printf '%s digits/a.wav\n' quiet strange >> data/wav.scp
    printf '%s\n' quiet 'strange zero' >> data/text
    )" + TrainConformer("--objective=mmi,cr-ctc --lexicon=lexicon", "lang"));
  EXPECT_THAT(log_, testing::ContainsRegex("Utterance strange: The word .zero. is not in lexicon"));
  EXPECT_EQ(Metric("utterances") + Signs("ctc_loss") + Signs("mmi_loss"), "4 4 4 PPP0PP");
  Fails("echo four F AO >> lexicon\n" +
            TrainConformer("--objective=mmi,cr-ctc --lexicon=lexicon", "lang"),
        "another run: the training data");
}

TEST_F(AsrTrain, TextThatTheTokeniserDoesNotKnowStopsTraining) {
  Succeeds("sed -i 's/five/fifty/' data/text\n" + Train("--max-steps=1", "few"));
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING: 1 of the 10 tokens[^\n]*fifty"));
  Fails("sed -i 's/ .*/\\U&/' data/text\n" + Train(""),
        "10 of the 10 tokens of data/text are <unk>.*FOUR.*three.*letter case");
  Succeeds("test ! -e exp");
}

TEST_F(AsrTrain, FeaturesOfUnknownOriginNeedTheirSettingsForAudio) {
  StoreFeatures();
  Succeeds(Train("--max-steps=2 --delta-order=2 --cmvn=speaker", "exp", "stored"));
  EXPECT_THAT(log_, testing::HasSubstr("stored features only"));
  Fails("asr-transcribe exp/final.safetensors digits/a.wav", "unknown origin.*--feature-config");
  EXPECT_EQ(Succeeds("asr-decode exp/final.safetensors stored -"),
            Succeeds("asr-decode --features=audio --feature-config=fbank.conf "
                     "exp/final.safetensors stored -"));
  Succeeds(Train("--max-steps=2 --delta-order=2 --cmvn=speaker --feature-config=fbank.conf", "exp",
                 "stored") +
           "asr-transcribe exp/final.safetensors digits/a.wav");
}

TEST_F(AsrTrain, BadInputGivesOneMessageAndNoPartialFile) {
  Fails(Train("--num-epoch=1"), "--num-epoch");
  Fails(Train("", "exp", "nowhere"), "nowhere");
  Fails("asr-train data data data exp", "data/bpe.model");
  EXPECT_THAT(scratch_.List(), testing::ElementsAre("data", "digits", "model"));

  Succeeds(Train("--max-steps=1"));
  Fails("flock exp " + Train(""), "exp is in use by another process");
  Fails("mkdir done; cp model done/final.safetensors\n" + Train("", "done"),
        "done/final.safetensors exists");
  Fails("truncate -s -9 exp/checkpoint.safetensors\n" + Train(""), "exp/checkpoint.safetensors");
  Fails("sed -i 's/digits/gone/' data/wav.scp\n" + Train("", "other"),
        "gone/[abc].wav: No such file");
}

}  // namespace
}  // namespace jebena
