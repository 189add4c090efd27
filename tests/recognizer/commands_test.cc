// Decoding under a grammar. The clips of JoinedDigits say "nine seven seven", "five four eight" and
// "four eight six four".

#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "recognizer/jebena.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/speech_tools.h"
#include "support/waves.h"

namespace jebena {
namespace {

constexpr char kDigitRule[] =
    "<d> = zero | one | two | three | four | five | six | seven | eight | nine;\n";

class Commands : public SpeechToolTest {
 protected:
  void MakeGraphOf(const std::string &option, const std::string &text) {
    scratch_.Write("grammar", text);
    // The models differ in the order of their tokens.
    Succeeds("for m in model pauses causal; do make-graph --" + option +
             "=grammar digits/$m-v1.safetensors $m-graph; done");
  }

  // Each passage as its words and tags, or as "?" if it is rejected, with "|" between.
  static std::string Summary(const std::vector<Passage> &passages) {
    std::vector<std::string> parts;
    double last_end = 0;
    for (const Passage &passage : passages) {
      EXPECT_GE(passage.start, last_end - 1e-6);
      last_end = passage.end;
      if (passage.IsEmpty()) continue;
      parts.push_back(passage.is_rejected ? "?" + passage.Text() : passage.Text());
      for (const std::string &tag : passage.tags) parts.back() += " {" + tag + "}";
    }
    return Join(parts, "|");
  }

  Recognizer Open(const std::string &model, std::vector<std::string> options) const {
    options.push_back("--graph=" + scratch_.Path(model + "-graph"));
    return Recognizer(DataPath("digits/" + model + "-v1.safetensors"), options);
  }

  std::string OfFile(const Wave &wave, const std::vector<std::string> &options = {}) const {
    std::vector<Passage> passages;
    Open("pauses", options)
        .TranscribeFiles(
            {scratch_.Write("x.wav", WavBytes(wave))},
            {[&](const Origin &, const Passage &heard) { passages.push_back(heard); }});
    return Summary(passages);
  }

  std::string OfStream(const std::string &model, const Wave &wave,
                       const std::vector<std::string> &options = {}) const {
    Stream stream = Open(model, options).OpenStream(wave.sample_rate);
    std::vector<Passage> passages;
    for (Index t = 0, block = 3000; t < wave.NumSamples(); t += block) {
      for (Passage &passage :
           stream.Accept(wave.samples.Data() + t, std::min(block, wave.NumSamples() - t)))
        passages.push_back(std::move(passage));
      stream.Partial();
    }
    for (Passage &passage : stream.Finish()) passages.push_back(std::move(passage));
    return Summary(passages);
  }

  void ExpectEverywhere(const Wave &wave, const std::string &expected,
                        std::vector<std::string> options = {}) const {
    EXPECT_EQ(OfFile(wave, options), expected);
    EXPECT_EQ(OfStream("pauses", wave, options), expected);
    EXPECT_EQ(OfStream("causal", wave, options), expected);
    options.emplace_back("--head=ctc");
    EXPECT_EQ(OfFile(wave, options), expected);
  }
};

TEST_F(Commands, ASentenceGoesOnOverAnyPauseAndTheNextFollowsIt) {
  MakeGraphOf("jsgf", std::string(kDigitRule) + "public <s> = <d> <d> <d> <d> <d> {five};");
  const Wave wave = JoinedDigits(3, 4).wave;
  ExpectEverywhere(wave, "nine seven seven five four {five}|eight four eight six four {five}");
  ExpectEverywhere(wave, "?|?|?", {"--longest-pause-seconds=2"});
}

TEST_F(Commands, AnUnfinishedSentenceIsRejected) {
  MakeGraphOf("jsgf", std::string(kDigitRule) + "public <s> = <d> <d> <d> <d> <d> <d>;");
  ExpectEverywhere(JoinedDigits(3, 2).wave, "nine seven seven five four eight|?");
}

TEST_F(Commands, AfterAFalseStartSentencesAreInStepAgain) {
  MakeGraphOf("jsgf", std::string(kDigitRule) + "public <s> = <d> <d> <d> <d>;");
  Wave wave = JoinedDigits(3, 2).wave;
  const JoinedDigits two(2, 2);  // The second clip falls silent.
  std::fill(wave.samples.Data() + static_cast<Index>(two.clips[1].start * wave.sample_rate),
            wave.samples.Data() + static_cast<Index>(two.clips[1].end * wave.sample_rate), 0.0f);
  EXPECT_EQ(OfStream("pauses", wave), "?|four eight six four");
}

TEST_F(Commands, OtherSpeechIsRejectedEvenIfItHoldsACommand) {
  MakeGraphOf("phrases", "Nine, 7 SEVEN! {a}\nfive four\nsix\none two three\n");
  ExpectEverywhere(JoinedDigits(4, 2).wave, "Nine, 7 SEVEN! {a}|?|?|Nine, 7 SEVEN! {a}");
  EXPECT_EQ(OfFile(JoinedDigits(2, 2).wave, {"--rejection-margin=100"}),
            "Nine, 7 SEVEN! {a}|five four");
}

TEST_F(Commands, OnlyAStreamEndsASentenceAtAnEndpointThoughItCouldGoOn) {
  MakeGraphOf("jsgf", "public <s> = nine seven seven [five four eight];");
  const Wave wave = JoinedDigits(2, 3).wave;
  EXPECT_EQ(OfFile(wave), "nine seven seven five four eight");
  for (const char *model : {"pauses", "causal"}) {
    EXPECT_EQ(OfStream(model, wave), "nine seven seven|?");
    EXPECT_EQ(OfStream(model, wave, {"--endpoint-seconds=6"}), "nine seven seven five four eight");
  }
}

TEST_F(Commands, NoWordIsLostWherePiecesOverlap) {
  MakeGraphOf("jsgf", std::string(kDigitRule) + "public <s> = <d>+;");
  const JoinedDigits digits(12, 0);
  const Passage heard = Open("pauses", {"--piece-seconds=3"})
                            .Transcribe(digits.wave.samples.Data(), digits.wave.NumSamples(),
                                        digits.wave.sample_rate);
  EXPECT_EQ(heard.Text(), digits.Text());
}

TEST_F(Commands, HissGivesNothing) {
  MakeGraphOf("phrases", "four\neight\nsix\n");
  Wave hiss = Tone(0, 16000 * 5);
  hiss.samples = RandomFeatures(1, hiss.NumSamples(), 1);
  for (Index t = 0; t < hiss.NumSamples(); ++t) hiss.samples(0, t) *= 0.002f;
  ExpectEverywhere(hiss, "");
}

TEST_F(Commands, JsonHasTagsAndMarksWhatIsRejected) {
  MakeGraphOf("phrases", "nine seven seven {a\"b} {c}\n");
  const auto json = [&](const std::string &options) {
    return Succeeds("asr-decode --graph=model-graph --format=json " + options +
                    " model data - | sed -E 's/\"start.*\"text\"://; s/\"words\":\\[[^]]*\\],//'");
  };
  const std::string rest = R"({"id":"b","","rejected":true}
{"id":"c","","rejected":true}
)";
  EXPECT_EQ(json(""), R"({"id":"a","nine seven seven","tags":["a\"b","c"]})" + ("\n" + rest));
  EXPECT_EQ(json("--calibration=1,-20 --min-confidence=0.5"),
            R"({"id":"a","","rejected":true})" + ("\n" + rest));
  EXPECT_EQ(Succeeds("asr-decode --graph=model-graph --nbest=2 model data - | grep -e -1"),
            "a-1 nine seven seven\nb-1\nc-1\n");
}

TEST_F(Commands, AStoredGraphOfVersion3HasSentences) {
  Succeeds("ln -s '" + DataPath("graph/v3") + "' pauses-graph");
  EXPECT_EQ(OfFile(JoinedDigits(2, 2).wave), "nine seven seven {lucky}|?");
}

TEST_F(Commands, AnNgramModelsFstRejectsNothing) {
  Succeeds(R"(
    ngram-train --order=2 data/text - | arpa2fst --disambig-symbol=#0 - G.fst
    make-graph --grammar=G.fst model graph
    grep -q jebena-graph-1 graph/LG.fst)");
}

TEST_F(Commands, MinConfidenceLeavesOutWordsAndCalibrationFollowsTheTranscripts) {
  const auto words = [&](const std::string &options) {
    return Succeeds("asr-decode --format=ctm " + options + " model data - | cut -d ' ' -f 5,6");
  };
  EXPECT_EQ(words("--min-confidence=0.01"), words(""));
  EXPECT_EQ(words("--calibration=1,-20 --min-confidence=0.5"), "");
  Fails("asr-calibrate model data out", "10 right words and 0 wrong ones");
  // Each clip is there three times, and once with no words: two thirds of the words are right.
  Succeeds(R"(
    awk '{ print "1" $0; print "2" $0; print "3" $0 }' data/wav.scp | sort -o data/wav.scp
    awk '{ print "1" $0; print "2" $0; print "3" $1 }' digits/text | sort > data/text
    asr-calibrate model data fit.conf)");
  const std::vector<std::string> fields = SplitWords(words("--config=fit.conf"));
  ASSERT_EQ(fields.size(), 60);
  double sum = 0;
  for (Index i = 1; i < Size(fields); i += 2) sum += ParseNumber<double>(fields[i]).value_or(0);
  EXPECT_NEAR(sum / 30, 2.0 / 3, 0.03);
  Fails("asr-decode --calibration=0,1 model data out", "--calibration must be");
  Fails("asr-decode --min-confidence=90 model data out", "--min-confidence is 90");
}

}  // namespace
}  // namespace jebena
