#include "data/settings/choose_settings.h"

#include <gmock/gmock.h>

#include "base/strings.h"
#include "data/settings/choose_normalization.h"
#include "data/settings/choose_tokens.h"
#include "support/speech_tools.h"

namespace jebena {
namespace {

TextStatistics TextWith(Index num_distinct_words, Index num_singletons, Index alphabet = 26) {
  TextStatistics text;
  text.num_words = 10000;
  text.num_distinct_words = num_distinct_words;
  text.num_singletons = num_singletons;
  text.num_characters = 250000;
  text.num_distinct_characters = alphabet;
  return text;
}

CorpusStatistics CorpusWith(double hours, double median_seconds, const TextStatistics &text) {
  CorpusStatistics corpus;
  corpus.seconds = 3600 * hours;
  corpus.median_seconds = median_seconds;
  corpus.recordings_by_rate = {{16000, 100}};
  corpus.text = text;
  return corpus;
}

TEST(StyleOfLabels, FollowsTheTranscriptsAndIsPlainWithoutAny) {
  const auto styled = [](const std::vector<std::string> &examples) {
    const std::string label = "Der Hund, ja.";
    return StyleOfLabels({label}, examples, std::nullopt)(label);
  };
  EXPECT_EQ(styled({}), "der hund ja");
  EXPECT_EQ(styled({"EINE KATZE"}), "DER HUND JA");
  EXPECT_EQ(styled({"eine Katze"}), "Der Hund ja");
  EXPECT_EQ(styled({"Eine Katze?"}), "Der Hund, ja.");
}

TEST(TextStatistics, CountsWordsAndCharactersOfAnyScript) {
  const TextStatistics text = TextStatistics::Of({"süß a", "", "a\u00a0ab"});
  EXPECT_EQ(text.num_words, 4);
  EXPECT_EQ(text.num_distinct_words, 3);
  EXPECT_EQ(text.num_singletons, 2);
  EXPECT_EQ(text.num_characters, 7);
  EXPECT_EQ(text.num_distinct_characters, 5);
  for (const char *unspaced : {"你好吗 ok", "こんにちは", "สวัสดี"})
    EXPECT_TRUE(TextStatistics::Of({unspaced}).is_unspaced) << unspaced;
  for (const char *spaced : {"你好 ok", "안녕 하세요", "नमस्ते"})
    EXPECT_FALSE(TextStatistics::Of({spaced}).is_unspaced) << spaced;
}

TEST(ChooseTokens, FollowsTheTextAndThenTheUser) {
  const auto chosen = [](const TextStatistics &text, const TokenChoice &choice = {}) {
    const TokenizerOptions options = ChooseTokens(text, choice);
    return std::pair<TokenizerType, int>(options.type, options.vocab_size);
  };
  EXPECT_EQ(chosen(TextWith(500, 100)), std::pair(TokenizerType::kWord, 503));
  EXPECT_EQ(chosen(TextWith(500, 101)), std::pair(TokenizerType::kBpe, 130));
  EXPECT_EQ(chosen(TextWith(501, 0, 400)), std::pair(TokenizerType::kBpe, 504));
  EXPECT_EQ(chosen(TextWith(501, 0, 401)), std::pair(TokenizerType::kChar, 405));
  EXPECT_EQ(chosen(TextWith(10, 0), {std::nullopt, 40}), std::pair(TokenizerType::kBpe, 40));
  EXPECT_EQ(chosen(TextWith(10, 0), {TokenizerType::kBpe}), std::pair(TokenizerType::kBpe, 63));
  EXPECT_EQ(chosen(TextWith(900, 0), {TokenizerType::kWord}),
            std::pair(TokenizerType::kWord, 1000000));
}

TEST(RecipeSettings, AQuarterOfNarrowbandRecordingsLowersTheRate) {
  CorpusStatistics corpus = CorpusWith(60, 5, TextWith(900, 400));
  corpus.recordings_by_rate = {{11025, 24}, {44100, 76}};
  EXPECT_EQ(RecipeSettings::Choose(corpus).sample_rate, 16000);
  EXPECT_THAT(RecipeSettings::Choose(corpus).train_options, testing::IsEmpty());
  corpus.recordings_by_rate = {{11025, 25}, {44100, 75}};
  EXPECT_EQ(RecipeSettings::Choose(corpus).sample_rate, 8000);
  EXPECT_EQ(RecipeSettings::Choose(corpus).num_mel_bins, 40);
  EXPECT_EQ(RecipeSettings::Choose(corpus, 16000).num_mel_bins, 80);
}

TEST(RecipeSettings, ShortClipsOfAFewWordsGetCoarseBinsPausesAndMoreEpochs) {
  EXPECT_EQ(RecipeSettings::Choose(CorpusWith(0.25, 1.5, TextWith(10, 0))).num_epochs, 31);
  EXPECT_EQ(RecipeSettings::Choose(CorpusWith(0.25, 1.5, TextWith(90, 0))).num_epochs, 0);
  const RecipeSettings clips = RecipeSettings::Choose(CorpusWith(0.25, 1.49, TextWith(10, 0)));
  EXPECT_EQ(clips.num_mel_bins, 40);
  EXPECT_THAT(Join(clips.train_options),
              testing::MatchesRegex("--num-epochs=63 "
                                    ".*--cmvn=global .*--pad-seconds=0.4 --join-probability=0.2"));
  EXPECT_THAT(clips.fine_tune_options,
              testing::ElementsAre("--pad-seconds=0.4", "--join-probability=0.2"));
  EXPECT_THAT(RecipeSettings::Choose(CorpusWith(50, 1, TextWith(10, 0))).train_options,
              testing::ElementsAre("--pad-seconds=0.4", "--join-probability=0.2"));
}

TEST(RecipeSettings, AnOpenVocabularyGetsALanguageModelAlsoWithoutSpaces) {
  EXPECT_EQ(RecipeSettings::Choose(CorpusWith(1, 5, TextWith(10, 0))).lm_order, 0);
  EXPECT_EQ(RecipeSettings::Choose(CorpusWith(1, 5, TextWith(900, 400))).lm_order, 3);
  CorpusStatistics chinese = CorpusWith(1, 5, TextWith(900, 900, 2000));
  chinese.text.is_unspaced = true;
  EXPECT_EQ(RecipeSettings::Choose(chinese).lm_order, 3);
  EXPECT_TRUE(RecipeSettings::Choose(chinese).scores_characters);
}

TEST(ChooseNormalization, AFifthOfSentencesMakesProse) {
  std::vector<std::string> texts = {"He said: „Go!“", "a'", "b>", "c,", "d"};
  EXPECT_EQ(ChooseNormalization(texts, {}, {}).value_or(TextNormalizer())("A, b."), "a b");
  EXPECT_FALSE(ChooseNormalization(texts, {}, {"keep"}));
  texts.emplace_back("e");
  EXPECT_FALSE(ChooseNormalization(texts, {}, {}));
  EXPECT_TRUE(ChooseNormalization(texts, {}, {"plain"}));
}

TEST(ChooseNormalization, TextTakesTheCaseThatAModelSpells) {
  const Tokenizer capitals = TrainTokenizer({"GO ON"}, {TokenizerType::kChar, 7});
  EXPECT_EQ(ChooseNormalization({"No, go."}, capitals, {}).value_or(TextNormalizer())("No, go."),
            "NO GO");
  EXPECT_FALSE(ChooseNormalization({"NO GO"}, capitals, {}));
  EXPECT_TRUE(SpellsText(capitals, {"NO GO"}));
  EXPECT_FALSE(SpellsText(capitals, {"NO GOAL"}));
}

using ChooseSettingsTool = SpeechToolTest;

TEST_F(ChooseSettingsTool, DescribesADirectoryAndWritesItsSettings) {
  Fails("choose-settings data settings", "has no utt2dur");
  scratch_.Write("data/utt2dur", "a 218.44\nb 1\nc 300\n");
  EXPECT_EQ(Succeeds("choose-settings --sample-rate=8000 data settings && xargs <settings/fbank*"),
            "--sample-frequency=8000 --num-mel-bins=40 --high-freq=-200 --snip-edges=false "
            "--dither=0 --sample-scale=1\n");
  EXPECT_THAT(log_, testing::ContainsRegex("8 min 39 s of audio.*lasts 3 min 38 s.*WARNING: Most"));
}

}  // namespace
}  // namespace jebena
