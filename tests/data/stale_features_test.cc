#include <gmock/gmock.h>

#include <algorithm>

#include "audio/audio_file.h"
#include "data/check/feature_match.h"
#include "data/dir/location.h"
#include "support/paths.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

TEST(CommandWords, TellsProgramsFromWhatTheyRead) {
  const CommandWords words =
      CommandWords::Parse(R"(A=1 sox 'my a.wav' b\ c 2>&1 >out|"/x/y z" --in=d <e && (f))");
  EXPECT_THAT(words.programs, testing::ElementsAre("sox", "/x/y z", "f"));
  EXPECT_THAT(words.arguments, testing::ElementsAre("A=1", "my a.wav", "b c", "2", "--in=d", "e"));
}

// `d` has stored features of a file, of a command's output and of a segment.
class StoredFeatures : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    scratch_.Write("d/wav.scp", "a audio/a.wav\nb cat 'audio/b 1.wav' |\nc audio/c.wav\n");
    scratch_.Write("d/segments", "a a 0 -1\nb b 0 -1\nc c 0 0.5\n");
    Succeeds(R"(set -e
      mkdir audio && cp digits/{a,c}.wav audio && cp digits/b.wav 'audio/b 1.wav' && cp digits/text d
      chmod u+w audio/* && touch -d 2001-01-01 audio/*
      asr-info model | sed -n 's/^features: //p' | tr ' ' '\n' >d/feats.conf
      grep -v -e --delta d/feats.conf >fbank.conf
      extract-segments scp:d/wav.scp d/segments ark:- |
        compute-fbank-feats --config=fbank.conf ark:- ark:- |
        add-deltas $(grep -e --delta d/feats.conf) ark:- ark,scp:d.ark,d/feats.scp
      stamp-audio d d/utt2stamp)");
  }

  // Keeps the size.
  static std::string Edit(const std::string &path) {
    return "printf noise | dd of='" + path + "' bs=1 seek=999 conv=notrunc status=none\n";
  }
};

TEST_F(StoredFeatures, OutliveMovedCopiedAndDeletedAudio) {
  const std::string expected = Succeeds("asr-decode model d -");
  for (const char *change :
       {"touch audio/*", "cp -r audio new; sed -i s/audio/new/ d/wav.scp", "rm -r new"}) {
    EXPECT_EQ(Succeeds(std::string(change) + "; asr-decode model d -"), expected) << change;
    EXPECT_THAT(log_, testing::Not(testing::HasSubstr("stale"))) << change;
  }
}

TEST_F(StoredFeatures, OfUnknownSettingsMustBeThoseOfTheModel) {
  const std::string expected = Succeeds("asr-decode model d -");
  EXPECT_EQ(Succeeds("mv d/feats.conf .; asr-decode model d -"), expected);
  Succeeds(R"(extract-segments scp:d/wav.scp d/segments ark:- |
    compute-fbank-feats --config=fbank.conf --low-freq=300 ark:- ark:- |
    add-deltas $(grep -e --delta feats.conf) ark:- ark,scp:d.ark,d/feats.scp)");
  Fails("asr-decode model d -", "stored features of d are not what .* give from its audio");
  Succeeds("mv feats.conf d; asr-decode model d -");
}

TEST_F(StoredFeatures, AreRefusedByEveryToolOnceTheAudioChanges) {
  Succeeds(Edit("audio/b 1.wav"));
  for (const char *command :
       {"asr-decode model d -", "asr-align model d -", "asr-train d d digits exp"})
    Fails(command, "audio of 'b'.*has changed.*stale features for 1 utterance");
  EXPECT_THAT(Succeeds("! validate-data-dir --allow-pipes d"),
              testing::HasSubstr("error: stale features: d/feats.scp: The audio of 'b'"));
  Succeeds("asr-decode --features=audio model d - && asr-decode --features=stored model d -");
  EXPECT_THAT(log_, testing::HasSubstr("WARNING: The audio of 'b'"));
}

TEST_F(StoredFeatures, NoticeAMovedSegmentAndAnotherRecording) {
  Fails("sed -i 's/0 0.5/0.1 0.6/' d/segments; asr-decode model d -", "segment of 'c' has changed");
  Fails("sed -i s/a.wav/c.wav/ d/wav.scp; asr-decode model d -", "audio of 'a'.*2 utterances");
}

TEST_F(StoredFeatures, StayStaleThroughTheToolsThatRearrangeThem) {
  Succeeds(Edit("audio/a.wav") + R"(set -e
    echo stray >>d/text && fix-data-dir --allow-pipes d
    echo a | subset-data-dir --utt-list=- d one rest
    split-data-dir one 1 && rm rest/utt2stamp && combine-data-dirs rest one/split1/1 all)");
  Fails("asr-decode model all -", "audio of 'a'.*1 utterance");
}

TEST_F(StoredFeatures, WithoutStampsWorkButShowSignsOfChange) {
  Succeeds("rm d/utt2stamp; asr-decode model d -");
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("stale")));
  Succeeds("touch -d tomorrow audio/b*; asr-decode model d -");
  EXPECT_THAT(log_, testing::Not(testing::HasSubstr("stale")));
  Succeeds("asr-decode --allow-pipes=false model d -");
  EXPECT_THAT(log_, testing::HasSubstr("The audio of 'b' is newer"));
  Succeeds("touch -d yesterday audio/b*");
  Fails("sed -i 's/0 0.5/0 0.2/' d/segments; asr-decode model d -", "segment of 'c' lasts 0.20 s");
  Fails("cat digits/c.wav >audio/a.wav; touch -d tomorrow audio/a.wav; asr-decode model d -",
        "audio of 'a' lasts 1.31 s");
}

TEST_F(StoredFeatures, WithoutStampsAreComparedWithAudioThatMayBeNewer) {
  Wave wave = ReadWave(scratch_.Path("audio/a.wav"));
  std::reverse(wave.samples.Data(), wave.samples.Data() + wave.NumSamples());
  scratch_.Write("reversed.wav", WavBytes(wave));
  Succeeds("rm d/utt2stamp; touch -d 2002-01-01 d.ark; touch -d 2001-01-01 d/* reversed.wav");
  for (const std::string settings : {"true", "rm d/feats.conf"}) {
    Succeeds(settings + "; cp digits/a.wav audio; asr-decode model d -");
    EXPECT_THAT(log_, testing::Not(testing::HasSubstr("stale")));
    for (const std::string copy : {"cp", "cp -p"})
      Fails(copy + " reversed.wav audio/a.wav; asr-decode model d -",
            "audio of 'a', 'audio/a.wav', does not match.*for 1 utterance");
    Fails("cp digits/a.wav audio; sed -i 's/0 0.5/0.4 0.9/' d/segments; asr-decode model d -",
          "audio of 'c'.*does not match");
    Succeeds("sed -i 's/0.4 0.9/0 0.5/' d/segments");
  }
}

TEST_F(StoredFeatures, WithoutStampsOrSettingsShowAShortEdit) {
  Wave wave = ReadWave(scratch_.Path("audio/a.wav"));
  std::fill_n(wave.samples.Data() + wave.NumSamples() / 2, wave.sample_rate / 10, 0);
  Succeeds("rm d/{utt2stamp,feats.conf}; touch -d 2002-01-01 d.ark");
  scratch_.Write("audio/a.wav", WavBytes(wave));
  EXPECT_THAT(Succeeds("! validate-data-dir --allow-pipes d"),
              testing::HasSubstr("error: stale features: d/feats.scp: The audio of 'a'"));
  // The model's settings find it even in a copy, where the times tell nothing.
  Fails("touch audio/*; asr-decode model d -", "audio of 'a'.*does not match.*for 1 utterance");
  Succeeds("cp digits/a.wav audio; asr-decode model d - && validate-data-dir --allow-pipes d");
}

TEST_F(StoredFeatures, OfOtherToolsMatchTheirOwnAudioAlone) {
  Succeeds("rm d/{utt2stamp,feats.conf,segments}; cp data/wav.scp d");
  for (const std::string maker :
       {"compute-mfcc-feats $in ark:- | add-deltas ark:- ark:-",
        "compute-mfcc-feats --use-energy=false --snip-edges=false $in ark:-",
        "compute-fbank-feats --subtract-mean --num-mel-bins=40 $in ark:-",
        "compute-fbank-feats --frame-shift=16 --frame-length=32 $in ark:-"}) {
    Succeeds("cp data/wav.scp d; in='--allow-downsample scp:d/wav.scp'; " + maker +
             " | copy-feats --compress ark:- ark,scp:d.ark,d/feats.scp; touch -d 2001-01-01 d.ark");
    EXPECT_THAT(Succeeds("validate-data-dir d"), testing::Not(testing::HasSubstr("stale")))
        << maker;
    EXPECT_THAT(Succeeds("sed -i s/a.wav/b.wav/ d/wav.scp; ! validate-data-dir d"),
                testing::HasSubstr("error: stale features: d/feats.scp: The audio of 'a'"));
  }
}

TEST(FeatureMatch, WithoutSettingsSilenceIsNoSpeechButCannotBeToldFromOtherSilence) {
  const Wave speech = ReadWave(DataPath("fbank/slt-a.wav"));
  const Wave silence{speech.sample_rate, Matrix(1, speech.NumSamples())};
  const FeatureExtractor extractor{FeatureConfig()};
  EXPECT_EQ(FollowsLoudnessOf(extractor.Compute(speech), 100, silence), false);
  EXPECT_EQ(FollowsLoudnessOf(extractor.Compute(silence, RandomKey(1)), 100, silence),
            std::nullopt);
}

TEST(FeatureMatch, WithSettingsAllowsDitherButNoEditOrOtherVolume) {
  Wave wave = ReadWave(DataPath("digits/a.wav"));
  std::fill_n(wave.samples.Data(), 4000, 0);
  const FeatureExtractor extractor{FeatureConfig()};
  const Matrix stored = extractor.Compute(wave, RandomKey(1));
  EXPECT_TRUE(AreFeaturesOf(stored, wave, extractor));
  Wave edited = wave;
  std::fill_n(edited.samples.Data() + 8000, 2400, 0.01f);
  EXPECT_FALSE(AreFeaturesOf(stored, edited, extractor));
  for (Index i = 0; i < wave.NumSamples(); ++i) wave.samples(0, i) /= 2;
  EXPECT_FALSE(AreFeaturesOf(stored, wave, extractor));
}

TEST_F(StoredFeatures, NoticeAudioThatACommandNamesByAVariableOrAPattern) {
  for (const std::string name : {"$PWD/audio/a.wav", "audio/a.wa?", "file:audio/a.wav"}) {
    scratch_.Write("d/wav.scp", "a cat " + name + " |\nb audio/c.wav\nc audio/c.wav\n");
    Succeeds("stamp-audio d before; echo >>audio/a.wav");
    EXPECT_THAT(Succeeds("stamp-audio --since=before d after"), testing::HasSubstr("audio of 'a'"));
  }
}

TEST_F(StoredFeatures, StampAudioNamesTheFirstDifference) {
  const std::string compare = "stamp-audio --since=d/utt2stamp d new";
  EXPECT_EQ(Succeeds(compare), "");
  EXPECT_EQ(Succeeds("sed -i /^c/d d/segments; " + compare),
            "The utterance 'c' has been removed.\n");
  EXPECT_EQ(Succeeds("echo x c 0 1 >>d/segments; " + compare),
            "The utterance 'x' has been added.\n");
}

}  // namespace
}  // namespace jebena
