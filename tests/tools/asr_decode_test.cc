#include <fmt/format.h>
#include <gmock/gmock.h>

#include <utility>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "io/safetensors.h"
#include "support/paths.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

class AsrDecode : public SpeechToolTest {
 protected:
  std::string Words(const std::string &id) {
    return Succeeds("sed -n 's/^" + id + " //p' data/text");
  }

  // Writes the model again, with a valid checksum, after replacing some of one metadata value.
  void WriteChangedModel(const std::string &key, const std::string &from, const std::string &to) {
    const SafetensorsReader model(scratch_.Path("model"));
    SafetensorsWriter changed;
    for (auto [name, value] : model.Metadata())
      changed.SetMetadata(name,
                          name == key ? value.replace(value.find(from), from.size(), to) : value);
    for (const std::string &name : model.Names()) changed.Add(name, model.Get(name));
    changed.Write(scratch_.Path("changed"));
  }
};

TEST_F(AsrDecode, AVersion1ModelKeepsGivingItsWords) {
  for (const char *options : {"", "--method=beam", "--head=ctc", "--head=ctc --method=beam",
                              "--batch-seconds=0.1", "--num-threads=3"})
    EXPECT_EQ(Succeeds(fmt::format("asr-decode {} model data -", options)),
              scratch_.Read("data/text"))
        << options;
  EXPECT_THAT(Succeeds("asr-info --tensors model"),
              testing::AllOf(testing::HasSubstr("heads: transducer ctc\n"),
                             testing::HasSubstr("format version: 1\n"),
                             testing::HasSubstr("vocabulary size: 13\n"),
                             testing::HasSubstr("joiner.output_linear.bias [13]\n")));
}

TEST_F(AsrDecode, StoredFeaturesGiveTheWordsOfTheAudio) {
  Succeeds(R"(
    asr-info model | sed -n 's/^features: //p' | tr ' ' '\n' > data/feats.conf
    compute-fbank-feats $(grep -v delta data/feats.conf) scp:data/wav.scp ark:- |
      add-deltas --delta-order=1 ark:- ark,scp:feats.ark,data/feats.scp
    mv data/text text
    rm data/wav.scp
    asr-decode model data hyp
    cmp hyp text
    rm hyp
    truncate -s -100 feats.ark)");
  Fails("asr-decode model data hyp", "feats.ark.*(truncated|ends)");
  Succeeds("test ! -e hyp; echo --low-freq=99 >> data/feats.conf");
  Fails("asr-decode model data hyp", "data/feats.conf");
}

TEST_F(AsrDecode, StoredFeaturesOfStereoAudioGiveItsWords) {
  Wave stereo = ReadWave(scratch_.Path("digits/a.wav"));
  const Matrix speech = std::exchange(stereo.samples, Matrix(2, stereo.NumSamples()));
  std::copy_n(speech.Data(), speech.NumElements(), stereo.samples.Row(1));  // The left is silent.
  std::string bytes;
  Codec<Wave>::Write(stereo, true, &bytes);
  scratch_.Write("stereo.wav", bytes);
  const std::string from_audio =
      Succeeds("echo a stereo.wav > data/wav.scp; sed -i 2,3d data/text; asr-decode model data -");
  EXPECT_EQ(from_audio, "a " + Words("a"));
  EXPECT_EQ(Succeeds("asr-info model | sed -n 's/^features: //p' | tr ' ' '\\n' > fbank.conf\n'" +
                     SourcePath("egs/steps/make_feats.sh") +
                     "' --fbank-config fbank.conf --delta-order 1 data >&2; rm stereo.wav; "
                     "asr-decode model data -"),
            from_audio);
}

TEST_F(AsrDecode, ChannelsAreMixedPickedOrDecodedEachAndSilenceHasNoWords) {
  Wave call = ReadWave(scratch_.Path("digits/a.wav"));
  const Matrix speech = std::exchange(call.samples, Matrix(2, call.NumSamples()));
  std::copy_n(speech.Data(), speech.NumElements(), call.samples.Row(1));
  std::string bytes;
  Codec<Wave>::Write(call, true, &bytes);
  scratch_.Write("call.wav", bytes);
  const std::string words = Words("a");
  EXPECT_EQ(Succeeds("asr-transcribe model call.wav"), words);
  EXPECT_EQ(Succeeds("asr-transcribe --channel=1 model call.wav"), words);
  EXPECT_EQ(Succeeds("asr-transcribe --channel=each model call.wav digits/a.wav"),
            "call.wav-0\t\ncall.wav-1\t" + words + "digits/a.wav\t" + words);
  Fails("asr-transcribe --channel=2 model call.wav", "call.wav.*channel");
  Succeeds("ngram-train data/text lm; echo a call.wav > data/wav.scp");
  EXPECT_EQ(Succeeds("asr-decode --channel=each model data -"), "a-0\na-1 " + words);
  EXPECT_EQ(Succeeds("asr-decode --channel=0 --method=graph --lm=lm --word-bonus=50 model data -"),
            "a\n");
  EXPECT_EQ(Succeeds("asr-align --channel=1 model data - | cut -d ' ' -f 1,2 | uniq"), "a B\n");
}

TEST_F(AsrDecode, ARecordingTooLongForMemoryIsNamedAndTheRestAreDone) {
  // Twenty minutes of a tone, with the length field of a stream.
  Succeeds(
      R"((head -c 40 digits/a.wav; printf '\377\377\377\377'; head -c 52920000 < <(yes 1234567)) > long.wav)");
  EXPECT_EQ(
      Succeeds("ulimit -v 3000000; asr-transcribe --num-threads=1 --piece-seconds=0 model long.wav "
               "digits/b.wav || echo $?"),
      "digits/b.wav\t" + Words("b") + "1\n");
  EXPECT_THAT(log_, testing::HasSubstr("Cannot decode long.wav. Out of memory"));
}

TEST_F(AsrDecode, TranscribesFilesInTheOrderGiven) {
  EXPECT_EQ(Succeeds("asr-transcribe model digits/b.wav"), Words("b"));
  EXPECT_EQ(Succeeds("asr-transcribe model - < digits/b.wav"), Words("b"));
  const std::string both = "digits/c.wav\t" + Words("c") + "digits/a.wav\t" + Words("a");
  EXPECT_EQ(Succeeds("asr-transcribe model digits/c.wav digits/a.wav"), both);
  EXPECT_EQ(Succeeds("asr-transcribe --batch-seconds=0.1 model digits/c.wav digits/a.wav"), both);
  EXPECT_EQ(Succeeds("asr-transcribe model digits/c.wav gone.wav digits/a.wav || echo $?"),
            both + "1\n");
}

TEST_F(AsrDecode, ACutOffOrTinyRecordingIsReadAsFarAsItGoes) {
  const std::string words = Words("a");
  const std::string start = Succeeds(
      "head -c $(($(stat -Lc %s digits/a.wav) * 4 / 10)) digits/a.wav > cut.wav; asr-transcribe "
      "model cut.wav");
  EXPECT_THAT(log_, testing::ContainsRegex("WARNING.*cut.wav"));
  EXPECT_EQ(SplitWords(start).at(0), SplitWords(words).at(0));
  EXPECT_LT(start.size(), words.size());
  EXPECT_EQ(Succeeds("head -c 200 digits/a.wav > tiny.wav; asr-transcribe model tiny.wav"), "\n");
}

TEST_F(AsrDecode, BadInputGivesOneMessageAndNoOutput) {
  Fails("asr-transcribe model gone.wav", "gone.wav: No such file");
  Fails("asr-transcribe model data/text", "data/text.*audio");
  Fails("asr-transcribe --beam=4 model digits/a.wav", "--beam");
  Fails("asr-transcribe --beam-size=0 model digits/a.wav", "--beam-size must be");
  Fails("asr-transcribe model digits/a.wav > /dev/full", "standard output.*No space");
  Fails("asr-decode model data /dev/full", "/dev/full.*No space");
  Fails("asr-decode model nowhere hyp", "nowhere");
  Fails("asr-decode model data ark,t:hyp", "ark,t:hyp.*not a table specifier");
  Fails("echo z gone.wav >> data/wav.scp; asr-decode model data hyp", "gone.wav: No such file");
  Fails(": > data/wav.scp; asr-decode model data hyp", "data/wav.scp lists no utterances");
  EXPECT_THAT(scratch_.List(), testing::ElementsAre("data", "digits", "model"));
}

TEST_F(AsrDecode, ADamagedModelIsRefused) {
  std::string bytes = scratch_.Read("model");
  scratch_.Write("short", bytes.substr(0, bytes.size() / 2));
  bytes[bytes.size() / 2] ^= 1;
  scratch_.Write("flipped", bytes);
  for (const std::string name : {"short", "flipped", "gone", "data/text", "digits/a.wav"}) {
    Fails("asr-info " + name, name);
    Fails("asr-transcribe " + name + " digits/a.wav", name);
  }
  Fails("asr-info digits/checkpoint-v1.safetensors",
        "is not a jebena-model file, but .jebena-checkpoint");
  WriteChangedModel("format_version", "1", "3");
  Fails("asr-info changed", "changed has the format version .3.*later release");
  WriteChangedModel("network", "--joiner-dim=", "--joiner-dim=1");
  Fails("asr-info changed", "changed is damaged: the tensor joiner.* has the shape");
  WriteChangedModel("features", "--delta-order=1", "--delta-order=2");
  Fails("asr-info changed", "model changed: Its features have");
}

}  // namespace
}  // namespace jebena
