#include "audio/audio_file.h"
#include "base/run_tool.h"
#include "base/strings.h"
#include "feat/feature_extractor.h"
#include "model/model.h"
#include "search/search.h"
#include "workload.h"

constexpr char kUsage[] =
    R"(Writes an untrained model for 'make bench'. Each of its tokens is a word.
Usage: bench-random-model [options] <model>
 e.g.: bench-random-model --size=medium --speech=talk.wav model.safetensors)";

namespace jebena {
namespace {

// No two tensors are alike: an export to ONNX would merge them, and a check could not tell them
// apart.
ParameterSource DistinctParameters() {
  return [fresh = FreshParameters(1)](ParameterRequest request) {
    request.draw_name = request.name;
    std::vector<float> values = fresh(request);
    if (request.init.kind != Init::kConstant) return values;
    const RandomKey key = RandomKey(RandomKey::Hash(request.name));
    for (Index i = 0; i < Size(values); ++i) values[i] += 0.02f * key.Normal(i);
    return values;
  };
}

Tokenizer NumberedWords(Index vocab_size) {
  std::string list;
  for (Index id = 0; id < vocab_size; ++id) {
    const std::string piece = id < Size(Tokenizer::kReservedPieces)
                                  ? std::string(Tokenizer::kReservedPieces[id])
                                  : std::string(Tokenizer::kWordMark) + "w" + std::to_string(id);
    list += piece + " " + std::to_string(id) + "\n";
  }
  return Tokenizer::FromSerialized(list, "the numbered words");
}

const Tensor &Parameter(const Network &network, const std::string &name) {
  for (const NamedTensor &parameter : network.store.parameters)
    if (parameter.name == name) return parameter.tensor;
  JEBENA_ERROR << "The network has no " << name << ".";
}

// The cost of a search depends on how sure the joiner is and on how often it emits. So this
// sharpens it, and finds by bisection the bias of blank that gives the token rate of read English.
void ImitateTrainedJoiner(const Model &model, const std::string &speech) {
  constexpr float kSharpening = 20;
  constexpr double kTokensPerSecond = 4;
  const Network &network = model.network;
  const Tensor &weight = Parameter(network, "joiner.output_linear.weight");
  std::vector<float> weights = weight.ToHost();
  for (float &value : weights) value *= kSharpening;
  weight.Upload(weights);

  const Matrix features =
      model.transform.Apply(FeatureExtractor(*model.features).Compute(ReadWave(speech)));
  const double seconds = features.NumRows() / model.features->FramesPerSecond();
  const Tensor encoded = network.Encode({features});
  const Tensor &bias = Parameter(network, "joiner.output_linear.bias");
  std::vector<float> biases = bias.ToHost();
  for (float low = -100, high = 100; high - low > 0.01f;) {
    biases[Tokenizer::kBlank] = (low + high) / 2;
    bias.Upload(biases);
    const Index num_tokens = Size(Search(network, encoded, {}).front().tokens);
    (num_tokens > kTokensPerSecond * seconds ? low : high) = biases[Tokenizer::kBlank];
  }
}

void WriteRandomModel(CommandLine &command_line) {
  Workload work;
  std::string like, changes, speech;
  command_line.Register("encoder", &work.encoder, "zipformer or conformer");
  command_line.RegisterChoice("size", &work.size,
                              std::vector<std::string>{"tiny", "small", "medium", "large"},
                              "Of the encoder");
  command_line.Register("objective", &work.objective, "As for asr-train; it chooses the heads");
  command_line.Register("vocab-size", &work.vocab_size, "Tokens, blank included");
  command_line.Register("like", &like, "A model whose features and architecture to start from");
  command_line.Register("changes", &changes, "Architecture options of asr-train, with spaces");
  command_line.Register("speech", &speech, "Audio on which to emit as many tokens as speech has");
  const auto [path] = command_line.Parse<1>();

  std::optional<Model> pattern;
  if (!like.empty()) pattern = Model::Load(like, CpuDevice());
  NetworkConfig config = pattern ? pattern->network.config : work.Config();
  config.vocab_size = work.vocab_size;
  OptionSet architecture;
  config.architecture.Register(&architecture);
  architecture.ReadConfigText(Join(SplitWords(changes), "\n"), "--changes");
  Network network(work.device.Open(), config, DistinctParameters());
  const Model model{pattern ? pattern->features : FeatureConfig::ForTraining(),
                    pattern ? pattern->transform : InputTransform(), std::move(network),
                    NumberedWords(work.vocab_size), ""};
  if (!speech.empty()) ImitateTrainedJoiner(model, speech);
  model.Save(path);
}

}  // namespace
}  // namespace jebena

int main(int argc, char *argv[]) {
  return jebena::RunTool(argc, argv, kUsage, jebena::WriteRandomModel);
}
