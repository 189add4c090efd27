#include <gmock/gmock.h>

#include <map>

#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

class HoldOutData : public SpeechToolTest {
 protected:
  // Adds 2 s of a tone as an utterance of `all`. Those of one pitch are copies.
  void Add(const std::string &id, const std::string &speaker, int pitch) {
    scratch_.Write(id + ".wav", WavBytes(Tone(pitch, 32000)));
    tables_["wav.scp"] += id + " " + id + ".wav\n";
    tables_["text"] += id + " word\n";
    tables_["utt2spk"] += id + " " + speaker + "\n";
    tables_["utt2dur"] += id + " 2\n";
    for (const auto &[name, text] : tables_) scratch_.Write("all/" + name, text);
  }

  void AddSpeaker(const std::string &speaker, int count) {
    for (int i = 0; i < count; ++i, ++num_tones_)
      Add(speaker + std::to_string(num_tones_), speaker, 200 + num_tones_);
  }

  std::string Ids(const std::string &table) {
    return Succeeds("cut -d' ' -f1 " + table + " | xargs");
  }

  const std::string split_ = "hold-out-data --history=history ";
  std::map<std::string, std::string> tables_;
  int num_tones_ = 0;
};

TEST_F(HoldOutData, AGrowingCorpusKeepsItsTestVoiceAndHoldsOutNothingTrainedOn) {
  for (const char *speaker : {"ann", "bob", "cy", "di"}) AddSpeaker(speaker, 3);
  Succeeds(split_ + "all out; cp -r out first; " + split_ + "all out; diff -r first out");
  const std::string voice = Succeeds("cut -d' ' -f1 out/test/spk2utt | tr -d '\\n'");
  AddSpeaker(voice, 9);
  EXPECT_EQ(Succeeds(split_ + "all out; cut -d' ' -f1 out/test/spk2utt"), voice + "\n");
  for (const char *speaker : {"ann", "bob", "cy", "di"}) AddSpeaker(speaker, 9);
  EXPECT_EQ(Succeeds(split_ + "all out; sort first/train/wav.scp out/{dev,test}/wav.scp | uniq -d"),
            "");
  EXPECT_EQ(Succeeds("wc -l <out/dev/text"), "6\n") << "A tenth of 57, rounded up.";
}

TEST_F(HoldOutData, KnowsAudioThatWasRenamedAndConverted) {
  AddSpeaker("ann", 10);
  Succeeds(split_ + "all out");
  const std::string test = Ids("out/test/text");
  // The copies have a longer header, so their bytes differ.
  Succeeds(R"(for file in ann*.wav; do { cat $file; printf 'LIST\0\0\0\0'; } >x$file; rm $file; done
              sed -i s/ann/xann/g all/*; )" +
           split_ + "all out");
  EXPECT_EQ(Ids("out/test/text"), "x" + test);
}

TEST_F(HoldOutData, GoesByNamesWhenACorpusWasMovedAndAltered) {
  for (const char *speaker : {"ann", "bob", "cy", "di"}) AddSpeaker(speaker, 3);
  const std::string voice = Succeeds("hold-out-data all out; cut -d' ' -f1 out/test/spk2utt");
  const std::string other = voice == "ann\n" ? "bob" : "ann";
  Succeeds(split_ + "--test-speakers=" + other + " all out");
  Succeeds(
      "mkdir new; for f in *.wav; do perturb-speed --speed=0.99 $f new/$f; done\n"
      "sed -i 's| | new/|' all/wav.scp; " +
      split_ + "all out");
  EXPECT_EQ(Ids("out/test/spk2utt"), other + "\n");
  // The ids alone must do, once the speakers have other names too.
  const std::string test = Ids("out/test/text");
  Succeeds(
      "mkdir newer; for f in *.wav; do perturb-speed --speed=0.98 $f newer/$f; done\n"
      "sed -i s/new/newer/ all/wav.scp; sed -i 's/$/-renamed/' all/utt2spk; " +
      split_ + "all out");
  EXPECT_EQ(Ids("out/test/text"), test);
}

TEST_F(HoldOutData, ScoresOnTranscriptsAndTrainsOnNoLabelsOfThoseVoices) {
  for (char name = 'a'; name <= 'l'; ++name) AddSpeaker(std::string(1, name), 3);
  // Four speakers have transcripts for two of their utterances.
  Succeeds(
      "awk '!/^[a-d]/ || NR % 3 == 0 { print $1, \"model\" }' all/text >all/utt2labeller\n"
      "hold-out-data all out");
  EXPECT_THAT(Succeeds("cat out/{dev,test}/spk2utt"),
              testing::MatchesRegex("([a-d] [a-d][0-9]+ [a-d][0-9]+\n){2}"));
  EXPECT_EQ(Succeeds("cat out/{dev,test}/utt2labeller 2>/dev/null | wc -l; wc -l <out/train/text"),
            "0\n30\n");
  EXPECT_EQ(Succeeds("cut -d' ' -f1 out/*/spk2utt | sort | uniq -d"), "");
}

TEST_F(HoldOutData, LeavesCopiesOfHeldOutAudioOutOfTraining) {
  AddSpeaker("ann", 6);
  Add("bob0", "bob", 200);
  Succeeds("hold-out-data --test-speakers=bob all out");
  EXPECT_THAT(log_, testing::HasSubstr("1 utterance out of training, such as 'ann0'"));
  EXPECT_EQ(Succeeds("cat out/{train,dev}/text | cut -d' ' -f1 | sort | xargs"),
            "ann1 ann2 ann3 ann4 ann5\n");
}

TEST_F(HoldOutData, RefusesANamedSetThatWasTrainedOnEvenIfCutDifferently) {
  AddSpeaker("ann", 6);
  AddSpeaker("bob", 2);
  AddSpeaker("cy", 2);
  AddSpeaker("di", 2);
  Succeeds(split_ + "--test-speakers=bob --dev-speakers=cy all out; cp history before");
  Fails(split_ + "--test-speakers=di all out", "2 utterances, such as 'di10'.*trained on");
  Succeeds(
      "mkdir mine; cp ann0.wav copy.wav; echo r copy.wav >mine/wav.scp\n"
      "echo part r 0.5 1.5 >mine/segments; echo part word >mine/text");
  Fails(split_ + "--test=mine all out", "'part'.*trained on");
  Fails("record-split --history=history out/train out/dev mine", "'part'.*trained on");
  Fails("echo 'test 1' >damaged; hold-out-data --history=damaged all out", "damaged:1");
  Succeeds("cmp history before && " + split_ + "--has-trained=false --test-speakers=di all out");
  Succeeds(split_ + "--test-speakers=di all out");
  EXPECT_EQ(Ids("out/test/spk2utt"), "di\n");
}

}  // namespace
}  // namespace jebena
