#include <fmt/format.h>
#include <gmock/gmock.h>

#include "base/strings.h"
#include "model/model.h"
#include "support/devices.h"
#include "support/paths.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

// The recordings say: a "nine seven seven", b "five four eight", c "four eight six four".
class GraphTools : public SpeechToolTest {
 protected:
  void SetUp() override {
    SpeechToolTest::SetUp();
    Succeeds("ln -s '" + DataPath("lm") + R"(' lm
      (cat data/text; echo z zero one two three) > text
      ngram-train text words.arpa
      (echo '<eps>'; cut -d ' ' -f 2- text | xargs -n 1 | sort -u; echo 9 7 '#0' | xargs -n 1) |
        awk '{ print $1, NR - 1 }' > words.txt)");
  }
  // Builds the graph `name` from a grammar in OpenFst's text form.
  void MakeGrammar(const std::string &name, const std::string &text) {
    scratch_.Write("G.txt", text);
    Succeeds(
        "fstcompile --isymbols=words.txt --osymbols=words.txt G.txt G.fst\n"
        "make-graph --grammar=G.fst --words=words.txt model " +
        name);
  }
};

TEST_F(GraphTools, Arpa2fstGivesKaldisGraphs) {
  Succeeds(R"(
    arpa2fst --disambig-symbol=#0 --read-symbol-table=lm/words.txt lm/small.arpa G.fst
    fstequal --delta=1e-6 G.fst lm/G.fst)");
  EXPECT_THAT(log_, testing::ContainsRegex("small.arpa:15: Skipping.*'maybe' is not in"));
  Succeeds(R"(
    gzip < lm/small.arpa | arpa2fst --write-symbol-table=table - | fstequal --delta=1e-6 - lm/G-plain.fst
    cmp table lm/words-plain.txt
    sed 's/<s>/BOS/; s|</s>|EOS|' lm/small.arpa | arpa2fst --bos-symbol=BOS --eos-symbol=EOS - named.fst
    fstequal named.fst lm/G-plain.fst)");
  EXPECT_THAT(Succeeds("fstprint named.fst"), testing::StartsWith("3\t2\tBOS\tBOS\n"));
}

TEST_F(GraphTools, Arpa2fstAndNgramTrainRefuseBadInput) {
  Fails("head -n 20 lm/small.arpa | arpa2fst - out", "standard input is truncated");
  Fails("arpa2fst --disambig-symbol=go lm/small.arpa out", "has the word 'go'");
  Fails("sed 's/yes/<eps>/' lm/small.arpa | arpa2fst - out", "has the word '<eps>'");
  Fails("arpa2fst --disambig-symbol=#1 --read-symbol-table=words.txt words.arpa out", "lacks.*#1");
  Fails("arpa2fst --read-symbol-table=lm/words.txt words.arpa out", "No word of words.arpa");
  Fails("arpa2fst --read-symbol-table=text words.arpa out", "text:1: Expected a whole number");
  Fails("arpa2fst words.arpa /dev/full", "/dev/full.*No space");
  Fails("ngram-train /dev/null out", "has no sentences");
  Fails("ngram-train --order=0 text out", "--order is 0");
  Fails("printf 'the cat\\nthe dog\\n' | ngram-train - out", "input:2:.*--ids=false");
  Succeeds("test ! -e out; cut -d ' ' -f 2- text | ngram-train --ids=false - - | cmp - words.arpa");
}

TEST_F(GraphTools, EachHeadDecodesWithEachKindOfLanguageModel) {
  Succeeds(R"(
    bpe-encode digits text | ngram-train - '| gzip > pieces.arpa.gz'
    make-graph --lm=words.arpa model words
    make-graph --lm=pieces.arpa.gz model pieces
    arpa2fst --disambig-symbol=#0 words.arpa G.fst
    make-graph --grammar=G.fst model grammar
    fstinfo words/LG.fst | grep 'arc type *standard')");
  for (const char *head : {"transducer", "ctc"}) {
    for (const char *options :
         {"--graph=words", "--graph=pieces", "--graph=grammar", "--lm=words.arpa",
          "--lm=pieces.arpa.gz", "--method=graph --lm=words.arpa",
          "--graph=pieces --rescore-lm=words.arpa", "--graph=words --rescore-lm=pieces.arpa.gz"})
      EXPECT_EQ(Succeeds(fmt::format("asr-decode --head={} {} model data -", head, options)),
                scratch_.Read("data/text"))
          << head << " " << options;
  }
}

TEST_F(GraphTools, TheJoinerRunsInBf16OnAnEmulatedGpu) {
  const std::string emulated = "JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() + "' ";
  Succeeds(R"(
    make-graph --lm=words.arpa model graph
    echo u b 0 0.45 > data/segments
    echo u five > data/text)");
  for (const char *tool :
       {"asr-decode --graph=graph", "asr-decode --lm=words.arpa", "asr-align --head=transducer"}) {
    const std::string rest = " model data - | cut -d ' ' -f 1-5";  // Without the word's score.
    const std::string expected = Succeeds(fmt::format("{} --device=cpu{}", tool, rest));
    EXPECT_THAT(expected, testing::EndsWith(" five\n"));
    EXPECT_EQ(Succeeds(emulated + tool + " --precision=bf16" + rest), expected);
    EXPECT_THAT(log_, testing::HasSubstr("(bf16)"));
  }
}

TEST_F(GraphTools, TheWeightsSteerEachSearch) {
  Succeeds("sed -E 's/^-[0-9.]+(\\t([^\\t]* )?seven(\\t|$))/-20\\1/' words.arpa > shy.arpa");
  for (const char *search : {"--head=ctc", "--head=transducer", "--head=ctc --method=graph",
                             "--head=transducer --method=graph"}) {
    const auto words = [&](const char *weights) {
      return Succeeds(
          fmt::format("asr-transcribe --lm=shy.arpa {} {} model digits/a.wav", search, weights));
    };
    EXPECT_EQ(words("--lm-weight=0"), "nine seven seven\n") << search;
    EXPECT_THAT(words("--lm-weight=1"), testing::Not(testing::HasSubstr("seven"))) << search;
    EXPECT_GT(SplitWords(words("--lm-weight=0 --word-bonus=30")).size(), 3) << search;
  }
}

// The internal model's cost of the same words is linear in the scale, and positive.
TEST_F(GraphTools, ATransducersOwnLanguageModelIsSubtractedInProportion) {
  const auto cost = [&](const std::string &options) {
    Succeeds("asr-decode --lm=words.arpa --nbest=2 --costs=costs " + options + " model data hyp");
    EXPECT_THAT(scratch_.Read("hyp"), testing::StartsWith("a-1 nine seven seven\n"));
    return std::stod(SplitWords(scratch_.Read("costs")).at(1));
  };
  const double plain = cost("--lm-weight=0.1 --internal-lm-scale=0");
  const double earned = plain - cost("--lm-weight=0.1 --internal-lm-scale=0.5");
  EXPECT_GT(earned, 0.05);
  EXPECT_NEAR(plain - cost("--lm-weight=0.2 --internal-lm-scale=0.5"), 2 * earned, 1e-2);
}

TEST_F(GraphTools, NgramTrainWritesASmallerModelFromTheSameCounts) {
  Succeeds(R"(ngram-train --prune-small=0.01 text large.arpa small.arpa
              cmp large.arpa words.arpa
              ngram-train --prune=0.01 text - | cmp - small.arpa)");
  EXPECT_LT(scratch_.Read("small.arpa").size(), scratch_.Read("large.arpa").size());
}

TEST_F(GraphTools, AnMmiModelDecodesWithItsBigramUnlessToldOtherwise) {
  Model model = Model::Load(scratch_.Path("model"), CpuDevice());
  const std::vector<Index> sevens = model.tokenizer.Encode("nine seven seven");
  model.network.bigram = TokenBigram::Estimate({9999, sevens}, model.tokenizer.VocabSize());
  model.Save(scratch_.Path("mmi"));
  const auto words = [&](const std::string &options) {
    return Succeeds("asr-transcribe --head=ctc " + options + " mmi digits/b.wav");
  };
  const std::string by_default = words("--lm-weight=4");
  EXPECT_NE(by_default, "five four eight\n");
  EXPECT_EQ(words("--method=beam --lm-weight=4"), by_default);
  for (const char *options : {"--method=greedy", "--lm-weight=0", "--lm=words.arpa"})
    EXPECT_EQ(words(options), "five four eight\n") << options;
  EXPECT_EQ(Succeeds("asr-transcribe --head=ctc mmi digits/a.wav"), "nine seven seven\n");
}

TEST_F(GraphTools, AGrammarAllowsOnlyItsSentencesAndChoosesWhatIsWritten) {
  MakeGrammar("pair", "0 1 five five\n0 1 one one\n1 2 eight eight\n1 2 two two\n2\n");
  MakeGrammar("numerals", "0 0 nine 9\n0 1 seven <eps>\n1 0 #0 7\n0\n");
  for (const std::string head : {"--head=ctc", "--head=transducer"}) {
    EXPECT_EQ(Succeeds("asr-transcribe --graph=pair " + head + " model digits/b.wav"), "\n");
    EXPECT_EQ(Succeeds("asr-transcribe --graph=pair --rejection-margin=100 " + head +
                       " model digits/b.wav"),
              "five eight\n");
    EXPECT_EQ(Succeeds("asr-transcribe --graph=numerals " + head + " model digits/a.wav"),
              "9 7 7\n");
  }
  std::string chain;
  for (int i = 0; i < 200; ++i) chain += fmt::format("{} {} one one\n", i, i + 1);
  MakeGrammar("long", chain + "200\n");
  EXPECT_EQ(Succeeds("asr-transcribe --graph=long model digits/a.wav"), "\n");
  EXPECT_THAT(log_, testing::HasSubstr("No sentence of the graph fits digits/a.wav"));
}

TEST_F(GraphTools, ADictionarySpellsWordsInSeveralTokensWithOptionalSilence) {
  scratch_.Write("dict",
                 "LUCKY seven seven\nPAIR five four\nPAIR(2) six four\nEIGHT eight\n"
                 "FOUR four\n<sil> nine\n");
  const std::string expected = "a LUCKY\nb PAIR EIGHT\nc FOUR EIGHT PAIR\n";
  scratch_.Write("data/text", expected);
  EXPECT_EQ(Succeeds(R"(
    ngram-train data/text - | make-graph --lm=- --lexicon=dict model graph
    asr-decode --graph=graph model data -)"),
            expected);
  const std::string start =
      Succeeds("asr-align --lexicon=dict model data - | awk '/LUCKY/ { print $3 }'");
  EXPECT_EQ(start,
            Succeeds("cp digits/text data; asr-align model data - | awk 'NR == 2 { print $3 }'"));
}

TEST_F(GraphTools, NbestListsAreDistinctAndRankedAndRescoringReordersThem) {
  Succeeds(R"(
    make-graph --lm=words.arpa model graph
    sed -i '2,$d' data/wav.scp
    asr-decode --graph=graph --head=ctc --graph-beam=40 --nbest=5 --costs=costs model data list
    awk '{ print $2 + 0.3 * $3 }' costs | sort -c -g
    cut -d ' ' -f 1 list | cmp - <(cut -d ' ' -f 1 costs))");
  EXPECT_THAT(scratch_.Read("list"), testing::StartsWith("a-1 nine seven seven\na-2 "));
  EXPECT_EQ(Succeeds("cut -d ' ' -f 2- list | sort -u | wc -l"), "5\n");
  const std::string second = Succeeds("sed -n 's/^a-2/a/p' list");
  EXPECT_EQ(Succeeds(R"(
    awk '$1 == "a-2" { for (i = 0; i < 9999; i++) { $1 = i; print } } /^z/' list text |
      ngram-train --order=5 - second.arpa
    asr-decode --graph=graph --head=ctc --graph-beam=60 --lm-weight=3 \
      --rescore-lm=second.arpa model data -)"),
            second);
}

TEST_F(GraphTools, AMismatchedOrDamagedModelOrGraphIsAnErrorAndWritesNothing) {
  Succeeds(R"(
    tr a-z A-Z < text | ngram-train - upper.arpa
    head -n 30 words.arpa > cut.arpa
    make-graph --lm=words.arpa model graph
    mkdir other newer cut plain
    LC_ALL=C sed 's/\x81three/\x81THREE/' graph/LG.fst > other/LG.fst
    LC_ALL=C sed s/jebena-graph-1/jebena-graph-4/ graph/LG.fst > newer/LG.fst
    head -c -9 graph/LG.fst > cut/LG.fst
    cp lm/G.fst plain/LG.fst)");
  const char *few_words = "Only 0 of the.* 10 words.*upper.arpa.*('NINE'.*three|nine.*'NINE')";
  Fails("make-graph --lm=upper.arpa model out", few_words);
  Fails("asr-decode --lm=upper.arpa model data out", few_words);
  Fails("asr-decode --graph=graph --rescore-lm=upper.arpa model data out", few_words);
  Fails("make-graph --lm=cut.arpa model out", "cut.arpa is truncated");
  Fails("make-graph model out", "Give either --lm");
  Fails("make-graph --grammar=lm/G.fst model out", "holds no symbol table");
  Fails(
      "printf '0 1 0 0\\n1 0 0 0\\n0\\n' | fstcompile | make-graph --grammar=- --words=words.txt "
      "model out",
      "cycle of arcs that read nothing");
  Fails("echo 0 1 1 1 | fstcompile | make-graph --grammar=- --words=words.txt model out",
        "accepts no sentence");
  Fails("echo 0 1 77 1 | fstcompile | make-graph --grammar=- --words=words.txt model out",
        "label 77");
  Fails("asr-decode --graph=other model data out",
        "other/LG.fst was made for another model.*THREE");
  Fails("asr-decode --graph=newer model data out", "has the format 'jebena-graph-4'");
  Fails("asr-decode --graph=cut model data out", "cut/LG.fst is truncated");
  Fails("asr-decode --graph=plain model data out", "not written by make-graph");
  Fails("asr-decode --graph=data model data out", "not a folder that make-graph wrote");
  Fails("asr-decode --method=graph model data out", "need --graph or --lm");
  Fails("asr-decode --method=greedy --lm=words.arpa model data out", "--method=greedy takes no");
  Fails("asr-decode --graph=graph --lm=words.arpa model data out", "not both");
  Fails("asr-decode --graph=graph --lm-weight=nan model data out", "--lm-weight");
  Succeeds("test ! -e out");
}

TEST_F(GraphTools, AlignmentPutsEachWordWhereItWasSpoken) {
  // One recording of a and then b, whose segment is b.
  const double offset = *ParseNumber<double>(Trim(Succeeds(R"(
    (head -c 40 digits/a.wav; printf '\377\377\377\377'; tail -q -c +45 digits/[ab].wav) > both.wav
    wc -c < digits/a.wav | awk '{ print ($1 - 44) / 44100 }')")));
  const auto align = [&](const std::string &options) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string &line :
         Split(Trim(Succeeds("asr-align " + options + " model data -")), '\n'))
      rows.push_back(SplitWords(line));
    return rows;
  };
  const auto alone = align("");
  ASSERT_EQ(alone.size(), 10);
  scratch_.Write("data/wav.scp", "both both.wav\n");
  scratch_.Write("data/segments", fmt::format("ab both 0 -1\nb both {:f} -1\n", offset));
  scratch_.Write("data/text", "ab nine seven seven five four eight\nb five four eight\n");
  for (const char *options : {"", "--head=transducer"}) {
    const auto rows = align(options);
    ASSERT_EQ(rows.size(), 9);
    for (int i = 0; i < 9; ++i) {
      const int word = i < 6 ? i : i - 3;
      EXPECT_THAT(rows[i], testing::ElementsAre("both", "1", testing::_, testing::_, alone[word][4],
                                                testing::_));
      EXPECT_NEAR(std::stod(rows[i][2]), std::stod(alone[word][2]) + (i < 3 ? 0 : offset), 0.15);
      EXPECT_GT(std::stod(rows[i][3]), 0.1);
      if (i % 6 == 0) continue;
      EXPECT_LE(std::stod(rows[i - 1][2]) + std::stod(rows[i - 1][3]),
                std::stod(rows[i][2]) + 1e-6);
    }
  }
}

TEST_F(GraphTools, AlignmentNamesWhatItCannotAlign) {
  scratch_.Write("data/text",
                 "a\nb five FOUR eight\nc " + Join(std::vector<std::string>(99, "one")));
  EXPECT_EQ(Succeeds("asr-align model data - | cut -d ' ' -f 1,5"), "b five\nb FOUR\nb eight\n");
  EXPECT_THAT(log_, testing::HasSubstr("Leaving out c: its audio is too short"));
  Fails("sed -i 1,2d data/text; asr-align model data out", "No utterance of data can be aligned");
  Fails("sed 's/ .*/ neun sieben/' digits/text > data/text; asr-align model data out",
        "No utterance");
  EXPECT_THAT(log_, testing::HasSubstr("cannot spell most of them"));
  Succeeds("test ! -e out");
}

TEST(NgramTrain, DividesAScriptWithoutSpacesIntoWordsUnlessSomeoneHas) {
  const auto words = [](const std::string &text, const std::string &flags) {
    return RunCommand("echo " + text + " | ngram-train --ids=false --order=1 " + flags +
                      " - - | grep -v '<' | cut -s -f 2 | xargs")
        .out;
  };
  EXPECT_EQ(words("我们喜欢音乐", ""), "我们 喜欢 音乐\n");
  EXPECT_EQ(words("我们喜欢音乐", "--split-words=no"), "我们喜欢音乐\n");
  EXPECT_EQ(words("我们 喜欢音乐", ""), "我们 喜欢音乐\n");
  EXPECT_EQ(words("▁我们喜欢音乐", ""), "▁我们喜欢音乐\n");
}

}  // namespace
}  // namespace jebena
