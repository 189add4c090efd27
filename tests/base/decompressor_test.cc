#include "base/decompressor.h"

#include <gmock/gmock.h>

#include "base/line_reader.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

class Compressed : public testing::TestWithParam<const char *> {
 protected:
  // In the command, $Z is the program that compresses.
  std::string Unpacked(const std::string &command) const {
    const CommandResult made = RunCommand(
        std::string("Z=") + GetParam() + "; { " + command + "; } >packed", scratch_.Path());
    EXPECT_EQ(made.status, 0) << made.err;
    Input input(scratch_.Path("packed"));
    input.Decompress();
    return input.ReadAll();
  }

  Scratch scratch_;
};

TEST_P(Compressed, StreamsThatFollowOneAnotherAreReadWhole) {
  EXPECT_TRUE(Unpacked("seq 50000 | $Z; : | $Z; seq 50001 60000 | $Z") ==
              RunCommand("seq 60000").out);
  EXPECT_EQ(Unpacked(": | $Z"), "");
  EXPECT_EQ(Unpacked("echo BZh91 is an id"), "BZh91 is an id\n");
}

TEST_P(Compressed, TruncationAndDamageAreErrors) {
  EXPECT_THAT(ErrorFrom([&] { Unpacked("seq 9999 | $Z >z; head -c -3 z"); }),
              testing::HasSubstr("packed is truncated"));
  EXPECT_THAT(ErrorFrom([&] { Unpacked("head -c 300 z; printf oops; tail -c +305 z"); }),
              testing::HasSubstr("packed is damaged"));
}

TEST_P(Compressed, ExpansionHasALimit) {
  EXPECT_EQ(Size(Unpacked("head -c 4000000 /dev/zero | $Z | tee z")), 4000000);
  EXPECT_THAT(ErrorFrom([&] { Unpacked("for _ in {1..250}; do cat z; done"); }),
              testing::HasSubstr("packed expands to more than 200 times its size"));
}

TEST_P(Compressed, TextIsUnpackedAndThenDecoded) {
  Unpacked("echo 'é 上' | iconv -f UTF-8 -t UTF-16 | $Z");
  Input input(scratch_.Path("packed"));
  std::string line;
  EXPECT_TRUE(LineReader(&input).Next(&line));
  EXPECT_EQ(line, "é 上");
}

INSTANTIATE_TEST_SUITE_P(Formats, Compressed, testing::Values("gzip", "bzip2", "xz"));

}  // namespace
}  // namespace jebena
