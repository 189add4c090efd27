#include "io/text_lines.h"

#include <gmock/gmock.h>

#include "base/encoding.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::HasSubstr;

std::string DescribeLines(const std::string &bytes) {
  const Scratch scratch;
  std::string result;
  for (const TextLine &line : ReadTextLines(scratch.Write("text", bytes)))
    result += std::to_string(line.number) + "[" + line.key + "|" + line.value + "]";
  return result;
}

std::string Utf16Bytes(const std::u16string &text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    for (const bool high : {is_big_endian, !is_big_endian})
      bytes += static_cast<char>(high ? unit >> 8 : unit);
  }
  return bytes;
}

TEST(TextLines, EveryWayOfSavingGivesTheSameLines) {
  const std::u16string wide = u"u1 é 上😀\r\n\r\nu2\r\n";  // 上 holds the byte of a newline.
  const std::vector<std::string> files = {"u1 é 上😀\n\nu2",
                                          "\ufeffu1\té 上😀 \r\n \r\n\ufeffu2 \r\n",
                                          "u1 é 上😀\r\ru2\r",
                                          " u1\u00a0é 上😀\u3000\n\t\nu2\n\n",
                                          Utf16Bytes(u"\ufeff" + wide, false),
                                          Utf16Bytes(u"\ufeff" + wide, true)};
  for (const std::string &bytes : files) EXPECT_EQ(DescribeLines(bytes), "1[u1|é 上😀]3[u2|]");
}

std::string DescribeLinesIn(const std::string &encoding, const std::string &bytes) {
  const std::string usual = std::exchange(EncodingOptions::Global().encoding, encoding);
  std::string result;
  const std::string error = ErrorFrom([&] { result = DescribeLines(bytes); });
  EncodingOptions::Global().encoding = usual;
  return result.empty() ? error : result;
}

TEST(TextLines, TextWithNoMarkIsInTheEncodingThatIsNamed) {
  const std::string gbk = "u \xc4\xe3\xba\xc3\r\n", wide = Utf16Bytes(u"u 上\n", false);
  EXPECT_EQ(DescribeLinesIn("GBK", gbk), "1[u|你好]");
  EXPECT_EQ(DescribeLinesIn("windows-1252", "u \x93\xe9\x94"), "1[u|“é”]");
  EXPECT_EQ(DescribeLinesIn("UTF-16LE", wide), "1[u|上]");
  for (const std::string &bytes : {gbk, wide})
    EXPECT_THAT(DescribeLinesIn("UTF-8", bytes), HasSubstr("--encoding"));
  EXPECT_THAT(DescribeLinesIn("GBK", gbk + "v \xc4"), HasSubstr("text:2: The text is not GBK"));
  EXPECT_EQ(DescribeLinesIn("GBK", "u \xd2\xbb"), "1[u|一]");  // Also well-formed UTF-8.
  EXPECT_THAT(DescribeLinesIn("GBK", "u 你好"), HasSubstr("seems to be UTF-8"));
  EXPECT_THAT(DescribeLinesIn("latin1", "u " + std::string(20000, 'a') + " café"),
              HasSubstr("seems to be UTF-8"));
  EXPECT_THAT(DescribeLinesIn("Klingon", gbk), HasSubstr("'Klingon', which is not known"));
}

TEST(TextLines, AMarkOverridesTheEncodingThatIsNamed) {
  using namespace std::string_literals;
  for (const std::string &bytes :
       {"\ufeffu é"s, Utf16Bytes(u"\ufeffu é", true), "\xff\xfe\0\0u\0\0\0 \0\0\0\xe9\0\0\0"s})
    EXPECT_EQ(DescribeLinesIn("GBK", bytes), "1[u|é]");
}

TEST(TextLines, CharactersSurviveTheEdgesOfBlocks) {
  std::u16string wide = u"\ufeffu ";
  std::string expected = "1[u|";
  for (int i = 0; i < 20000; ++i) {
    wide += u"a😀上";
    expected += "a😀上";
  }
  EXPECT_TRUE(DescribeLines(Utf16Bytes(wide, false)) == expected + "]");
}

TEST(TextLines, FaultsAreNamedWithTheirLine) {
  EXPECT_THAT(ErrorFrom([] { DescribeLines("a x\nb caf\xe9\n"); }),
              HasSubstr("text:2: 'b caf\\xe9' is not UTF-8"));
  EXPECT_THAT(ErrorFrom([] {
                DescribeLines({"utt \0BFM", 8});
              }),
              HasSubstr("text:1: Expected text"));
  EXPECT_THAT(ErrorFrom([] { DescribeLines("a x\n\na y\n"); }),
              HasSubstr("text:3: The id 'a' appears twice; it is also on line 1"));
}

}  // namespace
}  // namespace jebena
