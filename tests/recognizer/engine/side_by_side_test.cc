#include "recognizer/engine/side_by_side.h"

#include <gmock/gmock.h>

#include "base/parallel.h"
#include "base/random.h"

namespace jebena {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(ThreadShares, LeaveOverWhatWouldKeepAThreadWaiting) {
  const ThreadShares three({19, 20, 18}, 2, 50);
  EXPECT_THAT(three.of_thread, ElementsAre(ElementsAre(1), ElementsAre(0)));
  EXPECT_THAT(three.left_over, ElementsAre(2));

  const ThreadShares level({10, 20, 9}, 2, 50);
  EXPECT_THAT(level.of_thread, ElementsAre(ElementsAre(1), ElementsAre(0, 2)));
  EXPECT_THAT(level.left_over, IsEmpty());

  EXPECT_THAT(ThreadShares({30, 10}, 2, 50).left_over, ElementsAre(0, 1));
  EXPECT_THAT(ThreadShares({10, 10}, 3, 50).left_over, ElementsAre(0, 1));
  EXPECT_THAT(ThreadShares({30, 10}, 1, 50).left_over, IsEmpty());
  EXPECT_THAT(ThreadShares({51, 10, 51, 10}, 2, 50).left_over, ElementsAre(0, 2));
}

std::vector<Matrix> NoiseOfLengths(const std::vector<Index> &lengths, Index dim) {
  std::vector<Matrix> features;
  for (const Index length : lengths) {
    const RandomKey key = RandomKey(1).With(Size(features));
    Matrix &matrix = features.emplace_back(length, dim);
    for (Index i = 0; i < length * dim; ++i) matrix.Data()[i] = key.Normal(i);
  }
  return features;
}

TEST(EncodeSideBySide, GivesTheBytesOfOneBatchOnAnyNumberOfThreads) {
  for (const char *encoder : {"zipformer", "conformer"}) {
    NetworkConfig config;
    config.architecture = Architecture::OfSize("tiny");
    config.architecture.encoder = encoder;
    const Network network(CpuDevice(), config, FreshNetworkParameters(1, 0));
    for (const std::vector<Index> &lengths :
         {std::vector<Index>{0, 700, 9, 350, 0, 340, 650, 12}, {0}, {15}, {}}) {
      const std::vector<Matrix> features = NoiseOfLengths(lengths, config.InputDim());
      const Tensor expected = network.Encode(features);
      for (const int num_threads : {1, 2, 3, 5}) {
        SetNumThreads(num_threads);
        const Tensor encoded = EncodeSideBySide(network, features);
        EXPECT_TRUE(encoded.ToHost() == expected.ToHost()) << encoder << " on " << num_threads;
        for (Index u = 0; u < Size(lengths); ++u)
          EXPECT_EQ(encoded.GetLayout().Length(u), expected.GetLayout().Length(u));
      }
    }
  }
  SetNumThreads(0);
}

}  // namespace
}  // namespace jebena
