#include <gmock/gmock.h>

#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

using testing::HasSubstr;
using testing::Not;

// Runs without the build's tools on the PATH. $source and $build are the checkout's.
std::string OutputOf(const std::string &script, const Scratch &scratch) {
  const CommandResult result = RunCommand("set -e; PATH=${PATH#*:}; source='" + SourcePath("") +
                                              "' build='" + ToolPath("..") + "'\n" + script,
                                          scratch.Path());
  EXPECT_EQ(result.status, 0) << script << "\n" << result.out << result.err;
  return result.out;
}

TEST(Install, AMovedTreeRunsARecipeAndBuildsATranscriber) {
  const Scratch scratch;
  OutputOf(R"(cmake --install "$build" --prefix "$PWD/first" && mv first 'my tree')", scratch);
  EXPECT_THAT(OutputOf("ldd 'my tree/bin/asr-train' | grep 'jebena\\|mpi'", scratch),
              testing::MatchesRegex("\tlibjebena.so => [^\n]*/my tree/[^\n]*\n"));

  scratch.Write("short.conf", "--size=tiny\n--max-steps=1\n--batch-seconds=5\n--num-threads=1\n");
  EXPECT_THAT(OutputOf(R"(
    export JEBENA_BUILD=/absent
    recipe='my tree/share/jebena/egs/digits'
    "$recipe/local/synthesize.sh" --num-train 24 --num-test 6 corpus
    "$recipe/run.sh" --corpus corpus --config short.conf --token-type char --vocab-size 30)",
                       scratch),
              HasSubstr("/my\\ tree/bin/asr-transcribe"));

  OutputOf(R"(cmake -S "$source/tests/install/transcriber" -B user -G Ninja \
                "-DCMAKE_PREFIX_PATH=$PWD/my tree" && cmake --build user)",
           scratch);
  const std::string arguments = R"( "$source"/tests/data/digits/{model-v1.safetensors,a.wav})";
  const std::string words = OutputOf("user/transcriber" + arguments, scratch);
  EXPECT_THAT(words, testing::ContainsRegex("[a-z]"));
  EXPECT_EQ(words, OutputOf("'my tree/bin/asr-transcribe'" + arguments, scratch));
}

TEST(Install, TheGuideToCBuildsThroughPkgConfig) {
  const Scratch scratch;
  EXPECT_THAT(OutputOf(R"sh(
    cmake --install "$build" --prefix "$PWD/first" >/dev/null && mv first tree
    export PKG_CONFIG_PATH=$PWD/tree/lib/pkgconfig LD_LIBRARY_PATH=$PWD/tree/lib
    sed -n '/^```c$/,/^```$/{/```/!p}' "$source/docs/c.md" >words.c
    cc -std=c99 -Wall -Werror $LDFLAGS words.c $(pkg-config --cflags --libs jebena) -o words
    ./words "$source"/tests/data/digits/{pauses-v1.safetensors,a.wav})sh",
                       scratch),
              testing::MatchesRegex("[0-9.]+ nine\n[0-9.]+ seven\n[0-9.]+ seven\n"));
}

TEST(Install, TheLibraryAloneNamesThePackagesThatItLacks) {
  const Scratch scratch;
  EXPECT_THAT(OutputOf(R"(! cmake -S "$source" -B library -G Ninja -DJEBENA_TOOLS=OFF \
    -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,ICU}=ON 2>&1)",
                       scratch),
              HasSubstr("sudo apt install libfmt-dev libicu-dev\n"));
}

TEST(Install, ThePackagesHoldTheTreeAndDeclareItsLibraries) {
  const Scratch scratch;
  OutputOf(R"(JEBENA_BUILD=$build "$source/tools/package.sh" . && tar -xf *.tar.gz)", scratch);
  EXPECT_EQ(OutputOf("jebena-*/bin/compute-wer --version", scratch),
            RunCommand("compute-wer --version").out);
  if (RunCommand("ls *.deb", scratch.Path()).status != 0)
    GTEST_SKIP() << "This build's libraries are not Debian's.";
  const std::string depends = OutputOf("dpkg-deb --field *.deb Depends", scratch);
  for (const char *library : {"libicu", "libsndfile", "libfst", "libsentencepiece"})
    EXPECT_THAT(depends, HasSubstr(library));
  EXPECT_THAT(depends, Not(HasSubstr("mpi")));
  const std::string contents = OutputOf("dpkg-deb --contents *.deb", scratch);
  EXPECT_THAT(contents, HasSubstr("usr/include/jebena/jebena_c.h"));
  EXPECT_THAT(contents, HasSubstr("usr/lib/pkgconfig/jebena.pc"));
  EXPECT_THAT(contents, Not(HasSubstr("__init__.py")));
  EXPECT_THAT(contents,
              testing::ContainsRegex("-rwxr-xr-x root/root[^\n]*usr/share/jebena/egs/an4/run.sh"));
}

}  // namespace
}  // namespace jebena
