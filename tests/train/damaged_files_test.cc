#include <gtest/gtest.h>

#include <cstring>

#include "model/model.h"
#include "support/damaged_copies.h"
#include "support/paths.h"
#include "support/scratch.h"
#include "train/checkpoint.h"

// A checksum stops accidents. These files have a good one, so the loaders themselves must notice.

namespace jebena {
namespace {

// Rewrites the file with one number of its metadata, one shape or one element changed.
void WriteMutant(const SafetensorsReader &file, RandomKey key, const std::string &path) {
  constexpr Index kExtremes[] = {0, -1, 1, 3, 65536, Index{1} << 31, Index{1} << 62};
  const Index extreme = kExtremes[key.Below(std::size(kExtremes), 0)];
  const Index kind = key.Below(3, 1);
  SafetensorsWriter mutant;
  Index entry = key.Below(Size(file.Metadata()), 2);
  for (auto [name, text] : file.Metadata()) {
    const auto digit = text.find_first_of("0123456789", key.Below(Size(text) + 1, 3));
    if (kind == 0 && entry-- == 0 && digit != std::string::npos)
      text.replace(digit, 1, std::to_string(extreme));
    mutant.SetMetadata(name, text);
  }
  std::vector<Index> words;
  entry = key.Below(Size(file.Names()), 4);
  for (const std::string &name : file.Names()) {
    StoredTensor tensor = file.Get(name);
    if (kind > 0 && entry-- == 0 && tensor.NumBytes() >= 8) {
      words.resize(DivideRoundingUp(tensor.NumBytes(), 8));
      std::memcpy(words.data(), tensor.data, tensor.NumBytes());
      tensor.data = words.data();
      if (kind == 1) words[key.Below(Size(words), 5)] = extreme;
      if (kind == 2) tensor.shape = {key.Below(tensor.NumElements(), 5)};
    }
    mutant.Add(name, tensor);
  }
  mutant.Write(path);
}

template <class Load>
void ExpectOnlyErrorsFromMutants(const std::string &original, Load load) {
  const Scratch scratch;
  const SafetensorsReader file(original);
  load(original);
  Index num_refused = 0;
  for (Index seed = 0; seed < 60; ++seed) {
    WriteMutant(file, RandomKey(seed), scratch.Path("mutant"));
    const Index peak = PeakBytesOf([&] {
      try {
        load(scratch.Path("mutant"));
      } catch (const Error &error) {
        EXPECT_NE(std::string(error.what()).find("mutant"), std::string::npos) << error.what();
        ++num_refused;
      }
    });
    EXPECT_LT(peak, kMaxBytesForDamagedFile) << "Mutant " << seed;
  }
  EXPECT_GT(num_refused, 10);
}

TEST(DamagedFiles, ACasesMemoryIsMeasuredWhateverPeakCameBefore) {
  // Blocks of these sizes come straight from the system, and go back when they are freed.
  const auto peak_mib = [](Index mib) {
    return PeakBytesOf(
               [&] { EXPECT_EQ(std::string(mib << 20, 'x').find('y'), std::string::npos); }) >>
           20;
  };
  EXPECT_GT(peak_mib(160), 150);
  EXPECT_NEAR(peak_mib(80), 80, 15);
}

TEST(DamagedFiles, ModelsAndCheckpointsLoadOrGiveAnErrorThatNamesThem) {
  const Scratch scratch;
  Model model = Model::Load(DataPath("digits/model-v1.safetensors"), CpuDevice());
  NetworkConfig config = model.network.config;
  config.has_transducer = false;
  config.architecture.encoder = "conformer";
  config.architecture.Of<ConformerConfig>() = {{2, 2}, 1, 4, 4, 2, 3, NormKind::kBatch};
  model.network = Network(CpuDevice(), config, FreshParameters(1));
  model.network.bigram = TokenBigram::Estimate({{3, 4, 4}, {5}}, config.vocab_size);
  model.Save(scratch.Path("model"));
  for (const std::string &path : {scratch.Path("model"), DataPath("digits/model-v1.safetensors")}) {
    ExpectOnlyErrorsFromMutants(path, [](const std::string &mutant) {
      const Model loaded = Model::Load(mutant, CpuDevice());
      if (loaded.network.bigram) {
        EXPECT_LE(loaded.network.bigram->LogProbability({3, 4, 5}), 1);
      }
    });
  }

  TrainingState state(model.network, {});
  state.Save(scratch.Path("checkpoint"), "--seed=1\n");
  ExpectOnlyErrorsFromMutants(scratch.Path("checkpoint"),
                              [&](const std::string &mutant) { state.Load(mutant, "--seed=1\n"); });
}

}  // namespace
}  // namespace jebena
