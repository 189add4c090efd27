#include "search/bias/hotwords.h"

#include <gmock/gmock.h>

#include "base/strings.h"
#include "search/beam/ctc_search.h"
#include "search/bias/hotword_list.h"
#include "search/bias/token_scorer.h"
#include "search/graph/bigram_graph.h"
#include "search/graph/graph_search.h"
#include "support/saved_text.h"
#include "support/speech_tools.h"
#include "text/tokenizer_training.h"

namespace jebena {
namespace {

using testing::HasSubstr;

Hotwords Compiled(const std::string &file, const Tokenizer &tokenizer,
                  const DecodingGraph *graph = nullptr) {
  Input input = Input::FromBytes(file, "list");
  HotwordList list(1, tokenizer, graph);
  list.Read(&input);
  return list.Compile();
}

float Earned(const Hotwords &hotwords, const std::vector<Index> &units) {
  Hotwords::Match match = Hotwords::kStart;
  float total = 0;
  for (const Index unit : units) total += hotwords.Advance(&match, unit);
  return total;
}

// From a list of tokens, in which _ is the word mark.
class Pieces {
 public:
  explicit Pieces(const std::string &pieces) : tokenizer_(FromList(pieces)) {}

  const Tokenizer &Get() const { return tokenizer_; }
  std::vector<Index> Ids(const std::string &pieces) const {
    std::vector<Index> ids;
    for (const std::string &piece : SplitWords(pieces))
      ids.push_back(tokenizer_.PieceId(Marked(piece)));
    return ids;
  }
  float Reward(const std::string &file, const std::string &pieces) const {
    return Earned(Compiled(file, tokenizer_), Ids(pieces));
  }

 private:
  static std::string Marked(const std::string &piece) {
    return piece[0] == '_' ? std::string(Tokenizer::kWordMark) + piece.substr(1) : piece;
  }
  static Tokenizer FromList(const std::string &pieces) {
    std::string text;
    Index id = 0;
    for (const std::string &piece : SplitWords("<blk> <sos/eos> <unk> " + pieces))
      text += Marked(piece) + " " + NumberToText(id++) + "\n";
    return Tokenizer::FromSerialized(text, "tokens");
  }

  Tokenizer tokenizer_;
};

TEST(Hotwords, ATextEarnsWhatCountingEveryOccurrenceOfWholeWordsGives) {
  const Pieces pieces("_ A B _A _B AB");
  Index num_occurrences = 0;
  for (int seed = 0; seed < 300; ++seed) {
    const RandomKey key(seed);
    Index draws = 0;
    std::map<std::string, float> rewards;
    while (rewards.size() < 5) {
      std::string phrase = " ";
      for (Index i = key.Below(3, draws++); i >= 0; --i)
        phrase += std::vector{"a ", "b ", "ab "}[key.Below(3, draws++)];
      rewards[phrase] = 1 + key.Uniform(draws++);
    }
    std::vector<Hotwords::Phrase> phrases;
    phrases.reserve(rewards.size());
    for (const auto &[phrase, reward] : rewards) phrases.push_back({phrase, reward / 2, 2});
    const std::vector<std::string> keys{"", "", "", " ", "a", "b", " a", " b", "ab"};
    const Hotwords hotwords(phrases, std::make_shared<std::vector<std::string>>(keys));

    std::vector<Index> tokens(key.Below(20, draws++));
    for (Index &token : tokens) token = 3 + key.Below(6, draws++);
    const std::string text = " " + Lowercase(pieces.Get().Decode(tokens)) + " ";
    float expected = 0;
    for (const auto &[phrase, reward] : rewards) {
      for (auto at = text.find(phrase); at != std::string::npos; at = text.find(phrase, at + 1)) {
        expected += reward;
        ++num_occurrences;
      }
    }
    EXPECT_NEAR(Earned(hotwords, tokens), expected, 1e-4) << seed;
  }
  EXPECT_GT(num_occurrences, 200);
}

TEST(Hotwords, AnySpellingAndCaseMatchesAndEarnsTheBoostForEachTokenOfTheShortest) {
  const Pieces pieces("_ _NEW _N EW _YO RK ER S ' , _\u00c9 _STRA SSE");
  EXPECT_EQ(pieces.Reward("New York", "_NEW _YO RK"), 3);
  EXPECT_EQ(pieces.Reward("new-york", "_NEW _N EW , _YO RK , _NEW"), 3);
  EXPECT_EQ(pieces.Reward("new york", "_NEW _YO"), 0);
  EXPECT_EQ(pieces.Reward("new york", "_NEW _YO RK ER"), 0);
  EXPECT_EQ(pieces.Reward("rk", "_YO RK"), 0);
  EXPECT_EQ(pieces.Reward("york\u2019s", "_YO RK ' S"), 4);
  EXPECT_EQ(pieces.Reward("e\u0301 Stra\u00dfe", "_\u00c9 _STRA SSE"), 3);
}

TEST(Hotwords, EachChineseCharacterIsAWord) {
  const Pieces pieces("\u5317 \u4eac \u4eba \u7684 _APP LE APP");
  EXPECT_EQ(pieces.Reward("\u5317\u4eac", "\u7684 \u5317 \u4eac \u4eba"), 2);
  EXPECT_EQ(pieces.Reward("\u5317 \u4eac\uff1a3\n\u4eac\u4eba", "\u5317 \u4eac \u4eba"), 8);
  EXPECT_EQ(pieces.Reward("apple", "\u7684 APP LE \u4eba"), 2);
  EXPECT_EQ(pieces.Reward("\u7684Apple", "\u7684 _APP LE"), 3);

  const Tokenizer bytes =
      TrainTokenizer({"\u4eba\u4eba\u7684 a"}, {TokenizerType::kBpe, 264, true});
  const Hotwords hotwords = Compiled("\u5317\u4eac", bytes);
  EXPECT_EQ(Earned(hotwords, bytes.Encode("\u7684\u5317\u4eac\u5e02")), 6);
  EXPECT_EQ(Earned(hotwords, bytes.Encode("\u7684\u5317\u4eba")), 0);
}

TEST(HotwordList, ReadsAFileHoweverItWasSaved) {
  const Pieces pieces("_A _B _C _D _E _1 0 _3");
  const std::string file = "# Names\n\na\n  A  \nb :2\nb\nc\t4\nd: 8\ne:16\n10:30\n";
  for (int seed = 0; seed < 20; ++seed)
    EXPECT_EQ(pieces.Reward(AsSavedByAnEditor(file, RandomKey(seed)), "_A _B _C _D _E _1 0 _3 0"),
              35);
}

TEST(HotwordList, NamesWhatItCannotUse) {
  const Pieces pieces("_A _B _CAT");
  testing::internal::CaptureStderr();
  EXPECT_EQ(pieces.Reward("a\n\na ab\n...\ncat\nca", "_A _CAT"), 2);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(
      log,
      HasSubstr("list:3: The hotword 'a ab' is unusable: the model's tokens cannot spell 'ab'."));
  EXPECT_THAT(log, HasSubstr("list:4: The hotword '...' is unusable: it has no letters."));
  EXPECT_THAT(log, HasSubstr("list:6: "));
  for (const char *file :
       {"\nx\ny", "a\nb :2,5", "a\nb :-1", "a\nb :high", "a\nb :nan", "a\nb\t101"})
    EXPECT_THAT([&] { Compiled(file, pieces.Get()); },
                testing::ThrowsMessage<Error>(HasSubstr("list:2: ")))
        << file;
}

// Each search of a CTC head, on frames that hold a choice of tokens.
class HotwordSearch : public testing::TestWithParam<bool> {
 protected:
  // A frame "_A/_B" has _A lead _B by `lead`.
  std::string Decode(const std::string &frames, float lead, const std::string &file) const {
    const Tokenizer &tokenizer = pieces_.Get();
    const std::vector<std::string> choices = SplitWords(frames);
    Matrix logits(2 * Size(choices), tokenizer.VocabSize());
    for (Index t = 0; t < Size(choices); ++t) {
      const std::vector<Index> tokens = pieces_.Ids(Join(Split(choices[t], '/')));
      for (const Index token : tokens) logits(2 * t, token) = token == tokens[0] ? 90 : 90 - lead;
      logits(2 * t + 1, Tokenizer::kBlank) = 90;
    }
    if (!GetParam()) {
      const TokenScorer scorer(tokenizer, {}, 0, Compiled(file, tokenizer));
      return tokenizer.Decode(SearchCtcPrefixes(logits, 1, &scorer).tokens);
    }
    const DecodingGraph graph =
        BigramGraph(TokenBigram::Estimate({{3}}, tokenizer.VocabSize()), &tokenizer);
    const Hotwords hotwords = Compiled(file, tokenizer, &graph);
    CtcScores acoustics(logits);
    const Transcript best = SearchGraph(graph, {0.5, 100, {0, 0}, 1, &hotwords}, &acoustics).at(0);
    return tokenizer.Decode(best.hypothesis.tokens);
  }

  const Pieces pieces_{"_A _B _C _D _X S"};
};

TEST_P(HotwordSearch, AWholePhraseWinsByItsRewardAndTheWordsAfterItSurvive) {
  EXPECT_EQ(Decode("_D _X/_A _X/_B _X/_C _D _D", 1, "a b c :2"), "D A B C D D");
  EXPECT_EQ(Decode("_D _X/_A _X/_B _X/_C _D _D", 2.1, "a b c :2"), "D X X X D D");
  EXPECT_EQ(Decode("_X/_A _B _X/_C", 1, "a b :3\nb c :3"), "A B C");
}

TEST_P(HotwordSearch, AnUnfinishedPhraseEarnsNothingEvenInTheNarrowestBeam) {
  EXPECT_EQ(Decode("_X/_A _X/_B _D", 1, "a b c :9"), "X X D");
  EXPECT_EQ(Decode("_X/_A _X/_B", 1, "a b c :9"), "X X");
}

INSTANTIATE_TEST_SUITE_P(BeamAndGraph, HotwordSearch, testing::Bool());

TEST(Hotwords, AGraphOfWordsMatchesItsWordsAndKeepsItsCostsApart) {
  const Pieces pieces("_P _Q");
  GraphBuilder builder;
  builder.AddState(0);
  for (const Id word : {1, 2}) builder.AddArc(0, {LabelOfToken(2 + word), word, 0, 0});
  const DecodingGraph graph(builder.Finish(0), {"<eps>", "pea", "Queue"}, "graph");
  const Hotwords hotwords = Compiled("QUEUE :2", pieces.Get(), &graph);
  Matrix logits(1, 5, -50);
  logits(0, 3) = std::log(0.75f);
  logits(0, 4) = std::log(0.25f);
  CtcScores acoustics(logits);
  const Transcript best = SearchGraph(graph, {16, 100, {}, 1, &hotwords}, &acoustics).at(0);
  EXPECT_EQ(best.Text(), "Queue");
  EXPECT_NEAR(best.acoustic_cost, std::log(4), 1e-5);
  EXPECT_EQ(best.hotword_reward, 2);
  EXPECT_NEAR(best.Confidence(best.words[0]), 0.25, 1e-5);
  EXPECT_THAT([&] { Compiled("pea cue", pieces.Get(), &graph); },
              testing::ThrowsMessage<Error>(HasSubstr("the graph has no word for 'cue'")));
}

using HotwordTool = SpeechToolTest;

TEST_F(HotwordTool, HotwordsAndTheWordBonusImplyASearchThatHeedsThem) {
  for (const std::string head : {"ctc", "transducer"}) {
    const auto words = [&](const std::string &flags) {
      return SplitWords(
          Succeeds("asr-transcribe --head=" + head + " " + flags + " model digits/a.wav"));
    };
    const std::vector<std::string> plain = words("");
    EXPECT_GT(words("--word-bonus=50").size(), plain.size());
    EXPECT_LT(words("--word-bonus=-50").size(), plain.size());
    scratch_.Write("own", Join(plain) + " zero zero zero\r\nBanana\r\n");
    EXPECT_EQ(words("--hotwords=own --hotword-boost=0.5"), plain);
    EXPECT_THAT(log_, HasSubstr("own:2: The hotword 'Banana'"));
    scratch_.Write("forced", "ZERO zero zero :40\n");
    EXPECT_THAT(Join(words("--hotwords=forced")), HasSubstr("zero zero zero"));
  }
  Fails("asr-transcribe --method=greedy --hotwords=own model digits/a.wav", "--hotwords");
  Fails("asr-transcribe --method=greedy --word-bonus=1 model digits/a.wav", "--word-bonus");
  Fails("asr-transcribe --hotwords=absent model digits/a.wav", "absent");
}

TEST(Hotwords, TellTurkishDottedAndDotlessIApartInEitherCase) {
  const Pieces lower("_ ı i ş k r y n t e l"), upper("_ I İ Ş K R Y"), english("_ i z m r I");
  EXPECT_EQ(lower.Reward("Işık", "_ ı ş ı k"), 5);
  EXPECT_EQ(lower.Reward("İYİ", "_ i y i"), 4);
  EXPECT_EQ(lower.Reward("kır", "_ k i r"), 0);
  EXPECT_EQ(lower.Reward("Intel", "_ i n t e l"), 6);
  EXPECT_EQ(upper.Reward("ışık", "_ I Ş I K"), 5);
  EXPECT_EQ(upper.Reward("kir", "_ K İ R"), 4);
  EXPECT_EQ(upper.Reward("kir", "_ K I R"), 0);
  EXPECT_EQ(english.Reward("İzmir", "_ I z m i r"), 6);
}

TEST(Hotwords, MatchHoweverAMarkWithinAWordIsTyped) {
  const Pieces pieces("_ o ' z");
  for (const char *phrase : {"o‘z", "oʻz", "o'z"}) EXPECT_EQ(pieces.Reward(phrase, "_ o ' z"), 4);
}

}  // namespace
}  // namespace jebena
