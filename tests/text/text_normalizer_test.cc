#include "text/text_normalizer.h"

#include <gtest/gtest.h>

#include "base/error.h"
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

std::string Plain(const char *text, const char *language = "", const char *letter_case = "lower") {
  return TextNormalizer{"nfkc", letter_case, "remove", "keep", language}(text);
}

TEST(TextNormalizer, KeepsAWordWholeThatHasAMarkWithinIt) {
  EXPECT_EQ(Plain("Col·lecció, COL•LEGI coŀlapse; a·b"), "col·lecció col·legi col·lapse a b");
  EXPECT_EQ(Plain("don´t d′eau Lehrer*innen Lehrer:in étudiant·e·s x*y"),
            "don't d'eau lehrer*innen lehrer:in étudiant·e·s x y");
  EXPECT_EQ(Plain("ᠮᠣᠩᠭᠣᠯ\u202fᠤᠨ a\u202fb"), "ᠮᠣᠩᠭᠣᠯ\u180eᠤᠨ a b");
  EXPECT_EQ(Plain("Ինչպե՞ս ես։ Արի՛, ափսո՜ս"), "ինչպես ես արի ափսոս");
  EXPECT_EQ(Plain("צה״ל, צה\"ל \"ג'ורג'\" ג׳ורג׳. בית־ספר"), "צה״ל צה״ל ג׳ורג׳ ג׳ורג׳ בית ספר");
  EXPECT_EQ(Plain("O‘zbek o‘sish ‘yo‘l’ Hawai‘i"), "o'zbek o'sish yo'l hawai'i");
  EXPECT_EQ(Plain("tog‘, togʻ ma‘no maʼno", "uz"), "tog' tog' ma'no ma'no");
  EXPECT_EQ(Plain("мʼясо м’ясо", "uk"), "м'ясо м'ясо");
  EXPECT_EQ(Plain("می\u200cروم؟"), "می\u200cروم");
  EXPECT_EQ(Plain("བོད་སྐད། ก.ม. コーヒー、です"), "བོད་སྐད กม コーヒーです");
  EXPECT_EQ(Plain("ό,τι εδώ,τώρα"), "ό,τι εδώ τώρα");
  EXPECT_EQ(Plain("EU:n jäsen: on", "fi"), "eu:n jäsen on");
  EXPECT_EQ(Plain("‚Tag‘ ging‘s Lehrer:innen Lehrer·innen"),
            "tag ging s lehrer:innen lehrer·innen");
}

TEST(TextNormalizer, CaseFollowsTheLanguage) {
  for (const char *code : {"tr", "TR", "tur", "tr-TR", "tr_TR", "az"}) {
    EXPECT_EQ(Plain("IŞIK İyi [NOISE]", code), "ışık iyi [NOISE]");
    EXPECT_EQ(Plain("ışık iyi [noise]", code, "upper"), "IŞIK İYİ [noise]");
  }
  EXPECT_EQ(Plain("IŞIK İyi"), "işik iyi");
  EXPECT_EQ(Plain("Ì", "lt"), "i\u0307\u0300");
  EXPECT_EQ(Plain("οδός άυλος", "el", "upper"), "ΟΔΟΣ ΑΫΛΟΣ");
  EXPECT_EQ(Plain("ΟΔΟΣ.", "el"), "οδος");
  for (const char *code : {"turkish", "xx", "-", "t r"})
    EXPECT_THROW(Plain("", code), Error) << code;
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
