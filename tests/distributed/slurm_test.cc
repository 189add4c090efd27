#include <memory>

#include "distributed/launch.h"
#include "support/scratch.h"

namespace jebena {
namespace {

// Against the real Slurm of tools/local_slurm.sh, which the tests share.
class Slurm : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    home = std::make_unique<Scratch>();
    start = RunCommand(Control("start") + "4");
  }
  static void TearDownTestSuite() {
    RunCommand(Control("stop"));
    home.reset();
  }
  void SetUp() override {
    if (start.status == 77) GTEST_SKIP() << start.err;
    ASSERT_EQ(start.status, 0) << start.err;
  }

  static std::string Control(const std::string &action) {
    return "'" + SourcePath("tools/local_slurm.sh") + "' " + action + " " + home->Path() + " ";
  }

  // In the script, $runner is the Slurm runner, and `await FILE` waits for a file to appear.
  CommandResult Run(const std::string &script) const {
    scratch_.Write("script", "runner='" + SourcePath("egs/utils/slurm_jobs.sh") + "' driver='" +
                                 ToolPath("../tests/ranks-driver") +
                                 "'\nawait() { until [ -e \"$1\" ]; do sleep 0.1; done; }\n" +
                                 script);
    return RunCommand(kLocalMpi + Control("run") + "timeout 120 bash script", scratch_.Path());
  }

  static inline std::unique_ptr<Scratch> home;
  static inline CommandResult start;
  Scratch scratch_;
};

TEST_F(Slurm, HasOnlyTheLoopbackInterface) {
  EXPECT_EQ(Run("ip -brief link show up | cut -d ' ' -f 1").out, "lo\n");
}

TEST_F(Slurm, JobsGetTheirNumbersArgumentsAndResources) {
  const CommandResult result = Run(R"(
    "$runner" --num-threads 2 --mem 100M --max-jobs-run 2 --time 5 JOB=2:3 'my 100%/JOB' \
      echo "it's  \$JOB" '|' tr i I '>' JOB '&&' \
      printenv SLURM_CPUS_PER_TASK OMP_NUM_THREADS SLURM_MEM_PER_NODE)");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(scratch_.Read("2") + scratch_.Read("3"), "It's  $2\nIt's  $3\n");
  EXPECT_THAT(scratch_.Read("my 100%/3"), testing::HasSubstr("\n2\n2\n100\n"));
}

TEST_F(Slurm, AJobInheritsNothingOfTheAllocationThatSubmitsIt) {
  SKIP_WITHOUT_MPI();
  const CommandResult result = Run(R"(
    srun --mpi=pmix --mem=50M --cpu-bind=none --ntasks=1 env SLURM_STEP_NUM_TASKS=3 \
      "$runner" --num-ranks 2 --mem 200M log "$driver" --device=cpu exchange '&&' \
      "$driver" --device=cpu exchange)");
  EXPECT_EQ(result.status, 0) << result.err;
  for (const char *line : {"1/2, local 1/2, MPI: 0 wrong", "0/1, local 0/1, no MPI: 0 wrong"})
    EXPECT_THAT(scratch_.Read("log"), testing::HasSubstr(line));
}

TEST_F(Slurm, AFailedJobsLogIsNamed) {
  scratch_.Write("part.1", "");
  const CommandResult result = Run(R"("$runner" JOB=1:2 log.JOB cat part.JOB '|' sort)");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("1 of 2 jobs failed. log.2 ends:\ncat: part.2"));
  EXPECT_THAT(Run(R"("$runner" --partition absent log true)").err,
              testing::HasSubstr("sbatch did not accept the jobs of log."));
}

TEST_F(Slurm, AKilledOrCancelledJobsLogIsNamed) {
  EXPECT_THAT(Run(R"("$runner" log sh -c 'kill -KILL $$')").err,
              testing::HasSubstr("Job 1 was killed by SIGKILL. log ends:"));
  const CommandResult result = Run(R"(
    "$runner" --max-jobs-run 1 JOB=1:3 log.JOB touch ready '&&' sleep 100 &
    await ready; scancel --partition=local; wait $!)");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("3 of 3 jobs failed. Job 1 was cancelled. log.1"));
}

TEST_F(Slurm, InterruptingTheRunnerCancelsItsJobs) {
  const CommandResult result = Run(R"(
    "$runner" --max-jobs-run 1 JOB=1:3 log.JOB touch ready '&&' sleep 100 &
    await ready; kill $!; wait $!; echo $?; squeue --noheader --states=pending,running)");
  EXPECT_EQ(result.out, "1\n");
  EXPECT_THAT(result.err, testing::HasSubstr("was cancelled"));
}

TEST_F(Slurm, TasksOfSrunAreRanksButABatchScriptIsOne) {
  SKIP_WITHOUT_MPI();
  const CommandResult result = Run(R"(
    "$runner" --num-ranks 2 --mem 1G log "$driver" --device=cpu exchange '&&' \
      "$driver" --device=cpu exchange)");
  EXPECT_EQ(result.status, 0) << result.err;
  for (const char *line : {"0/2, local 0/2, MPI: 0 wrong", "1/2, local 1/2, MPI: 0 wrong",
                           "0/1, local 0/1, no MPI: 0 wrong"})
    EXPECT_THAT(scratch_.Read("log"), testing::HasSubstr(line));
}

TEST_F(Slurm, SrunWithoutPmixGetsTheRemedy) {
  SKIP_WITHOUT_MPI();
  const CommandResult result = Run(R"(srun -n 2 --mpi=none "$driver" exchange)");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, testing::HasSubstr("Use srun --mpi=pmix"));
  EXPECT_THAT(Run(R"(srun -n 2 --mpi=pmi2 "$driver" exchange)").err,
              testing::HasSubstr("Use srun --mpi=pmix"));
}

// Without --kill-on-bad-exit, which users forget.
TEST_F(Slurm, AStoppedRankEndsTheStep) {
  SKIP_WITHOUT_MPI();
  const CommandResult result = Run(R"(srun -n 2 --mpi=pmix "$driver" --rank-timeout=2 stop)");
  EXPECT_THAT(result.status, testing::Not(testing::AnyOf(0, 124)));
  EXPECT_THAT(result.err, testing::HasSubstr("rank 1 has not answered"));
}

}  // namespace
}  // namespace jebena
