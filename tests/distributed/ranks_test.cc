#include "distributed/launch.h"
#include "support/devices.h"

namespace jebena {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kAlone[] = "0/1, local 0/1, no MPI: 0 wrong, 1 1000000000000, []\n";
constexpr char kPair[] =
    "0/2, local 0/2, MPI: 0 wrong, 2 2000000000001, [,a]\n"
    "1/2, local 1/2, MPI: 0 wrong, 2 2000000000001, [,a]\n";

CommandResult Play(const std::string &launcher, const std::string &arguments) {
  return RunCommand(launcher + " '" + ToolPath("../tests/ranks-driver") + "' --device=cpu " +
                    arguments + " | sort");
}

CommandResult PlayOnGpus(const std::string &variables, const std::string &arguments) {
  return Play("JEBENA_CUDA_BACK_END='" + EmulatedBackEndPath() + "' JEBENA_NCCL='" +
                  ToolPath("../lib/libemulated_nccl.so") + "' " + variables + " " + Mpirun(2),
              "--device=auto --size=100 " + arguments + " exchange");
}

void ExpectFailure(const CommandResult &result, const std::string &message) {
  EXPECT_NE(result.status, 0);
  EXPECT_NE(result.status, 124) << "The job hung.";
  EXPECT_THAT(result.err, HasSubstr(message));
}

TEST(Ranks, OneTaskNeverLoadsMpi) {
  for (const char *variables : {"", "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_PROCID=0",
                                "SLURM_STEP_NUM_TASKS=1", "OMPI_COMM_WORLD_SIZE=1"})
    EXPECT_EQ(Play(variables, "exchange").out, kAlone) << variables;
}

TEST(Ranks, SeveralTasksInABuildWithoutMpiGetTheRemedy) {
  ExpectFailure(Play("JEBENA_MPI_BACK_END=absent.so OMPI_COMM_WORLD_SIZE=2", "exchange"),
                "mpirun has started 2 tasks, but this build has no MPI back end (absent.so). "
                "Install Open MPI");
}

TEST(Ranks, TasksThatMpiCannotJoinGetTheRemedy) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(Play("SLURM_STEP_NUM_TASKS=4", "exchange"),
                "srun has started 4 tasks, but has given MPI no way to join them. Use srun "
                "--mpi=pmix");
  ExpectFailure(Play(std::string(kLocalMpi) + "PMI_SIZE=2 PMI_RANK=0", "exchange"),
                "mpiexec has started 2 tasks, but MPI has joined 1.");
}

TEST(Ranks, EveryRankGetsTheSumsInTheOrderOfTheRanks) {
  SKIP_WITHOUT_MPI();
  const CommandResult result = Play(Mpirun(3), "exchange");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out,
            "0/3, local 0/3, MPI: 0 wrong, 3 3000000000003, [,a,aa]\n"
            "1/3, local 1/3, MPI: 0 wrong, 3 3000000000003, [,a,aa]\n"
            "2/3, local 2/3, MPI: 0 wrong, 3 3000000000003, [,a,aa]\n");
}

TEST(Ranks, RanksDivideTheProcessorsThatTheyShare) {
  SKIP_WITHOUT_MPI();
  const std::string unset = "unset OMP_NUM_THREADS; ";
  const int all = std::stoi(Play(unset, "threads").out);
  const std::string half = std::to_string(std::max(all / 2, 1)) + "\n";
  EXPECT_EQ(Play(unset + Mpirun(2), "threads").out, half + half);
}

TEST(Ranks, ALostRankEndsTheJob) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(Play(Mpirun(2), "kill"), "signal 9");
  ExpectFailure(Play(Mpirun(2), "--rank-timeout=2 stop"),
                "After 2 seconds, rank 1 has not answered at a sum of tensors");
}

TEST(Ranks, AnErrorOnAnyRankIsPrintedAndEndsTheJob) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(Play(Mpirun(2), "throw"), "(rank 1): ERROR: Rank 1 gives up.");
  ExpectFailure(Play(Mpirun(2), "abort"), "ERROR: Rank 1 aborts.");
  const CommandResult result = Play(Mpirun(2), "all-throw");
  ExpectFailure(result, "Rank 0 gives up.");
  EXPECT_THAT(result.err, HasSubstr("Rank 1 gives up."));
  EXPECT_THAT(result.err, Not(HasSubstr("MPI_ABORT")));
}

TEST(Ranks, RanksThatAreOutOfStepSaySo) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(Play(Mpirun(2), "stray"), "at a barrier");
  ExpectFailure(Play(Mpirun(2), "resize"), "has 601005");
}

TEST(Ranks, EmulatedGpusSumThroughNcclOrElseThroughTheHost) {
  SKIP_WITHOUT_MPI();
  const CommandResult with_nccl = PlayOnGpus("", "--cards=2");
  EXPECT_EQ(with_nccl.out, kPair) << with_nccl.err;
  EXPECT_THAT(with_nccl.err, HasSubstr("NCCL made 3 sums."));  // The first connects.
  // The tensor of 1,000 is then a bucket of its own.
  const CommandResult in_buckets = PlayOnGpus("", "--cards=2 --bucket-kib=1");
  EXPECT_EQ(in_buckets.out, kPair) << in_buckets.err;
  EXPECT_THAT(in_buckets.err, HasSubstr("NCCL made 4 sums."));
  const CommandResult without = PlayOnGpus("JEBENA_NCCL=absent.so", "--cards=2");
  EXPECT_EQ(without.out, kPair) << without.err;
  EXPECT_THAT(without.err, HasSubstr("NCCL cannot be loaded (absent.so"));
}

TEST(Ranks, EachRankNeedsAGpuOfItsOwn) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(PlayOnGpus("", "--cards=1"), "Only 1 of the 2 ranks have a GPU.");
  EXPECT_EQ(PlayOnGpus("CUDA_VISIBLE_DEVICES=3", "--cards=1").out, kPair);
}

TEST(Ranks, AFaultInNcclEndsTheJob) {
  SKIP_WITHOUT_MPI();
  ExpectFailure(PlayOnGpus("JEBENA_EMULATED_NCCL=error", "--cards=2"),
                "NCCL failed in a sum: remote process exited.");
  ExpectFailure(PlayOnGpus("JEBENA_EMULATED_NCCL=hang", "--cards=2 --rank-timeout=2"),
                "After 2 seconds, NCCL has not summed the gradients");
}

}  // namespace
}  // namespace jebena
