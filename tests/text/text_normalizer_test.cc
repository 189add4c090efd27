#include "text/text_normalizer.h"

#include <gtest/gtest.h>

#include "base/random.h"

namespace jebena {
namespace {

TEST(TextNormalizer, ByDefaultOnlyComposesAndTidiesSpaces) {
  EXPECT_EQ(TextNormalizer()(" Gro\u0308ße,\u00a0\n[noise]\tﬁ\x01Ａ "), "Größe, [noise] ﬁ Ａ");
  EXPECT_EQ(TextNormalizer{"nfkc"}("ﬁ Ａ１"), "fi A1");
  EXPECT_EQ(TextNormalizer{"keep"}("o\u0308"), "o\u0308");
}

TEST(TextNormalizer, ChangesTheCaseOfAnyScriptButNotOfTags) {
  EXPECT_EQ((TextNormalizer{"nfc", "lower"}("ÄRGER ДА ΣΟΦΟΣ <UNK>")), "ärger да σοφος <UNK>");
  EXPECT_EQ((TextNormalizer{"nfc", "upper"}("größe [noise]")), "GRÖSSE [noise]");
}

TEST(TextNormalizer, RemovesThePunctuationThatIsNotPartOfWhatIsSaid) {
  const TextNormalizer normalize{"nfc", "keep", "remove"};
  EXPECT_EQ(normalize("„It’s well-known,“ he said... 'No': 3.5% (of 10:30)."),
            "It's well known he said No 3.5% of 10:30");
  EXPECT_EQ(normalize("他说：“你好，世界。”"), "他说你好世界");
  EXPECT_EQ(normalize("네,아니요 Sil\u00adbe,[door-slam]."), "네 아니요 Silbe [door-slam]");
}

TEST(TextNormalizer, RemovesTags) {
  EXPECT_EQ((TextNormalizer{"nfc", "keep", "keep",
                            "remove"}("a[noise]b <unk> {door slams} 1 < 2 > 0 [x")),
            "a b 1 < 2 > 0 [x");
}

TEST(TextNormalizer, KeepsComparisonsAndTheSignsOfNumbers) {
  const TextNormalizer normalize{"nfc", "keep", "remove", "remove"};
  EXPECT_EQ(normalize("x<y and z>w a<unk>b c<door slams> d"), "x<y and z>w a b c d");
  EXPECT_EQ(normalize("-5 (-2.5) .5 x=-1, 3-4 B-52 - 6 --7"), "-5 -2.5 .5 x=-1 3 4 B 52 6 7");
}

TEST(TextNormalizer, ChangesNothingTheSecondTime) {
  const std::vector<std::string> parts = {"A", "ß", "Σ", "e\u0301", "上",      "，", "’",
                                          ".", "3", " ", "\n",      "[Noise]", "-"};
  for (int seed = 0; seed < 500; ++seed) {
    const RandomKey key(seed);
    const TextNormalizer normalize{
        key.Below(2, 0) ? "nfc" : "nfkc", key.Below(2, 1) ? "lower" : "upper",
        key.Below(2, 2) ? "keep" : "remove", key.Below(2, 3) ? "keep" : "remove"};
    std::string text;
    for (int i = 0; i < 12; ++i) text += parts[key.With(1).Below(Size(parts), i)];
    EXPECT_EQ(normalize(normalize(text)), normalize(text)) << text;
  }
}

}  // namespace
}  // namespace jebena
