#include "text/written_words.h"

#include <gmock/gmock.h>

#include "base/strings.h"

namespace jebena {
namespace {

// Marks are in parentheses. ¶ begins a paragraph, and + stands where no space does.
std::string Parsed(std::string_view text) {
  std::vector<std::string> fields;
  for (const WrittenWord &word : ParseProse(text, NeedsDividing(text))) {
    const auto marks = [](const auto &some) { return some.empty() ? "" : "(" + Join(some) + ")"; };
    fields.push_back((word.begins_paragraph ? "¶"
                      : word.follows_space  ? ""
                                            : "+") +
                     marks(word.marks_before) + word.text + marks(word.marks_after));
  }
  return Join(fields);
}

TEST(WrittenWords, MarksAndTagsGoWithTheWordBesideThem) {
  EXPECT_EQ(
      Parsed("\ufeff- It cost 5 % — more.\r\nThen [door slams]\r\n\r\n* * *\r\rwe <unk> « go »"),
      "¶(-)It cost 5 %(—) more. Then([door slams]) ¶(* * *)we <unk> («)go(»)");
  EXPECT_EQ(Parsed("[T]he [a long aside"), "¶[T]he [a long aside");
  EXPECT_EQ(Parsed("[music] ...\n"), "");
}

TEST(WrittenWords, AScriptWithoutSpacesIsDividedUnlessSomeoneHas) {
  EXPECT_EQ(Parsed("“我用iPhone，打\n电话好吗你们？”"),
            "¶“我 +用 +iPhone， +打 +电 +话 +好 +吗 +你 +们？”");
  EXPECT_EQ(Parsed("我们 喜欢 音乐"), "¶我们 喜欢 音乐");
}

TEST(WrittenWords, AreComparedByTheirLettersAndDigits) {
  EXPECT_THAT(ComparedParts("‘_Well-known_,’", false), testing::ElementsAre("well", "known"));
  EXPECT_EQ(ComparedParts("Don’t", false), ComparedParts("DON'T", false));
  EXPECT_EQ(ComparedParts("IŞIK", true), ComparedParts("ışık", true));
  EXPECT_TRUE(IsNumeral("1,200th") && IsNumeral("&") && IsNumeral("٣") && !IsNumeral("three."));
}

}  // namespace
}  // namespace jebena
