#include "model/heads/heads.h"

#include "loss/joiner_logits.h"
#include "model/tensor_file.h"
#include "support/reference.h"
#include "support/tensors.h"

namespace jebena {
namespace {

constexpr double kHeadsLimit = 2e-5;

NetworkConfig HeadsConfig(Index context_size) {
  NetworkConfig config;
  config.vocab_size = 13;
  config.architecture.decoder_dim = 12;
  config.architecture.joiner_dim = 10;
  config.architecture.context_size = context_size;
  return config;
}

Labels ReferenceLabels(Device &device, const Reference &file) {
  const std::vector<Index> tokens = file.Ints("seq/tokens");
  return {device, {std::vector(tokens.begin() + 1, tokens.end())}};
}

TEST_ON_EACH_DEVICE(Heads, OutputsAndGradientsMatchTheReference) {
  const Reference file("model/heads.safetensors");
  const ParameterSource source = StoredParameters(file.File());
  ParameterStore store;
  const TransducerHead head(Scope(device, source, &store), HeadsConfig(2), 16);
  const auto ctc = MakeLinearCtcHead(Scope(device, source, &store), HeadsConfig(2), 16);
  const Labels labels = ReferenceLabels(device, file);
  const Tensor encoded = file.Load(device, "seq/input", Layout(device, {7})).WithGradient();

  Tape tape;
  const Tensor decoded = (*head.predictor)(labels.Tokens(), {});
  EXPECT_TRUE(AllNear(decoded.ToHost(), file.Floats("seq/decoder_output"), kHeadsLimit));
  const auto check = [&](const Tensor &output, const std::string &name) {
    EXPECT_TRUE(AllNear(output.ToHost(), file.Floats("seq/" + name + "_output"), kHeadsLimit))
        << name;
    output.Grad().Sum().Upload(file.Floats("seq/" + name + "/loss_weight"));
  };
  check(JoinerLogits(head.encoder_proj(encoded), head.decoder_proj(decoded),
                     PruneWindows::Full(encoded.GetLayout(), labels), head.output.weight,
                     head.output.bias),
        "joiner");
  check((*head.simple_am_proj)(encoded), "am");
  check((*head.simple_lm_proj)(decoded), "lm");

  // The reference includes the log-softmax, which our losses and searches apply themselves.
  const Tensor logits = (*ctc)(encoded, {});
  std::vector<float> values = logits.ToHost(), gradient = file.Floats("seq/ctc/loss_weight");
  for (Index first = 0; first < Size(values); first += 13) {
    float sum = 0, total_weight = 0;
    for (Index i = first; i < first + 13; ++i) {
      sum += std::exp(values[i]);
      total_weight += gradient[i];
    }
    for (Index i = first; i < first + 13; ++i) {
      values[i] -= std::log(sum);
      gradient[i] -= total_weight * std::exp(values[i]);
    }
  }
  EXPECT_TRUE(AllNear(values, file.Floats("seq/ctc_output"), kHeadsLimit));
  logits.Grad().Sum().Upload(gradient);

  tape.Backward();
  EXPECT_TRUE(AllNear(encoded.Grad().Take().ToHost(), file.Floats("seq/input_grad"), kHeadsLimit));
  for (const auto &[name, parameter] : store.parameters)
    EXPECT_TRUE(AllNear(parameter.Grad().Take().ToHost(), file.Floats("grad/" + name), kHeadsLimit))
        << name;
}

TEST_ON_EACH_DEVICE(Heads, DecoderMatchesTheReferenceForEveryContext) {
  const Reference file("model/heads.safetensors");
  const ParameterSource source = StoredParameters(file.File());
  ParameterStore store;
  const Scope root(device, source, &store);
  for (const Index size : {1, 3}) {
    const std::string prefix = "context" + std::to_string(size) + "/";
    const auto predictor = MakeStatelessPredictor(root / (prefix + "decoder"), HeadsConfig(size));
    EXPECT_TRUE(AllNear((*predictor)(ReferenceLabels(device, file).Tokens(), {}).ToHost(),
                        file.Floats(prefix + "decoder_output"), kHeadsLimit));
  }
  const Tensor contexts = Tensor::FromHost(device, {10}, file.Ints("step/contexts"),
                                           Layout(device, std::vector<Index>(5, 2)));
  std::vector<float> last_rows;
  for (const Matrix &rows :
       (*MakeStatelessPredictor(root / "decoder", HeadsConfig(2)))(contexts, {}).Unpack())
    last_rows.insert(last_rows.end(), rows.Row(1), rows.Row(1) + 12);
  EXPECT_TRUE(AllNear(last_rows, file.Floats("step/decoder_output"), kHeadsLimit));
}

TEST_ON_EACH_DEVICE(Heads, APredictorsStepsGiveWhatItsWholeSequenceDoes) {
  for (const Index lstm_layers : {0, 2}) {
    NetworkConfig config = HeadsConfig(3);
    config.transducer.lstm_layers = lstm_layers;
    const ParameterSource source = FreshParameters(1);
    ParameterStore store;
    const TransducerHead head(Scope(device, source, &store), config, 16);
    const Predictor &predictor = *head.predictor;
    const std::vector<std::vector<Index>> steps{{0, 0}, {4, 12}, {4, 1}, {7, 3}, {2, 9}};
    const std::vector<Matrix> whole =
        predictor(Labels(device, {{4, 4, 7, 2}, {12, 1, 3, 9}}).Tokens(), {}).Unpack();
    const std::vector<float> initial = predictor.InitialState();
    Matrix states(2, Size(initial));
    for (const Index u : {0, 1}) std::copy(initial.begin(), initial.end(), states.Row(u));
    for (Index t = 0; t < Size(steps); ++t) {
      std::vector<float> expected(whole[0].Row(t), whole[0].Row(t + 1));
      expected.insert(expected.end(), whole[1].Row(t), whole[1].Row(t + 1));
      EXPECT_TRUE(AllNear(predictor.Step(steps[t], &states).ToHost(), expected, 1e-5)) << t;
    }
  }
}

}  // namespace
}  // namespace jebena
