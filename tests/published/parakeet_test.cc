// Imported models against what Transformers and NeMo compute; see tests/data/parakeet/README.md.

#include <gmock/gmock.h>

#include "audio/audio_file.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "interop/nemo/import_nemo.h"
#include "io/safetensors.h"
#include "io/text_lines.h"
#include "lm/kneser_ney.h"
#include "model/tensor_file.h"
#include "recognizer/pieces/word_times.h"
#include "search/graph/graph_search.h"
#include "search/searcher.h"
#include "support/paths.h"
#include "support/scratch.h"
#include "support/tensors.h"
#include "text/prose.h"

namespace jebena {
namespace {

// Through a file, as the tools would have it.
Model ImportedTo(Device &device, const std::string &source, bool as_constants = true) {
  const Scratch scratch;
  const std::string path = scratch.Path("model");
  ImportNemo(source, {}).Save(path);
  if (!as_constants) return Model::Load(path, device);
  Model model = Model::LoadForInference(path, {"cpu"});
  model.network = Network(device, model.network.config,
                          MappedParameters(SafetensorsReader(path), /*int8=*/false));
  return model;
}

// The clips are one batch. Their tokens are the reference's, plus 1 for blank's place.
void ExpectAgreement(const Model &model, const SafetensorsReader &expected,
                     const std::vector<TextLine> &clips, double limit) {
  std::vector<Wave> waves;
  waves.reserve(clips.size());
  for (const TextLine &clip : clips) waves.push_back(ReadWave(clip.value));
  std::vector<Matrix> features =
      FeatureExtractor(model.features.value()).Compute(waves, model.network.GetDevice()).Unpack();
  for (Matrix &clip : features) clip = model.transform.Apply(std::move(clip));
  const Tensor encoded = model.network.Encode(features);
  const std::vector<Matrix> frames = encoded.Unpack();
  const Rankings results = Searcher(model, {})(encoded);
  for (Index u = 0; u < Size(clips); ++u) {
    const std::string &id = clips[u].key;
    SCOPED_TRACE(id);
    EXPECT_TRUE(AllNear(features[u].Values(), expected.Read<float>(id + ".features"), 2e-3));
    EXPECT_TRUE(AllNearRelative(frames[u].Values(), expected.Read<float>(id + ".encoded"), limit));
    std::vector<Index> tokens = expected.Read<Index>(id + ".tokens");
    for (Index &token : tokens) ++token;
    EXPECT_EQ(results[u][0].hypothesis.tokens, tokens);
  }
}

std::vector<TextLine> TinyClips() {
  std::vector<TextLine> clips = ReadTextLines(DataPath("parakeet/wav.scp"));
  for (TextLine &clip : clips) clip.value = DataPath(clip.value);
  return clips;
}

TEST_ON_EACH_DEVICE(Parakeet, MatchesTransformers) {
  for (const std::string kind : {"ctc", "rnnt", "tdt"}) {
    SCOPED_TRACE(kind);
    const SafetensorsReader expected(DataPath("parakeet/" + kind + ".expected"));
    ASSERT_GT(expected.Shape("a.tokens").at(0), 5);
    for (const bool as_constants : {true, false})
      ExpectAgreement(ImportedTo(device, DataPath("parakeet/" + kind), as_constants), expected,
                      TinyClips(), 2e-4);
  }
}

TEST_ON_EACH_DEVICE(Parakeet, MatchesNemo) {
  const SafetensorsReader expected(DataPath("parakeet/nemo.expected"));
  for (const std::string kind : {"ctc", "hybrid"}) {
    ASSERT_GT(expected.Shape(kind + ".tokens").at(0), 5);
    ExpectAgreement(ImportedTo(device, DataPath("parakeet/" + kind + ".nemo")), expected,
                    {{kind, TinyClips()[0].value}}, 2e-4);
  }
}

TEST(Parakeet, LargeModelsMatchTransformers) {
  const char *folder = std::getenv("JEBENA_PARAKEET_REFERENCE");
  if (folder == nullptr)
    GTEST_SKIP() << "docs/models.md says how to run this on the published weights.";
  const std::string at = std::string(folder) + "/";
  const std::vector<TextLine> clips = ReadTextLines(at + "wav.scp");
  ASSERT_FALSE(clips.empty());
  for (const std::string kind : {"ctc", "tdt"})
    ExpectAgreement(ImportNemo(at + kind, {}), SafetensorsReader(at + kind + ".expected"), clips,
                    1e-3);
}

TEST(Parakeet, AClipsFramesDoNotDependOnItsBatchOrOnEarlierOnes) {
  const Model model = ImportNemo(DataPath("parakeet/tdt"), {});
  const auto input = [](Index length) {
    Matrix features(length, 128);
    for (Index i = 0; i < features.NumElements(); ++i)
      features.Data()[i] = RandomKey(length).Normal(i);
    return features;
  };
  const Matrix alone = model.network.Encode({input(401)}).Unpack()[0];
  const std::vector<Matrix> batch =
      model.network.Encode({input(1), input(1500), input(0), input(401)}).Unpack();
  EXPECT_EQ(batch[3].Values(), alone.Values());
  EXPECT_EQ(batch[0].NumRows(), 1);
  EXPECT_EQ(batch[2].NumRows(), 0);
  EXPECT_THAT(model.transform.Apply(input(1)).Values(), testing::Each(0));

  // Training takes the front end whole, and not in windows.
  const Model trainable = ImportedTo(CpuDevice(), DataPath("parakeet/tdt"), /*as_constants=*/false);
  const Tape tape;
  EXPECT_TRUE(
      AllNearRelative(trainable.network.Encode({input(401)}).ToHost(), alone.Values(), 1e-4));
}

TEST(Parakeet, TheRebuiltTokeniserSpellsAsTheOriginalDoes) {
  const Tokenizer rebuilt = ImportNemo(DataPath("parakeet/tdt"), {}).tokenizer;
  const Tokenizer original = ImportNemo(DataPath("parakeet/hybrid.nemo"), {}).tokenizer;
  const std::string text = "Then Anna saw the other \ufb01nal boat there, in 1948!";
  EXPECT_EQ(rebuilt.Encode(text), original.Encode(text));
  EXPECT_EQ(rebuilt.Decode(rebuilt.Encode(text)),
            "Then Anna saw the other final boat there, in 1948!");
  for (const Tokenizer &tokenizer : {rebuilt, original}) {
    std::vector<Index> tokens = tokenizer.Encode("the boat");
    tokens.insert(tokens.begin() + 1, {tokenizer.PieceId("<|nospeech|>"), tokenizer.UnknownId()});
    tokens.push_back(tokenizer.PieceId("<|pnc|>"));
    EXPECT_EQ(tokenizer.Decode(tokens), "the boat");
    EXPECT_THAT(tokenizer.Encode("<|pnc|>"),
                testing::Not(testing::Contains(tokenizer.PieceId("<|pnc|>"))));
  }
  EXPECT_THAT(WrittenForms("ANNA,", rebuilt),
              testing::ElementsAre("ANNA,", "ANNA", "anna", "Anna"));
}

TEST(Parakeet, AWordEndsWithItsLastSpokenTokensDuration) {
  const Tokenizer tokenizer = ImportNemo(DataPath("parakeet/tdt"), {}).tokenizer;
  const Index the = tokenizer.Encode("the").at(0);
  const Hypothesis hypothesis{
      {the, tokenizer.PieceId("."), the}, {10, 30, 40}, {0.9f, 0.2f, 1}, {3, 1, 0}};
  const std::vector<Word> words = TimeWords(Transcript::FromTokens(hypothesis, tokenizer),
                                            {{0, 1000}, {}, 0, 8, 100}, tokenizer);
  ASSERT_EQ(Size(words), 2);
  EXPECT_EQ(std::tuple(words[0].text, words[0].start, words[0].end, words[0].confidence),
            std::tuple("the.", 0.8, 1.04, 0.9f));
  EXPECT_EQ(std::tuple(words[1].start, words[1].end), std::tuple(3.2, 3.28));
}

// A CTC head that clearly writes the text.
TEST(Parakeet, AGraphAndALanguageModelNeedNeitherCaseNorPunctuation) {
  const Tokenizer tokenizer = ImportNemo(DataPath("parakeet/ctc"), {}).tokenizer;
  const std::vector<Index> tokens = tokenizer.Encode("The boat, Anna!");
  Matrix logits(2 * Size(tokens), tokenizer.VocabSize());
  for (Index i = 0; i < Size(tokens); ++i) logits(2 * i, tokens[i]) = logits(2 * i + 1, 0) = 20;
  const std::vector<std::string> words{"THE", "BOAT", "ANNA"};
  GraphSearchOptions options;
  options.unspoken_tokens = UnspokenTokens(tokenizer);
  CtcScores acoustics(logits);
  const Transcript found =
      SearchGraph(DecodingGraph::ForSentence(words, Lexicon::FromTokenizer(words, tokenizer)),
                  options, &acoustics)
          .at(0);
  EXPECT_EQ(found.WordTexts(), words);
  EXPECT_NEAR(found.acoustic_cost, 0, 1e-3);

  NgramCounts counts("lm", 2);
  counts.AddSentence(words);
  const NgramModel ngrams = EstimateKneserNey(&counts);
  const LmFusion fusion(ngrams, tokenizer, 1);
  LmFusion::State state = fusion.Start();
  for (const Index token : tokens) state = fusion.Extend(state, token);
  EXPECT_NEAR(fusion.FinalScore(state), NgramModel::kLn10 * ngrams.SentenceLogProb(words), 1e-4);
}

}  // namespace
}  // namespace jebena
