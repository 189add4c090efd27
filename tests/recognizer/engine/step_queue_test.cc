#include "recognizer/engine/step_queue.h"

#include <gmock/gmock.h>

#include <deque>
#include <future>

#include "recognizer/engine/engine.h"
#include "support/paths.h"

namespace jebena {
namespace {

class Steps : public testing::Test {
 protected:
  void Add(StepQueue::Caller *caller, int num_jobs, Index num_frames, bool is_live = false) {
    for (int i = 0; i < num_jobs; ++i) {
      Job &job = jobs_.emplace_back();
      job.piece.features = Matrix(num_frames, 1);
      job.search = &search_;
      job.is_live = is_live;
      queue_.Add(&job, caller);
    }
  }

  StepQueue queue_{/*max_frames=*/24000, /*num_threads=*/2, /*num_processors=*/2};
  StepQueue::Caller long_file_, other_file_, short_file_, speaker_, other_speaker_;

 private:
  const BatchSearch search_;
  std::deque<Job> jobs_;
};

TEST_F(Steps, ALoneCallerGetsWholeBatchesOnAllThreads) {
  Add(&long_file_, 15, 2000);
  const StepQueue::Step step = queue_.Take();
  EXPECT_EQ(step.tickets.size(), 12);
  EXPECT_FALSE(step.is_serial);
  Add(&short_file_, 1, 300);
  EXPECT_EQ(queue_.NextCaller(), nullptr);
}

TEST_F(Steps, ManyCallersGetAThreadEachAndTakeTurns) {
  Add(&long_file_, 12, 2000);
  Add(&other_file_, 12, 2000);
  const StepQueue::Step first = queue_.Take();
  EXPECT_TRUE(first.is_serial);
  EXPECT_EQ(queue_.NextCaller(), &other_file_);
  EXPECT_TRUE(queue_.Take().is_serial);
  Add(&short_file_, 1, 300);
  EXPECT_EQ(queue_.NextCaller(), nullptr);
  queue_.Finish(first, nullptr);
  EXPECT_EQ(long_file_.num_left, 11);
  EXPECT_EQ(queue_.NextCaller(), &short_file_);
}

TEST_F(Steps, FilesGiveWayToSpeakersButNotForEver) {
  Add(&speaker_, 1, 100, /*is_live=*/true);
  Add(&long_file_, 24, 1000);
  int num_live_steps = 0;
  for (; queue_.NextCaller() != &long_file_ && num_live_steps < 1000; ++num_live_steps) {
    const StepQueue::Step step = queue_.Take();
    Add(num_live_steps % 2 == 0 ? &other_speaker_ : &speaker_, 1, 100, /*is_live=*/true);
    queue_.Finish(step, nullptr);
  }
  EXPECT_EQ(num_live_steps, StepQueue::kMaxLiveStepsInARow);
  EXPECT_EQ(queue_.Take().tickets.size(), 2);
}

TEST(Engine, AnAbandonedCallersJobsAreNotRun) {
  const Engine engine(DataPath("digits/model-v1.safetensors"),
                      {/*batch_seconds=*/1, {"", {"cpu"}}});
  Index num_searched = 0;
  const BatchSearch search = [&](const Tensor &, const std::vector<Job *> &batch) {
    num_searched += Size(batch);
  };
  Job first, second;
  first.piece.features = second.piece.features =
      Matrix(80, engine.Loaded().GetModel().FeatureDim());
  first.search = second.search = &search;
  engine.Run({&first, &second}, [&] { return num_searched > 0; });
  EXPECT_EQ(num_searched, 1);
  EXPECT_EQ(first.fault, "");
  EXPECT_NE(second.fault, "");
}

TEST(Engine, ALiveJobIsDoneWhileAFilesStepRuns) {
  const Engine engine(DataPath("digits/model-v1.safetensors"), {240, {"", {"cpu"}}});
  std::promise<void> file_has_begun, speaker_is_served;
  const BatchSearch quick = [](const Tensor &, const std::vector<Job *> &) {};
  const BatchSearch slow = [&](const Tensor &, const std::vector<Job *> &) {
    file_has_begun.set_value();
    EXPECT_EQ(speaker_is_served.get_future().wait_for(std::chrono::minutes(1)),
              std::future_status::ready);
  };
  Job file, speech;
  file.piece.features = speech.piece.features = Matrix(30, engine.Loaded().GetModel().FeatureDim());
  file.search = &slow;
  speech.search = &quick;
  speech.is_live = true;
  const std::future<void> done = std::async(std::launch::async, [&] { engine.Run({&file}); });
  file_has_begun.get_future().wait();
  engine.Run({&speech});
  speaker_is_served.set_value();
}

}  // namespace
}  // namespace jebena
