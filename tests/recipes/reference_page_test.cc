#include <gmock/gmock.h>

#include "support/paths.h"
#include "support/run_tool.h"
#include "support/scratch.h"

namespace jebena {
namespace {

CommandResult CheckReferencePage(const std::string &environment, const std::string &page) {
  return RunCommand(environment + " JEBENA_BUILD='" + ToolPath("..") + "' '" +
                    SourcePath("tools/update_reference.sh") + "' --check true --page '" + page +
                    "'");
}

TEST(ReferencePage, IsCurrentWhateverTheEnvironment) {
  for (const char *environment : {"", "OMP_NUM_THREADS=37 COLUMNS=40 TMPDIR=/var/tmp HOME=/"}) {
    const CommandResult result = CheckReferencePage(environment, SourcePath("docs/reference.md"));
    ASSERT_EQ(result.status, 0) << result.out << result.err;
  }
}

TEST(ReferencePage, TheCheckShowsWhatIsMissingAndChangesNothing) {
  const Scratch scratch;
  const CommandResult result = CheckReferencePage("", scratch.Write("page", "Old\n"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.out, testing::ContainsRegex("\\+## asr-train\n.*\\+  --num-epochs="));
  EXPECT_THAT(result.err, testing::HasSubstr("Run tools/update_reference.sh"));
  EXPECT_EQ(scratch.Read("page"), "Old\n");
}

}  // namespace
}  // namespace jebena
