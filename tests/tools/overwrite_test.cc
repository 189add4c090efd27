// No tool destroys a file by writing over it, and every command can be run again.
#include <gmock/gmock.h>

#include "base/strings.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

using testing::HasSubstr;

// A command, with @ for its output, and the name of what it writes.
struct Writer {
  std::string kind, command;

  std::string To(const std::string &output) const {
    return Join(Split(command + " ", '@'), output);
  }
};

const std::vector<Writer> &Writers() {
  static const std::vector<Writer> writers = {
      {"matrices", "compute-fbank-feats --allow-downsample scp:data/wav.scp ark:@"},
      {"matrices", "copy-feats scp:f.scp ark,t:@"},
      {"matrices", "copy-feats --compress scp:f.scp ark:@"},
      {"matrices", "compute-cmvn-stats scp:f.scp @"},
      {"matrices", "compute-cmvn-stats --binary=false scp:f.scp @"},
      {"script", "add-deltas scp:f.scp ark,scp:deltas.ark,@"},
      {"numbers", "wav-to-duration scp:data/wav.scp ark,t:@"},
      {"numbers", "wav-to-duration scp:data/wav.scp ark:@"},
      {"audio", "perturb-speed --speed=1.1 digits/a.wav @"},
      {"audio", "extract-segments scp:data/wav.scp segments ark:@"},
      {"words", "asr-decode model data @"},
      {"words", "normalize-text data/text @"},
      {"ctm", "asr-align model data @"},
      {"ctm", "asr-decode --format=ctm model data @"},
      {"json", "asr-decode --format=json model data @"},
      {"alignments", "align-text ark:data/text ark:data/text ark,t:@"},
      {"errors", "compute-wer --per-utterance=@ ark:data/text ark:data/text"},
      {"arpa", "ngram-train data/text @"},
      {"fst", "arpa2fst lm.arpa @"},
      {"model", "asr-quantize model @"}};
  return writers;
}

class Overwriting : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds(R"(compute-fbank-feats --allow-downsample scp:data/wav.scp ark,scp:f.ark,f.scp
      ngram-train data/text lm.arpa
      echo s a 0 0.5 >segments)");
  }

  void ExpectRefused(const std::string &command, const std::string &file, const std::string &why) {
    const std::string before = scratch_.Read(file);
    Fails(command + " >/dev/null", "Refusing to replace .*" + why);
    EXPECT_TRUE(scratch_.Read(file) == before) << command;
  }
};

TEST_F(Overwriting, AToolReplacesFilesOfItsOwnKindOnly) {
  for (Index i = 0; i < Size(Writers()); ++i) Succeeds(Writers()[i].To("out" + NumberToText(i)));
  for (const Writer &writer : Writers()) {
    for (Index i = 0; i < Size(Writers()); ++i) {
      Succeeds("cp out" + NumberToText(i) + " old");
      if (writer.kind == Writers()[i].kind)
        Succeeds(writer.To("old"));
      else
        ExpectRefused(writer.To("old"), "old", "--overwrite");
    }
  }
}

TEST_F(Overwriting, FilesThatNoToolWritesAreKept) {
  Succeeds(R"(cp data/wav.scp list; gzip -c data/text >packed; echo --seed=1 >options
    cat digits/checkpoint-v1.safetensors >checkpoint; cat digits/tokens.txt >tokens
    printf 'audio,text\na.wav,nine seven\n' >manifest; cat model >float)");
  ExpectRefused("asr-quantize model float", "float", "float32");
  for (const std::string file : {"list", "packed", "options", "checkpoint", "tokens", "manifest"}) {
    ExpectRefused("asr-decode model data " + file, file, "holds");
    ExpectRefused("asr-quantize model " + file, file, "holds");
    Succeeds("asr-decode --overwrite model data " + file + "; cmp data/text " + file);
  }
}

TEST_F(Overwriting, NoInputIsReplacedEvenWithTheOption) {
  Succeeds(R"(cat model >m; ln -s f.ark link; cp data/text t; tail -n 1 f.scp >last.scp
    cat digits/a.wav >a.wav; echo a a.wav >a.scp; echo 'a cat "a.wav" |' >piped.scp
    copy-feats scp:last.scp ark,scp:g.ark,g.scp; cat <(head -n 1 f.scp) g.scp >both.scp)");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"m", "asr-decode --overwrite m data m"},
      {"m", "asr-quantize --overwrite m ./m"},
      {"t", "normalize-text --overwrite t t"},
      {"t", "normalize-text --overwrite - t <t"},
      {"t", "ngram-train --overwrite t t"},
      {"t", "compute-wer --overwrite --per-utterance=t ark:t ark:data/text"},
      {"t", "align-text --overwrite ark:t ark:data/text ark,t:t"},
      {"data/text", "asr-align --overwrite model data data/text"},
      {"data/wav.scp", "asr-decode --overwrite model data data/wav.scp"},
      {"f.ark", "copy-feats --overwrite scp:last.scp ark:f.ark"},
      {"f.ark", "copy-feats --overwrite ark:f.ark ark:link"},
      {"f.ark", "add-deltas --overwrite 'ark:copy-feats ark:f.ark ark:- |' ark:f.ark"},
      {"f.ark", "add-deltas 'ark:copy-feats scp,p:last.scp ark:- |' ark:f.ark"},
      {"f.ark", "export S=last; add-deltas 'ark:copy-feats scp:$S.scp ark:- |' ark:f.ark"},
      {"f.scp", "copy-feats --overwrite scp:f.scp ark,scp:new.ark,f.scp"},
      {"g.ark", "feat-to-dim --overwrite scp:both.scp g.ark"},
      {"a.wav", "perturb-speed --overwrite --speed=1.1 scp:a.scp scp:a.scp"},
      {"a.wav", "wav-to-duration --overwrite scp:piped.scp ark:a.wav"}};
  for (const auto &[file, command] : cases)
    ExpectRefused(command, file, "which this command reads");
  Fails("copy-feats --write-num-frames=ark:same scp:f.scp ark:./same", "Two outputs");
}

TEST_F(Overwriting, ATranscriptBesideItsAudioIsReplacedOnlyByItself) {
  const std::string transcribe = "asr-transcribe --output-dir=. model a.wav b.wav";
  Succeeds("cp digits/{a,b}.wav .; " + transcribe + "; " + transcribe + "; rm b.txt");
  for (const std::string typed : {"typed\n", "nine seven seven\nand a note\n", "nine seven"}) {
    scratch_.Write("a.txt", typed);
    ExpectRefused(transcribe, "a.txt", "beside a.wav");
  }
  EXPECT_EQ(scratch_.Read("b.txt"), "five four eight\n");
  Succeeds("asr-transcribe --overwrite --output-dir=. model a.wav");
  EXPECT_EQ(scratch_.Read("a.txt"), "nine seven seven\n");

  Succeeds(
      "cp a.wav bare; echo typed >bare.txt; mkdir out; ln -s ../b.txt out/c.txt; echo u x >text");
  ExpectRefused("asr-transcribe --output-dir=. model bare", "bare.txt", "beside bare");
  ExpectRefused("asr-transcribe --output-dir=out model digits/c.wav", "b.txt", "b.wav");
  ExpectRefused("asr-decode model data text", "text", "beside");

  Succeeds("rm data/text; asr-decode model data data/text; asr-decode model data data/text");
  scratch_.Write("data/text", "a corrected\n");
  ExpectRefused("asr-decode model data data/text", "data/text", "data directory");
}

TEST_F(Overwriting, AReplacedFileKeepsItsPermissions) {
  EXPECT_EQ(Succeeds("echo u x >hyp; chmod 640 hyp; asr-decode model data hyp; stat -c %a hyp"),
            "640\n");
}

TEST_F(Overwriting, AnAverageCanBeMadeAgain) {
  Succeeds("asr-average model model mean; asr-average model model mean");
  EXPECT_THAT(log_, HasSubstr("Wrote mean"));
}

}  // namespace
}  // namespace jebena
