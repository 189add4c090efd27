#include "text/scripts.h"

#include <gtest/gtest.h>

#include "base/strings.h"
#include "text/characters.h"

namespace jebena {
namespace {

TEST(Scripts, KnowsWhichAreWrittenWithoutSpaces) {
  for (const std::string &character : SplitWords("中 𠮷 々 〇 あ ア ー ｱ ㄅ ก \u0e48 ๆ ລ ក မ བ"))
    EXPECT_TRUE(IsWrittenWithoutSpaces(character)) << character;
  for (const std::string &character : SplitWords("a é \u0301 ʼ 한 ᄒ क 。 ， Ａ 1 😀 \xff"))
    EXPECT_FALSE(IsWrittenWithoutSpaces(character)) << character;
}

TEST(Scripts, MixedUnitsAreCharactersAndWords) {
  EXPECT_EQ(Join(SplitMixed(SplitWords("用iPhone，it's好,ok 好[noise] 3.5元 한국어"))),
            "用 iPhone ， it's 好 , ok 好 [noise] 3.5 元 한국어");
}

TEST(Scripts, ADictionaryDividesOnlyThem) {
  EXPECT_EQ(Join(SplitByDictionary({"我们喜欢wi-fi音乐<unk>", "ฉันกินข้าว", "well-known"})),
            "我们 喜欢 wi-fi 音乐 <unk> ฉัน กิน ข้าว well-known");
}

}  // namespace
}  // namespace jebena
