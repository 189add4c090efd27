#include <gmock/gmock.h>

#include <cstdlib>
#include <future>
#include <sstream>

#include "audio/audio_file.h"
#include "base/parallel.h"
#include "base/strings.h"
#include "recognizer/engine/run_inputs.h"
#include "recognizer/transcriber.h"
#include "support/devices.h"
#include "support/paths.h"
#include "support/recordings.h"
#include "support/scratch.h"
#include "support/waves.h"

namespace jebena {
namespace {

// Every bit of the words, times and confidences.
std::string Exactly(const Passage &passage) {
  std::ostringstream text;
  for (const Word &word : passage.words)
    text << std::hexfloat << word.text << " " << word.start << " " << word.end << " "
         << word.confidence << "\n";
  return text.str();
}

TEST(Engine, StreamsSteppedTogetherGiveWhatEachGivesAlone) {
  const Scratch scratch;
  std::vector<std::string> paths;
  for (Index i = 0; i < 32; ++i) {
    std::string bytes;
    Codec<Wave>::Write(JoinedDigits(1 + i % 4, 0.05 * i).wave, /*binary=*/true, &bytes);
    paths.push_back(scratch.Write(NumberToText(i) + ".wav", bytes));
  }
  paths.insert(paths.begin() + 5, scratch.Path("gone.wav"));
  for (const char *threads : {"--num-threads=1", "--num-threads=3"}) {
    const Recognizer recognizer(DataPath("digits/causal-v1.safetensors"),
                                {"--streaming", "--method=beam", "--device=cpu", threads});
    const auto story = [&](const std::vector<std::string> &files) {
      std::string text;
      Listener listener;
      listener.heard = [&](const Origin &origin, const Passage &passage) {
        text += files[origin.input] + " " + Exactly(passage);
      };
      listener.failed = [&](std::size_t, const std::string &message) { text += message; };
      recognizer.TranscribeFiles(files, listener);
      return text;
    };
    std::string alone;
    for (const std::string &path : paths) alone += story({path});
    EXPECT_THAT(alone, testing::ContainsRegex("seven(.|\n)*gone.wav(.|\n)*eight"));
    EXPECT_TRUE(story(paths) == alone);
  }
  SetNumThreads(0);
}

TEST(Engine, LongUtterancesAreNotAllHeldAtOnceToBeStreamed) {
  RecognizerOptions options;
  options.is_streaming = true;
  options.engine = {/*batch_seconds=*/30, {"", {"cpu", 1}}};
  const Transcriber transcriber(DataPath("digits/causal-v1.safetensors"), options);
  Index num_held = 0, most_held = 0;
  const auto open = [&](Index) {
    most_held = std::max(most_held, ++num_held);
    const Matrix forty_seconds(4000, transcriber.Loaded().GetModel().FeatureDim());
    return [=] { return FeatureBlock{{forty_seconds}, /*is_last=*/true}; };
  };
  Listener listener;
  listener.finished = [&](const Origin &) { --num_held; };
  transcriber.Transcribe(
      {4, [](Index) { return "u"; }, open, [](Index) { return std::vector<float>(); }}, listener);
  EXPECT_EQ(most_held, 2);
  SetNumThreads(0);
}

TEST(Engine, ABadPieceFailsAlone) {
  const Engine engine(DataPath("digits/model-v1.safetensors"), {240, {"", {"cpu"}}});
  const BatchSearch search = [](const Tensor &, const std::vector<Job *> &batch) {
    for (Job *job : batch) {
      if (job->origin.input == 3) throw std::bad_alloc();
      job->transcripts.resize(1);
    }
  };
  std::vector<Job> jobs(5);
  std::vector<Job *> pointers;
  for (Job &job : jobs) {
    job.origin.input = pointers.size();
    job.piece.features = Matrix(30, engine.Loaded().GetModel().FeatureDim());
    job.search = &search;
    pointers.push_back(&job);
  }
  engine.Run(pointers);
  EXPECT_THAT(jobs[3].fault, testing::ContainsRegex("Out of memory.*--piece-seconds"));
  for (const int i : {0, 1, 2, 4})
    EXPECT_TRUE(jobs[i].fault.empty() && Size(jobs[i].transcripts) == 1);
}

TEST(Engine, AGpusBatchesHavePiecesOfOneLengthAndTheResultsKeepTheirOrder) {
  setenv("JEBENA_CUDA_BACK_END", EmulatedBackEndPath().c_str(), 1);
  const Engine engine(DataPath("digits/model-v1.safetensors"), {0.6, {"", {"cuda"}}});
  unsetenv("JEBENA_CUDA_BACK_END");
  const std::vector<Index> lengths = {60, 10, 30, 10, 10, 30, 10, 10, 10};
  const auto open = [&](Index i) {
    return [&, i] {
      const Index dim = engine.Loaded().GetModel().FeatureDim();
      return FeatureBlock{{RandomFeatures(lengths[i], dim, 1)}, /*is_last=*/true};
    };
  };
  const Inputs inputs{Size(lengths), [](Index) { return ""; }, open,
                      [](Index) { return std::vector<float>(); }};
  std::vector<std::vector<Index>> batches;
  const BatchSearch search = [&](const Tensor &, const std::vector<Job *> &batch) {
    batches.emplace_back();
    for (const Job *job : batch) batches.back().push_back(job->NumFrames());
  };
  std::vector<Index> done;
  RunInputs(engine, inputs, {&search},
            {[&](Session &, const Job &job) { done.push_back(job.NumFrames()); }, ThrowFault});
  EXPECT_EQ(batches, (std::vector<std::vector<Index>>{{60}, {30, 30}, std::vector<Index>(6, 10)}));
  EXPECT_EQ(done, lengths);
}

// tools/check_threads.sh runs this under ThreadSanitizer.
TEST(Engine, ThreadsShareRecognizersAndStreamsOnTheEmulatedGpu) {
  const std::string model = DataPath("digits/causal-v1.safetensors");
  const Wave wave = ReadWave(DataPath("digits/b.wav"));
  const auto work = [&](const Recognizer &recognizer, bool streams) {
    const float *samples = wave.samples.Data();
    if (!streams) return recognizer.Transcribe(samples, wave.NumSamples(), wave.sample_rate).Text();
    // One thread begins the stream, and another ends and destroys it.
    Stream stream = recognizer.OpenStream(wave.sample_rate);
    const Index half = wave.NumSamples() / 2;
    stream.Accept(samples, half);
    return std::async(std::launch::async,
                      [&] {
                        Stream own = std::move(stream);
                        own.Accept(samples + half, wave.NumSamples() - half);
                        return own.Finish().at(0).Text();
                      })
        .get();
  };
  setenv("JEBENA_CUDA_BACK_END", EmulatedBackEndPath().c_str(), 1);
  const Recognizer first(model, {"--device=cuda"}), second(model, {"--device=cuda"});
  const Recognizer on_cpu(model, {"--device=cpu"});
  unsetenv("JEBENA_CUDA_BACK_END");
  std::vector<std::future<std::string>> texts;
  for (const Recognizer *recognizer : {&first, &first, &second, &on_cpu, &on_cpu})
    texts.push_back(std::async(std::launch::async, work, std::cref(*recognizer), true));
  for (const Recognizer *recognizer : {&first, &on_cpu})
    texts.push_back(std::async(std::launch::async, work, std::cref(*recognizer), false));
  for (std::future<std::string> &text : texts) EXPECT_EQ(text.get(), "five four eight");
}

TEST(Log, GoesToTheCallersSink) {
  std::vector<std::pair<bool, std::string>> lines;
  SetLogSink(
      [&](bool is_warning, const std::string &line) { lines.emplace_back(is_warning, line); });
  JEBENA_LOG << "one";
  JEBENA_WARN << "two";
  SetLogSink({});
  JEBENA_LOG << "The log is back on standard error.";
  EXPECT_THAT(lines, testing::ElementsAre(std::pair(false, "one"), std::pair(true, "two")));
}

}  // namespace
}  // namespace jebena
