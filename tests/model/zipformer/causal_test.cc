#include <cmath>
#include <set>
#include <thread>

#include "device/slab.h"
#include "model/encoder_stream.h"
#include "model/reference_encoder.h"

namespace jebena {
namespace {

Context InChunks(Index size, Index left_context) {
  Context context;
  context.chunking = Chunking::OfFrames(size, left_context);
  return context;
}

Matrix RowsOf(const Matrix &matrix, Index first, Index count) {
  Matrix rows(std::min(count, matrix.NumRows() - first), matrix.NumCols());
  std::copy_n(matrix.Row(first), rows.NumElements(), rows.Data());
  return rows;
}

Matrix RandomFeatures(Index num_rows, Index num_cols) {
  return RandomFrames(CpuDevice(), {num_rows}, {num_cols}, 1).Unpack()[0];
}

// The frames that `stream` gives for the features in pieces of `step` rows, to the end.
std::vector<float> Streamed(EncoderStream *stream, const Matrix &features, Index step) {
  std::vector<float> frames;
  const auto append = [&](const Tensor &more) {
    for (const float value : more.ToHost()) frames.push_back(value);
  };
  for (Index first = 0; first < features.NumRows(); first += step)
    append(stream->Accept(RowsOf(features, first, step)));
  append(stream->Finish());
  return frames;
}

NetworkConfig SmallConfig(const std::string &more = "") {
  return NetworkConfig::Parse(R"(
      --causal
      --num-bins=8
      --vocab-size=4
      --decoder-dim=4
      --joiner-dim=4
      --embed-channels=2,2,3
      --downsampling-factor=1,4
      --num-encoder-layers=1
      --encoder-dim=8
      --encoder-unmasked-dim=8
      --feedforward-dim=8
      --num-heads=2
      --cnn-module-kernel=3,7
      --query-head-dim=3
      --value-head-dim=2
      --pos-dim=4
      )" + more,
                              "the test");
}

// Unlike fresh ones, these give every branch and every edge gain a large effect.
std::vector<float> LargeParameters(const ParameterRequest &request) {
  return FreshParameters(1)({request.name, request.name, request.shape, {Init::kUniform, 0.7f}});
}

template <class Action>
void ExpectError(Action action, const std::string &part) {
  try {
    action();
    ADD_FAILURE() << "No error with " << part;
  } catch (const Error &error) {
    EXPECT_NE(std::string(error.what()).find(part), std::string::npos) << error.what();
  }
}

TEST_ON_EACH_DEVICE(CausalZipformer, OutputsAndGradientsMatchTheReference) {
  ReferenceEncoder(device, /*causal=*/true).ExpectOutputsAndGradientsMatch(InChunks(16, 32));
}

TEST(CausalZipformer, EveryChunkingMatchesTheReference) {
  ReferenceEncoder reference(CpuDevice(), /*causal=*/true);
  const auto built = reference.config.BuildEncoder(reference.root);
  const Encoder &encoder = *built;
  const Tensor input = reference.Packed("input");
  reference.ExpectMatch(encoder(input, {}), "output_full");
  reference.ExpectMatch(encoder(input, InChunks(8, 16)), "output_chunk8_left16");
  reference.ExpectMatch(encoder(input, InChunks(16, -1)), "output_chunk16_leftall");
  reference.ExpectMatch(encoder(input, InChunks(32, 16)), "output_chunk32_left16");
  reference.ExpectMatch(encoder(input, InChunks(16, 40)), "output_chunk16_left40");
}

TEST_ON_EACH_DEVICE(CausalZipformer, AnUtteranceDoesNotDependOnItsBatch) {
  const Network network(device, SmallConfig(), LargeParameters);
  const std::vector<Matrix> batch{RandomFeatures(41, 8), Matrix(), Matrix(30, 8, NAN),
                                  RandomFeatures(11, 8), RandomFeatures(50, 8)};
  const std::vector<Matrix> together = network.Encode(batch, InChunks(8, 8)).Unpack();
  for (const Index u : {0, 1, 3, 4})
    EXPECT_TRUE(
        AllNear(together[u].Values(), network.Encode({batch[u]}, InChunks(8, 8)).ToHost(), 5e-5));
  EXPECT_EQ(network.Encode({}, InChunks(8, 8)).NumRows(), 0);
}

// With a fixed key the other random choices are the same, so a step must equal the step of a model
// that has only the drawn pair to choose from.
TEST(CausalZipformer, TrainingDrawsEveryPairFromTheLists) {
  const auto make = [](const std::string &sizes, const std::string &left_contexts) {
    return Network(
        CpuDevice(),
        SmallConfig("--chunk-size=" + sizes + "\n--left-context-frames=" + left_contexts),
        LargeParameters);
  };
  const Network network = make("4,8", "8,-1");
  const Network fixed[] = {make("4", "8"), make("4", "-1"), make("8", "8"), make("8", "-1")};
  const std::vector<Matrix> batch{RandomFeatures(70, 8)};
  Context context;
  context.training = true;
  context.batch_count = 1e5;
  context.utterance_ids = Tensor::FromHost<Index>(CpuDevice(), {1}, {7});
  std::set<Index> drawn;
  for (Index step = 0; step < 24; ++step) {
    context.key = RandomKey(0).With(step);
    const std::vector<float> output = network.Encode(batch, context).ToHost();
    std::vector<Index> matches;
    for (Index i = 0; i < 4; ++i)
      if (fixed[i].Encode(batch, context).ToHost() == output) matches.push_back(i);
    ASSERT_EQ(Size(matches), 1) << step;
    drawn.insert(matches[0]);
  }
  EXPECT_EQ(Size(drawn), 4);
}

TEST(CausalZipformer, RefusesUnusableOptions) {
  const auto refuses = [](const std::string &options, const std::string &part) {
    ExpectError([&] { SmallConfig(options).Check(); }, part);
  };
  refuses("--encoder=conformer", "--causal needs --encoder=zipformer");
  refuses("--chunk-size=8,6", "a multiple of 4");
  refuses("--chunk-size=0", "a multiple of 4");
  refuses("--left-context-frames=-2", "--left-context-frames must be from -1");
  EXPECT_TRUE(NetworkConfig::Parse(SmallConfig().ToText(), "").architecture.causal);
}

TEST_ON_EACH_DEVICE(EncoderStream, MatchesTheReference) {
  const ReferenceEncoder reference(device, /*causal=*/true);
  const Network network(device, reference.config, [&](const ParameterRequest &request) {
    return reference.file.Has(request.name) ? reference.source(request) : LargeParameters(request);
  });
  const Matrix input =
      reference.file.Load(device, "stream/input", Layout(device, {173})).Unpack()[0];
  EncoderStream stream(network, {0.32, 0.64});
  EXPECT_TRUE(AllNear(stream.Accept(input).ToHost(), reference.file.Floats("stream/output"),
                      reference.kOutputLimit));
  if (device.IsGpu()) return;  // The rest differs only on the host.

  stream.Finish();
  for (const std::string utterance : reference.kUtterances) {
    const Layout layout(device, {reference.file.Shape(utterance + "/input")[0]});
    const Matrix features = reference.file.Load(device, utterance + "/input", layout).Unpack()[0];
    EXPECT_TRUE(AllNear(Streamed(&stream, features, 10),
                        reference.file.Floats(utterance + "/output"), reference.kOutputLimit))
        << utterance;
  }
}

TEST(EncoderStream, EndsLikeTheWholeUtteranceAtEveryLength) {
  const Matrix features = RandomFeatures(80, 8);
  for (const char *more : {"", "--convnext=false", "--cnn-module-kernel=1"}) {
    const Network network(CpuDevice(), SmallConfig(more), LargeParameters);
    EncoderStream stream(network, {0.16, 0.32});
    for (Index length = 0; length <= features.NumRows(); ++length) {
      const Matrix part = RowsOf(features, 0, length);
      EXPECT_TRUE(AllNear(Streamed(&stream, part, 5),
                          network.Encode({part}, InChunks(8, 16)).ToHost(), 2e-5))
          << more << " " << length;
    }
  }
}

TEST(EncoderStream, AnswersAsSoonAsAChunkIsComplete) {
  const Network network(CpuDevice(), SmallConfig(), LargeParameters);
  EncoderStream stream(network, {0.16, 0.32});
  EXPECT_EQ(stream.Accept(Matrix()).NumRows(), 0);
  EXPECT_EQ(stream.Accept(RandomFeatures(16 + 12, 8)).NumRows(), 0);
  EXPECT_EQ(stream.Accept(RandomFeatures(1, 8)).NumRows(), 4);
  EXPECT_EQ(stream.ChunkRows() + stream.LookAheadRows(), 16 + 13);
}

TEST(EncoderStream, GivesTheSameBitsHoweverTheRowsComeAndOnAnyThread) {
  const Network network(CpuDevice(), SmallConfig(), LargeParameters);
  const Matrix features = RandomFeatures(203, 8);
  const std::vector<Index> steps{1, 7, 16, 203};
  std::vector<std::vector<float>> results(steps.size());
  std::vector<std::thread> threads;
  threads.reserve(steps.size());
  for (Index i = 0; i < Size(steps); ++i)
    threads.emplace_back([&, i] {
      EncoderStream stream(network, {0.08, 0.24});
      results[i] = Streamed(&stream, features, steps[i]);
    });
  for (std::thread &thread : threads) thread.join();
  EXPECT_EQ(Size(results[0]), 49 * 8);
  for (const std::vector<float> &result : results) EXPECT_EQ(result, results[0]);
}

// The streams start at different steps, so their caches differ in length, and end within a chunk.
TEST_ON_EACH_DEVICE(EncoderStream, StreamsThatShareStepsGiveTheFramesOfEachAlone) {
  const Network network(device, SmallConfig(), LargeParameters);
  const std::vector<Index> lengths = {150, 61, 29, 97, 110};
  std::vector<EncoderStream> streams(lengths.size(), EncoderStream(network, {0.16, 0.32}));
  std::vector<std::vector<float>> together(lengths.size());
  for (Index step = 0; step < 40; ++step) {
    if (step < Size(lengths)) {
      streams[step].Push(RandomFeatures(lengths[step], 8));
      streams[step].End();
    }
    std::vector<EncoderStream *> ready;
    for (EncoderStream &stream : streams)
      if (stream.HasChunk() && (ready.empty() || stream.CanShareBatchWith(*ready[0])))
        ready.push_back(&stream);
    if (ready.empty()) continue;
    const std::vector<Matrix> chunks = EncoderStream::Step(ready).Unpack();
    for (Index i = 0; i < Size(ready); ++i) {
      std::vector<float> &frames = together[ready[i] - streams.data()];
      frames.insert(frames.end(), chunks[i].Values().begin(), chunks[i].Values().end());
    }
  }
  for (Index step = 0; step < Size(lengths); ++step) {
    EncoderStream alone(network, {0.16, 0.32});
    const std::vector<float> frames = Streamed(&alone, RandomFeatures(lengths[step], 8), 200);
    EXPECT_TRUE(AllNear(together[step], frames, device.IsGpu() ? 2e-5 : 0)) << step;
  }
}

TEST(EncoderStream, KeepsItsMemoryFlat) {
  const Network network(CpuDevice(), SmallConfig(), LargeParameters);
  EncoderStream stream(network, {});
  const Matrix features = RandomFeatures(320, 8);
  for (int i = 0; i < 2; ++i) stream.Accept(features);
  const Index bytes = CpuDevice().Memory().BytesInUse();
  for (int i = 0; i < 20; ++i) stream.Accept(features);
  EXPECT_EQ(CpuDevice().Memory().BytesInUse(), bytes);
}

TEST(EncoderStream, AppendsThePaddingThatAModelAsksFor) {
  const Network network(CpuDevice(), SmallConfig("--stream-padding=30"), LargeParameters);
  const Matrix features = RandomFeatures(40, 8);
  Matrix padded(70, 8, std::log(1e-10f));
  std::copy_n(features.Data(), features.NumElements(), padded.Data());
  EncoderStream stream(network, {0.16, 0.32});
  EXPECT_TRUE(AllNear(Streamed(&stream, features, 40),
                      network.Encode({padded}, InChunks(8, 16)).ToHost(), 2e-5));
  EXPECT_EQ(stream.Finish().NumRows(), 0);
}

TEST(EncoderStream, RefusesWhatCannotStream) {
  const auto refuses = [](const std::string &config, ChunkOptions options,
                          const std::string &part) {
    const Network network(CpuDevice(), SmallConfig(config), LargeParameters);
    ExpectError([&] { const EncoderStream stream(network, options); }, part);
  };
  refuses("--causal=false", {}, "not causal");
  for (const double seconds : {0.1, 0.0, -0.08, 80.0, std::nan("")})
    refuses("", {seconds, 1}, "a multiple of 0.08");
  refuses("", {0.32, -1}, "--left-context-seconds");
}

}  // namespace
}  // namespace jebena
