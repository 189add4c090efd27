#include "recipes/recipe_fixture.h"

namespace jebena {
namespace {

class Download : public RecipeTest {
 protected:
  Download() { scratch_.Write("source", "0123456789"); }

  // The sum is that of the digits.
  const std::string download_ = R"("$egs"/utils/download.sh "file://$PWD/source" )"
                                "781e5e245d69b566979b86e28d23f2c7 out/file";
};

TEST_F(Download, FetchesOnlyWhatIsMissing) {
  scratch_.Write("source", "xxxx456789");
  scratch_.Write("out/file.partial", "0123");
  EXPECT_EQ(Output(download_ + " && ls out && cat out/file"), "file\n0123456789");
  Output("rm source && " + download_);
}

TEST_F(Download, StartsAgainIfTheKeptBytesAreWrongOrTooMany) {
  for (const char *kept : {"xxxx", "0123456789 and more"}) {
    scratch_.Write("out/file.partial", kept);
    EXPECT_EQ(Output(download_ + " && cat out/file && rm out/file"), "0123456789");
  }
}

TEST_F(Download, GoesOnAfterEachBrokenConnection) {
  WriteProgram("build/bin/curl", R"(
    touch out/file.partial
    tail -c +$(($(wc -c <out/file.partial) + 1)) source | head -c 3 >>out/file.partial
    cmp -s source out/file.partial || exit 18)");
  WriteProgram("build/bin/sleep", "");
  EXPECT_EQ(Output(download_ + " --attempts 2 && cat out/file"), "0123456789");

  WriteProgram("build/bin/curl", "echo try >>tries; echo refused; exit 7");
  ExpectOneLineError("rm out/file && " + download_ + " --attempts 2", "(refused)");
  EXPECT_EQ(scratch_.Read("tries"), "try\ntry\n");
}

TEST_F(Download, TakesAWholeFileThoughTheServerHasNoRestToGive) {
  WriteProgram("build/bin/curl", R"(printf 'Range not satisfiable\n416'; exit 22)");
  scratch_.Write("out/file.partial", "0123456789");
  EXPECT_EQ(Output(download_ + " && ls out"), "file\n");
}

TEST_F(Download, AWrongFileIsNeverAcceptedAndNothingIsLost) {
  scratch_.Write("source", "other");
  ExpectOneLineError(download_, "does not have the MD5 sum");
  EXPECT_EQ(Output("ls out"), "file.damaged\n");

  scratch_.Write("out/file.partial", "0123");
  ExpectOneLineError("rm source && " + download_, "Cannot download");
  EXPECT_EQ(scratch_.Read("out/file.partial"), "0123");

  scratch_.Write("out/file", "mine");
  ExpectOneLineError(download_, "is in the way");
  EXPECT_EQ(scratch_.Read("out/file"), "mine");
  ExpectOneLineError("flock out " + download_, "Another download");
}

}  // namespace
}  // namespace jebena
